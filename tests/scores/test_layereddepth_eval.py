"""LayeredDepth from parquet files to scores and submissions, on maps that rise along x."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import RAMP, Function, row, save, texture, value, write_maps
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import mdnb
from mdnb.scores.intervals import difference, summarise

pytestmark = pytest.mark.filterwarnings("ignore:.*maps are constant")
DATA = "layereddepth:a.parquet"


def along(*xs, layers=(1, 1, 1, 1), real=True, y=24):
    points = zip(xs, layers, strict=False)
    return {f"p{n}": [x, y, layer] for n, (x, layer) in enumerate(points, 1)} | {"is_real": real}


def write_shard(*tuples, size=(64, 48)):
    images = [io.BytesIO() for _ in tuples]
    for seed, png in enumerate(images):
        Image.fromarray(texture(seed, size)).save(png, "PNG")
    columns = {
        "__key__": [str(number) for number in range(len(tuples))],
        "image.png": [png.getvalue() for png in images],
        "tuples.json": list(map(json.dumps, tuples)),
    }
    pq.write_table(pa.table(columns), "a.parquet")


def maps(rgb=RAMP + 1, lvp=None, larger="farther"):
    return f"{write_maps(Path('maps'), rgb, lvp, count=2)}#{larger}"


FAKE = along(5, 9, layers=(3, 3), real=False)
MIXED = (
    {
        "layer_first": {
            "pairs": [along(1, 9), along(2, 9), along(3, 9)],
            "trips": [along(1, 5, 9), along(1, 9, 5)],
            "quads": [along(1, 2, 3, 4)],
        },
        "layer_all": {"pairs": [FAKE, along(5, 5, layers=(1, 3)), along(1, 9)]},
    },
    {"layer_first": {"pairs": [along(9, 1)]}, "layer_all": {"pairs": [along(9, 1)]}},
)


@pytest.mark.parametrize(
    ("larger", "rgb"), [("farther", RAMP - 9), ("nearer", 99 - RAMP), ("metres", RAMP + 1)]
)
def test_tuples_are_pooled_whatever_the_kind_of_map(evaluate, larger, rgb):
    write_shard(*MIXED)
    table = evaluate(maps(rgb, rgb[:, ::-1], larger), DATA, prompts=["lvp"])
    own = table.query("prompt == 'rgb'")
    assert own[["metric", "subset", "n"]].to_numpy().tolist() == [
        ["tuples_first", "overall", 7],
        ["tuples_first", "pairs", 4],
        ["tuples_first", "triplets", 2],
        ["tuples_first", "quadruplets", 1],
        ["tuples_all", "overall", 4],
        ["tuples_all", "pairs", 4],
    ]
    assert own["value"].tolist() == pytest.approx([500 / 7, 75, 50, 100, 50, 50])
    # Two images that disagree leave nearly the whole scale open.
    pairs = row(table, "tuples_first", subset="pairs")
    assert (pairs.low, pairs.high) == pytest.approx((0, 100), abs=2)
    # Stacked with RGB, LVP's map would have a second surface, and fail the fake tuple.
    assert value(table, "tuples_first", "lvp", "pairs") == 25
    assert value(table, "tuples_all", "lvp") == 50


def test_the_blind_baseline_is_pooled_too():
    write_shard(*MIXED)
    table = mdnb.evaluate(maps(), DATA, controls=True)
    assert value(table, "tuples_all", "control-constant") == 25
    assert value(table, "tuples_first", "control-plane") == pytest.approx(500 / 7)
    assert row(table, "tuples_first").blind == pytest.approx(500 / 7)


def test_the_coin_orders_every_pair_one_way_or_the_other():
    write_shard({"layer_first": {"pairs": [along(1, 9), along(9, 1)]}})
    assert value(mdnb.evaluate(maps(), DATA, controls=True), "tuples_first", "control-coin") == 50


def test_a_pass_is_judged_and_submitted_at_full_size(cli):
    stripes = np.tile([1.0, 2.0], (30, 1000))  # a small copy averages them away
    pairs = [along(x, x + step) for x in range(100, 1900, 2) for step in (1, -1)]
    write_shard({"layer_first": {"pairs": pairs}}, size=(2000, 30))
    model = maps(stripes, larger="metres")
    table = mdnb.evaluate(model, DATA)
    assert [value(table, "tuples_first", prompt) for prompt in ("rgb", "lvp")] == [100, 100]
    assert max(file.stat().st_size for file in Path("home/results").rglob("*.json")) < 3000
    cli("data", "submit", "--model", model, "--dataset", DATA, "--out=out")
    assert (submitted(1) == 1000 * stripes).all()


def test_new_tuples_or_another_direction_are_scored_afresh():
    scores = []
    for points, larger in [((1, 9), "farther"), ((9, 1), "farther"), ((9, 1), "nearer")]:
        write_shard({"layer_first": {"pairs": [along(*points)]}})
        scores.append(value(mdnb.evaluate(maps(larger=larger), DATA), "tuples_first"))
    assert scores == [100, 0, 100]


def window(larger):
    """A wall at 2 m, with a pane from x = 20 to 43 that shows a room at 8 m."""
    glass = np.zeros((48, 64), bool)
    glass[12:36, 20:44] = True
    save(Path("masks/0.png"), glass.astype(np.uint8) * 255)
    metres = np.where(glass, 8.0, 2.0)
    return maps(1 / metres if larger == "nearer" else metres, larger=larger)


@pytest.mark.parametrize("larger", ["nearer", "farther", "metres"])
def test_a_second_layer_exists_only_on_the_glass(larger):
    through = [along(30, 30, layers=(1, 3)), along(5, 30, layers=(1, 3))]
    write_shard({"layer_all": {"pairs": [*through, FAKE, along(30, 5, layers=(3, 1))]}})
    table = mdnb.evaluate(window(larger), DATA, masks="masks")
    assert [value(table, "tuples_all", m) for m in ("rgb", "mask-predicted")] == [25, 75]


def test_label_free_is_scored_on_both_its_layers():
    write_shard({"layer_all": {"pairs": [along(30, 30, layers=(1, 3)), FAKE]}})
    rgb = RAMP + 40
    rgb[12:36, 20:44] -= 30
    table = mdnb.evaluate(maps(rgb, RAMP + 40, "nearer"), DATA, methods="label-free")
    assert [value(table, "tuples_all", m) for m in ("lvp", "label-free")] == [50, 100]


def test_published_rows_go_to_stderr_on_this_dataset_only(cli, dataset):
    write_shard(*MIXED)
    maps()
    out = cli("score", "--dataset", DATA, "--maps=rgb=maps/rgb", "--larger=farther")
    lines = [" ".join(line.split()) for line in cli.stderr.splitlines()]
    assert (
        "seegroup native tuples_all quadruplets 70.09 published: SeeGroup's paper on the test split"
        in lines
    )
    assert "tuples_all" in out
    assert "seegroup" not in out
    cli("eval", "--model", write_maps(Path("other")), "--dataset", dataset, "--larger=nearer")
    assert "seegroup" not in cli.stderr
    assert "layereddepth" not in set(mdnb.published()["dataset"])


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 100), st.integers(1, 5)), min_size=1))
def test_a_weight_counts_as_that_many_rows(records):
    rows = pd.DataFrame(records, columns=["image", "value", "weight"]).assign(group="g")
    repeated = rows.loc[rows.index.repeat(rows["weight"])].drop(columns="weight")
    pd.testing.assert_frame_equal(summarise(rows, ["group"]), summarise(repeated, ["group"]))


def test_a_difference_is_pooled_over_the_same_tuples():
    rows = pd.DataFrame(
        {"model": list("aabb"), "tuples": ["all pairs", "all triplets"] * 2, "weight": [3, 1] * 2}
    ).assign(image="0", value=[0, 100, 100, 0])
    assert difference(rows, "model", "a", [])[["value", "n"]].to_numpy().tolist() == [[50, 4]]


def submitted(layer):
    return np.asarray(Image.open(f"out/0_{layer}.png"))


def submit(cli, model, *flags):
    data = "--dataset=layereddepth-test:a.parquet"
    return cli("data", "submit", "--model", model, data, "--out=out", *flags)


def test_a_submission_replaces_its_own_files_and_repeats_no_pass(cli, tmp_path):
    write_shard({}, {})
    model = Function(tmp_path / "ramp.py", "np.tile(np.arange(64.0), (48, 1))")
    for _ in range(2):
        assert submit(cli, model.spec) == "out\n"
    assert model.passes == 2
    assert len(list(Path("out").iterdir())) == 8
    assert submitted(1)[0, [0, 63]].tolist() == [65000, 100]
    assert not submitted(3).any()


def test_a_submission_has_the_layers_of_its_method(cli):
    write_shard({})
    submit(cli, maps(RAMP + 1, 64 - RAMP, "metres"), "--method=lvp")
    assert (submitted(1) == 1000 * (64 - RAMP)).all()
    assert not submitted(3).any()
    submit(cli, window("metres"), "--method=mask-predicted", "--masks=masks")
    assert submitted(1)[24, [5, 30]].tolist() == [100, 100]
    assert submitted(3)[24, [5, 30]].tolist() == [0, 65000]


def test_a_submission_has_all_of_a_models_own_layers_at_full_size(cli, tmp_path):
    """A second surface lies behind column 5 alone, and the rest is padded with zeros."""
    write_shard({}, size=(640, 480))
    layers = "[np.full((480, 640), 2.0), np.tile(3.0 * (np.arange(640) == 5), (480, 1))]"
    submit(cli, Function(tmp_path / "two.py", layers).spec.replace("nearer", "metres"))
    assert (submitted(1) == 2000).all()
    assert submitted(3)[240, 3:8].tolist() == [0, 0, 3000, 0, 0]


def test_a_submission_that_stops_leaves_no_mix_of_two_models(cli, monkeypatch):
    def files():
        return {file.name: file.read_bytes() for file in Path("out").glob("*.png")}

    write_shard({}, {})
    submit(cli, maps(RAMP + 1, larger="metres"))
    before, moved, replace = files(), [], Path.replace

    def stopped_at_the_third(self, target):
        if target.parent.name == "out" and len(moved) == 2:
            raise OSError("stopped")
        moved.extend([target] if target.parent.name == "out" else [])
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", stopped_at_the_third)
    with pytest.raises(mdnb.MdnbError, match="stopped"):
        submit(cli, maps(64 - RAMP, larger="metres"))
    assert sorted(files()) == sorted(path.name for path in moved)
    assert len(before) == 8


@pytest.mark.parametrize(
    "make",
    [lambda p: save(p, texture()), lambda p: p.write_text("mine"), lambda p: p.symlink_to("gone")],
)
def test_a_submission_stops_at_a_file_that_is_not_its_own(cli, brightness, make):
    write_shard({}, {})
    Path("out").mkdir()
    make(Path("out/1_7.png"))
    with pytest.raises(mdnb.MdnbError, match=r"1_7\.png, which this command did not write"):
        submit(cli, brightness.spec)
    assert (brightness.passes, [file.name for file in Path("out").iterdir()]) == (0, ["1_7.png"])


@pytest.mark.parametrize(
    ("method", "cause"), [("controls", "several"), ("control-all-glass", "no depth")]
)
def test_a_submission_needs_one_method_with_depth(cli, brightness, method, cause):
    write_shard({})
    with pytest.raises(mdnb.MdnbError, match=cause):
        submit(cli, brightness.spec, "--method", method)


def test_a_models_own_layers_are_read_at_full_size():
    """A second surface lies behind column 5 alone, which is too thin for the small copy."""
    write_shard(
        {
            "layer_all": {
                "pairs": [along(5, 5, layers=(1, 3)), along(4, 6, layers=(3, 3), real=False)]
            }
        },
        size=(640, 480),
    )
    front = np.ones((480, 640))
    back = front + (np.arange(640) == 5)
    table = mdnb.evaluate(lambda _: [front, back], DATA, larger="metres", prompts="rgb")
    assert [value(table, "tuples_all", method) for method in ("rgb", "native")] == [50, 100]
