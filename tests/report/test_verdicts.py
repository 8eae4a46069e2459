"""Impostors, whose behaviour is known by construction. None may be said to see glass."""

import cv2
import numpy as np
import pytest
from helpers import ROOMS, ROOT, annotate, annotations_of, row, save, value
from PIL import Image

import mdnb
from mdnb.book.execution import execute
from mdnb.datasets import load_dataset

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
    "constant": "no longer shows the scene",
    "noise": "no longer shows the scene",
    "ramp": "no longer shows the scene",
    "blur": "no evidence",
    "rgb-twice": "no evidence",
    "swapped": "no evidence",
    "chance": "orders ordinary pairs no better than chance.",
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
    (verdict,) = (note for note in table.attrs["notes"] if note.startswith("Verdict"))
    return table, verdict


@pytest.mark.parametrize("name", MODELS)
def test_eval(work, name):
    # LVP is said to be layer 1, so a model that has them the other way round has swapped them.
    table, verdict = evaluated(work, name, MODELS[name], assignment=2)
    assert EXPECTED[name] in verdict
    assert (YES in verdict) == ("oracle" in name)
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


def test_a_model_whose_rgb_map_is_the_pane_is_judged_that_way_round(work):
    table, verdict = evaluated(work, "swapped", MODELS["swapped"])
    assert YES in verdict
    assert value(table, "due_to_glass", "lvp") == 100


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
