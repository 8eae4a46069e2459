import csv
import io
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import RAMP, annotate, assert_same_scores, pair, row, save, texture, value, write_maps
from hypothesis import given, settings
from hypothesis import strategies as st

import mdnb
from mdnb import MdnbWarning
from mdnb.core.depthmap import Prediction
from mdnb.methods.base import Method
from mdnb.report.paper import published_with_overall

# (label, RGB's order, LVP's order): pairs. An order of 1 is the glass's, and 0 is a tie.
OUTCOMES = {
    (1, 1, 1): 1500,
    (1, 1, -1): 200,
    (1, -1, 1): 80,
    (1, 0, 0): 3,
    (2, -1, 1): 700,
    (2, -1, -1): 400,
    (2, 1, -1): 150,
    (2, 1, 1): 100,
    (2, 0, 1): 28,
}


@pytest.mark.parametrize("larger", ["nearer", "farther"])
@pytest.mark.parametrize("prefers", ["background", "glass"])
def test_3161_pairs_with_known_outcomes(cli, tmp_path, larger, prefers):
    outcomes = [outcome for outcome, count in OUTCOMES.items() for _ in range(count)]
    annotations = {}
    for number, part in enumerate(np.array_split(np.array(outcomes), 29)):
        labels, orders = part[:, 0], part[:, 1:]
        if prefers == "glass":
            orders = np.where(labels[:, None] == 2, -orders, orders)
        save(tmp_path / f"d/images/{number}.png", texture(number, (2, 109)))
        annotations[f"images/{number}.png"] = [
            pair(int(label), (0, y), (1, y)) for y, label in enumerate(labels)
        ]
        for prompt, order in zip(("rgb", "lvp"), orders.T, strict=True):
            near = np.stack([order, 0 * order], axis=1).astype(float)
            save(tmp_path / f"{prompt}/{number}.npy", near if larger == "nearer" else 5 - near)
    annotate(tmp_path / "d", annotations)
    flags = ["--maps=rgb=rgb", "--maps=lvp=lvp", "--larger", larger, "--format=csv"]
    table = pd.read_csv(io.StringIO(cli("score", "--dataset=d", *flags)))

    own, other, sign = ("sra2", "sra1", 1) if prefers == "background" else ("sra1", "sra2", -1)
    known = {
        (own, "rgb", "same"): (1700, 1783),
        (own, "rgb", "reverse"): (1100, 1378),
        (other, "rgb", "reverse"): (250, 1378),
        (own, "rgb", "overall"): (2800, 3161),
        (other, "lvp", "reverse"): (828, 1378),
        ("alpha", "rgb", "reverse"): (sign * 850, 1378),
        ("ties", "rgb", "overall"): (31, 3161),
        ("ml_sra", "lvp", "same"): (1500, 1783),
        ("ml_sra", "lvp", "reverse"): (700, 1378),
        ("ml_sra", "lvp", "overall"): (2200, 3161),
    }
    for keys, (right, n) in known.items():
        assert (row(table, *keys).value, row(table, *keys).n) == (pytest.approx(100 * right / n), n)
    assert f"RGB takes layer {own[-1]}" in cli.stderr
    assert "56.4" in cli.stderr


def test_the_better_assignment_is_an_option(evaluate, dataset, tmp_path):
    # RGB follows the glass in four images, where LVP does too, and the background in two.
    annotate(dataset, {f"images/{n}.png": [pair(2)] for n in range(6)})
    maps = write_maps(tmp_path / "m")
    for number in (0, 1):
        save(tmp_path / f"m/rgb/{number}.npy", -RAMP)
    with pytest.warns(MdnbWarning, match="alpha holds zero"):
        assert value(evaluate(maps, dataset, larger="nearer"), "ml_sra", "lvp") == 0
    best = evaluate(maps, dataset, larger="nearer", assignment="best")
    assert value(best, "ml_sra", "lvp") == pytest.approx(100 / 3)


def scored(maps, annotations):
    folder = Path(tempfile.mkdtemp(dir="."))
    for number, (rgb, lvp) in enumerate(maps):
        save(folder / f"images/{number}.png", texture(number, (8, 6)))
        save(folder / f"m/rgb/{number}.npy", rgb)
        save(folder / f"m/lvp/{number}.npy", lvp)
    annotate(folder, annotations)
    return mdnb.evaluate(f"maps:{folder}/m#nearer", folder).query("metric != 'detail'")


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.sampled_from([np.exp, np.cbrt, np.arctan, lambda x: x / 1e9 + 1]))
def test_ordinal_scores_depend_on_orders_alone(seed, increasing):
    rng = np.random.default_rng(seed)
    maps = rng.integers(-3, 4, size=(4, 2, 6, 8)).astype(float)
    records = {
        f"images/{number}.png": [
            pair(int(rng.integers(1, 3)), a, b)
            for a, b in rng.integers((8, 6), size=(9, 2, 2)).tolist()
            if a != b
        ]
        for number in range(4)
    }
    expected = scored(maps, records)
    assert_same_scores(scored(increasing(maps), records), expected)
    assert_same_scores(scored(maps, {k: v[::-1] for k, v in reversed(records.items())}), expected)
    swapped = {
        key: [
            {"point1": r["point2"], "point2": r["point1"], "foreground_label": "far"}
            | {"background_label": "far" if r["label"] == 1 else "near"}
            for r in pairs
        ]
        for key, pairs in records.items()
    }
    assert_same_scores(scored(maps, swapped), expected)


def test_controls_need_no_pass_and_score_as_worked_out(dataset, tmp_path):
    # A ramp that follows the glass, but for one pixel that turns the Reverse pair round.
    spiked = RAMP.copy()
    spiked[7, 20] = 60
    models = [write_maps(tmp_path / "spiked", spiked), write_maps(tmp_path / "ramp")]
    table = mdnb.evaluate(models, dataset, larger="nearer", controls=True, prompts="rgb")
    table = table.query("model == 'spiked'")
    expected = {"rgb": (100, 0), "coin": (50, 50), "row": (0, 100)}
    expected |= dict.fromkeys(("smooth", "plane", "model:ramp"), (100, 100))
    for name, scores in expected.items():
        found = tuple(value(table, "ml_sra", f"control-{name}", s) for s in ("same", "reverse"))
        assert found == scores, name


def test_every_score_stands_beside_the_best_blind_map(cli, dataset, tmp_path):
    # RGB follows the glass, so the plane does too. The ramp gets Reverse right for layer 1 only.
    maps = write_maps(tmp_path / "m")
    table = mdnb.evaluate(maps, dataset, larger="nearer")
    expected = {
        ("sra1", "overall"): (100, "control-plane"),
        ("sra2", "reverse"): (50, "control-coin"),
        ("ml_sra", "reverse"): (50, "control-coin"),
        ("ml_sra", "same"): (100, "control-plane"),
    }
    for (metric, subset), baseline in expected.items():
        found = row(table, metric, "lvp", subset)
        assert (found.blind, found.blind_map) == baseline
    for form in ("table", "markdown", "latex"):
        out = cli("eval", "--model", f"{maps}#nearer", "--dataset", dataset, "--format", form)
        assert "] (50.0)" in out


def test_a_method_that_names_its_layers_cannot_swap_them(dataset, tmp_path):
    annotate(dataset, {f"images/{n}.png": [pair(2)] for n in range(6)})
    maps = write_maps(tmp_path / "m", RAMP, -RAMP)  # RGB is the glass

    def in_order(name, *prompts):
        return Method(name, lambda scene: Prediction(tuple(map(scene.map, prompts))), ("lvp",))

    methods = in_order("right", "rgb", "lvp"), in_order("swapped", "lvp", "rgb")
    for assignment in ("alpha", "best", 1):
        table = mdnb.evaluate(
            maps, dataset, larger="nearer", methods=methods, assignment=assignment
        )
        assert [value(table, "ml_sra", name) for name in ("lvp", "right", "swapped")] == [
            100,
            100,
            0,
        ]


@settings(max_examples=6)
@given(st.integers(0, 999), st.floats(0.1, 10), st.floats(-3, 3))
def test_detail_is_a_correlation_that_ignores_scale_and_planes(dataset, seed, scale, tilt):
    relief, other = np.random.default_rng(seed).normal(size=(2, *RAMP.shape))
    # Equal parts of shared and of independent relief correlate by 1 / sqrt(2).
    for second, expected in ((relief, 100), (-relief, -100), (relief + other, 70.7), (0 * RAMP, 0)):
        maps = write_maps(
            Path(tempfile.mkdtemp(dir=".")), relief, scale * second + tilt / 9 * RAMP, 6
        )
        table = mdnb.evaluate(maps, dataset, larger="nearer", limit=1)
        assert value(table, "detail", "lvp") == pytest.approx(expected, abs=4)


def test_published_rows_are_labelled_and_complete():
    table = mdnb.published()
    assert set(table["source"]) == {"published"}
    assert table["model"].nunique() == 19
    overall = published_with_overall().query(
        "metric == 'ml_sra' and prompt == 'lvp' and subset == 'overall'"
    )
    assert len(overall) == overall["model"].nunique() == 16


def test_names_stay_text_in_every_format(cli, dataset, tmp_path):
    name = '=<script>"a_b" 5%|'
    write_maps(tmp_path / "m")
    shutil.move(dataset, tmp_path / "=1+1")

    def printed(form):
        flags = ["--maps=rgb=m/rgb", "--larger=nearer", f"--name={name}", "--format", form]
        return cli("score", "--dataset", "=1+1", *flags)

    first = next(csv.DictReader(io.StringIO(printed("csv"))))
    assert (first["model"], first["dataset"]) == (f"'{name}", "'=1+1")
    assert r'=\textless{}script\textgreater{}"a\_b" 5\%\textbar{} & rgb' in printed("latex")
    assert "| =&#60;script&#62;&#34;a&#95;b&#34; 5%&#124; | rgb" in printed("markdown")
    assert pd.read_json(io.StringIO(printed("json")))["model"][0] == name
    assert name in printed("table")
