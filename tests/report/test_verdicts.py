"""Oracles and impostors, whose behaviour is known by construction, on rendered scenes."""

import io
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest
from helpers import ROOMS, ROOT, annotate, annotations_of, row, save, value
from PIL import Image

import mdnb
import mdnb.notebook as nb
from mdnb.datasets import load_dataset
from mdnb.report.verdicts import against_blind, verdict
from mdnb_tools.cli import main
from mdnb_tools.site.execution import execute

SCENES = 12
YES = "Yes, it sees the glass"


def noise(rng, like):
    return rng.random(like.shape)


def ramp(like):
    return np.indices(like.shape)[0] * 1.0


# From the true disparity of the pane and of the background: the RGB and LVP maps of the scene,
# and then those of its twin.
MODELS = {
    "oracle": lambda pane, back, rng: (back, pane, back, back),
    "noisy-oracle": lambda pane, back, rng: [
        each + rng.normal(0, 0.01, each.shape) for each in (back, pane, back, back)
    ],
    "constant": lambda pane, back, rng: (back, 0 * back, back, 0 * back),
    "noise": lambda pane, back, rng: (back, noise(rng, back), back, noise(rng, back)),
    "ramp": lambda pane, back, rng: (back, ramp(back), back, ramp(back)),
    "blur": lambda pane, back, rng: (back, cv2.GaussianBlur(back, (0, 0), 12)) * 2,
    "rgb-twice": lambda pane, back, rng: (back, back, back, back),
    "swapped": lambda pane, back, rng: (pane, back, back, back),
    "chance": lambda pane, back, rng: [noise(rng, back) for _ in range(4)],
    "fills-every-frame": lambda pane, back, rng: (back, pane, back, pane),
}
EXPECTED = {
    "oracle": YES,
    "noisy-oracle": YES,
    "constant": "not shown to keep the scene",
    "noise": "not shown to keep the scene",
    "ramp": "not shown to keep the scene",
    "blur": "no evidence",
    "rgb-twice": "no evidence",
    "swapped": "no evidence",
    "chance": "it is not clearly better than chance.",
    "fills-every-frame": "not shown to need the glass",
}


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    """The first GlassRooms scenes at half their size, and one store for all of these tests."""
    folder, annotations = tmp_path_factory.mktemp("gallery"), {}
    for sample in load_dataset("glassrooms", SCENES).samples:
        for file in ROOMS.glob(f"*/{sample.name}[.-]*"):
            save(folder / "rooms" / file.relative_to(ROOMS), np.asarray(Image.open(file))[::2, ::2])
        key = f"images/{sample.name}.jpg"
        annotations[key] = [
            record | {point: [x // 2 for x in record[point]] for point in ("point1", "point2")}
            for record in annotations_of(ROOMS)[key]
        ]
    annotate(folder / "rooms", annotations)
    return folder


@pytest.fixture(autouse=True)
def one_store(work, monkeypatch):
    monkeypatch.setenv("MDNB_HOME", str(work / "home"))


def written(work, name, maps_of):
    rng = np.random.default_rng(0)
    for sample in load_dataset(work / "rooms").samples:
        metres = [layer.read(sample.size) for layer in sample.layers]
        truth = [np.divide(1, z, out=np.zeros_like(z), where=z > 0) for z in metres]
        files = [f"{p}/{sample.name}{end}.npy" for end in ("", "-twin") for p in ("rgb", "lvp")]
        for file, values in zip(files, maps_of(*truth, rng), strict=True):
            save(work / name / file, values.astype(np.float32))
    return f"maps:{work / name}#nearer"


def evaluated(work, name, maps_of, **options):
    table = mdnb.evaluate(written(work, name, maps_of), work / "rooms", **options)
    (said,) = (note for note in table.attrs["notes"] if note.startswith("Verdict"))
    return table, said


@pytest.mark.parametrize("name", MODELS)
def test_eval(work, name):
    # LVP is said to be layer 1, so a model that has them the other way round has swapped them.
    table, said = evaluated(work, name, MODELS[name], assignment=2)
    assert EXPECTED[name] in said
    assert (YES in said) == ("oracle" in name)
    lowest, highest = {"oracle": (99, 100), "noisy-oracle": (60, 99)}.get(name, (0, 0.5))
    assert lowest <= value(table, "glass_score", "lvp") <= highest
    assert row(table, "glass_score", "lvp").blind == pytest.approx(0, abs=1e-3)
    assert table["blind"].notna().all()


def test_the_front_page(work):
    models = [written(work, name, maps_of) for name, maps_of in MODELS.items()]
    parameters = {"models": models, "dataset": str(work / "rooms"), "assignment": "2"}
    parameters["painted_limit"] = 12  # their maps are of that many scenes
    cells = execute(ROOT / "notebooks/overview.ipynb", parameters).cells
    shown = (output.get("data", {}) for cell in cells for output in cell.get("outputs", ()))
    lines = "\n".join(data.get("text/markdown", "") for data in shown).splitlines()
    for name, words in EXPECTED.items():
        own = [line for line in lines if line.startswith(f"- **{name}**:")]
        assert any(words in line for line in own), name
        assert any(YES in line for line in own) == ("oracle" in name)


# The method that gives both layers, and the maps as in MODELS.
KINDS = {
    "looks-through": ("lvp", lambda pane, back: (back, pane, back, back)),
    "reports-the-pane": ("lvp", lambda pane, back: (pane, back, back, back)),
    "own-layers": ("native", lambda pane, back: ([pane, back], back, [back, back], back)),
}


def oracle(work, kind, noise=0.004):
    def maps_of(pane, back, rng):
        maps = map(np.array, KINDS[kind][1](pane, back))
        return [each + rng.normal(0, noise, each.shape) for each in maps]

    return written(work, f"{kind}-{noise}", maps_of)


def measured(work, model, method):
    parameters = {"models": [model], "dataset": str(work / "rooms")}
    return nb.Study(parameters, main=nb.Need([method])).measure()


def compared(work, capsys, a, b, *flags):
    """The exit code, and what is said of each method's overall scores."""
    capsys.readouterr()
    models = f"--model=a={a}", f"--model=b={b}"
    code = main(["compare", f"--dataset={work / 'rooms'}", *models, "--format=csv", *flags])
    table = pd.read_csv(io.StringIO(capsys.readouterr().out)).query("subset == 'overall'")
    return code, table.set_index(["prompt", "metric"])["change"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_score_and_verdict_holds_for_each_kind_of_model(work, kind):
    method = KINDS[kind][0]
    results = measured(work, oracle(work, kind), method)
    (name,) = results.models
    found = results.table.query("prompt == @method and subset == 'overall'").set_index("metric")
    own_layer = 2 if kind == "reports-the-pane" else 1
    assert found.loc[["ml_sra", "due_to_glass", f"sra{own_layer}"], "value"].min() > 90
    assert found.loc["glass_score", "value"] > 80
    assert found.loc[["absrel_layer1", "absrel_layer2", "absrel_opaque"], "value"].max() < 0.06
    assert found.loc["layer_position", "value"] == pytest.approx(own_layer - 1, abs=0.03)
    assert abs(found.loc["due_to_glass", "blind"]) < 20
    assert YES in verdict(results, name, method)
    # One plane can order pairs as a pane does, so one map's orders need not beat it.
    for metric in found.index.drop(["ties", "sra1", "sra2", "alpha"]):
        assert against_blind(results, name, method, metric).startswith("Better than"), metric


@pytest.mark.parametrize("layers", ["paired", "own"])
def test_a_blank_second_map_gets_no_credit_for_what_the_pane_does_to_rgb(work, layers):
    def maps_of(pane, back, rng):
        if layers == "own":
            return np.array([pane, 0 * back]), back, np.array([back, 0 * back]), back
        return pane, 0 * back, back, 0 * back

    method = "native" if layers == "own" else "lvp"
    results = measured(work, written(work, f"blank-{layers}", maps_of), method)
    assert value(results.table, "due_to_glass", method) == 0


def test_without_pairs_the_dense_layers_decide_which_layer_rgb_is(work):
    rooms = load_dataset(work / "rooms", 2)
    unpaired = replace(rooms, samples=tuple(replace(s, pairs=()) for s in rooms.samples))
    for kind in ("looks-through", "reports-the-pane"):
        assert value(mdnb.evaluate(oracle(work, kind), unpaired), "glass_score", "lvp") > 80


@pytest.mark.parametrize("kind", ["looks-through", "reports-the-pane"])
def test_the_gate_fails_a_second_map_that_stops_following_its_layer(work, capsys, kind):
    def same_twice(pane, back, rng):
        rgb, _, empty, _ = KINDS[kind][1](pane, back)
        return rgb, rgb, empty, empty

    worse = written(work, f"{kind}-twice", same_twice)
    gate = "--fail-if-worse=lvp/layer_position"
    code, change = compared(work, capsys, oracle(work, kind), worse, gate)
    of_lvp = "absrel_layer2" if kind == "reports-the-pane" else "absrel_layer1"
    metrics = ["layer_position", "alpha", of_lvp, "ml_sra", "due_to_glass", "glass_score"]
    assert (code, set(change["lvp"][metrics])) == (3, {"worse"})


@pytest.mark.parametrize("kind", KINDS)
def test_an_inverted_model_is_blind_on_dense_scores_and_fails_the_gate(work, capsys, kind):
    method, right = KINDS[kind][0], oracle(work, kind)
    inverted = right.replace("#nearer", "#farther")
    with pytest.warns(mdnb.MdnbWarning, match="100% of .* only with a negative scale"):
        table = mdnb.evaluate(inverted, work / "rooms", methods="control-constant", assignment=2)
    metrics = ["layer_position", "absrel_layer1", "absrel_layer2", "absrel_opaque"]
    for metric in metrics:
        assert value(table, metric, method) == value(table, metric, "control-constant")
    assert value(table, "glass_score", method) == 0
    code, change = compared(work, capsys, right, inverted, "--fail-if-worse=absrel_layer1")
    assert (code, {*change["rgb"][metrics], *change[method][metrics]}) == (3, {"worse"})


def test_a_few_scenes_give_no_verdict(work):
    assert evaluated(work, "oracle", MODELS["oracle"], limit=9)[1].endswith(
        "Too few scenes to tell."
    )


@pytest.mark.parametrize("share", [0.25, 0.5, 0.75])
def test_a_layer_that_goes_part_of_the_way_scores_that_part(work, share):
    def maps_of(pane, back, rng):
        return back, share * pane + (1 - share) * back, back, back

    table, _ = evaluated(work, f"part-{share}", maps_of, limit=3)
    assert value(table, "glass_score", "lvp") == pytest.approx(100 * share, abs=1)


@pytest.mark.parametrize("blind", [lambda like: ramp(like) / 240, lambda like: np.sin(ramp(like))])
def test_blends_of_the_truth_with_a_blind_map_lie_in_order(work, blind):
    scores = []
    for share in (0, 0.8, 0.9, 0.97, 1):

        def maps_of(pane, back, rng, share=share):
            first, empty = (share * each + (1 - share) * blind(back) for each in (pane, back))
            return back, first, back, empty

        scores.append(value(evaluated(work, "blend", maps_of, limit=3)[0], "glass_score", "lvp"))
    assert scores[0] == 0
    assert (np.diff(scores) >= 0).all()
    assert 0 < scores[2] < scores[3] < scores[4]


def test_a_question_gives_each_models_number_of_images(monkeypatch):
    said, photos = [], nb.stored("gdd-pairs")
    monkeypatch.setattr("mdnb.report.display.display", lambda forms, raw: said.append(forms))
    images = photos.rows("sra1")["image"].unique()
    fewer = {
        s: r[(r["model"] == "dpt") | r["image"].isin(images[:20])] for s, r in photos.scored.items()
    }
    for results in (photos, replace(photos, scored=fewer)):
        nb.say_verdicts(results, question="Is it so?")
    assert "On 173 images" in said[0]["text/markdown"]
    assert "On 173 and 20 images" in said[1]["text/markdown"]
