"""`auto` and `paint` with each kind of model. The models are noisy oracles of the bundled rooms."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import ROOMS, save, texture, value
from PIL import Image

import mdnb
import mdnb.notebook as nb
from mdnb import MdnbWarning
from mdnb.datasets import load_dataset
from mdnb.engine.options import RunOptions
from mdnb_tools.generating import conditions_of

SCENES = load_dataset("glassrooms").samples
AS_GIVEN = {
    "metres": lambda metres, _: metres,
    "nearer": lambda metres, rng: rng.uniform(2, 9) / metres + rng.uniform(0, 1),
    "farther": lambda metres, rng: rng.uniform(0.1, 1) * metres - rng.uniform(0, 1),
}


def truth(name):
    layers = [np.asarray(Image.open(ROOMS / f"layer{n}/{name}.png")) / 1000 for n in (1, 2)]
    return [np.where(each > 0, each, 60) for each in layers]


def thumbnail(pixels):
    return cv2.resize(pixels, (16, 12), interpolation=cv2.INTER_AREA).astype(float)


class Oracle:
    """It knows its scenes even with their glass hidden, and is 1% off at each pixel."""

    def __init__(self, kind, scenes, larger="metres"):
        self.kind, self.larger, self.shown = kind, larger, []
        self.pictures = {(s.name, p): nb.image(s, p) for s in scenes for p in ("rgb", "lvp")}
        self.thumbnails = {key: thumbnail(each) for key, each in self.pictures.items()}

    def __call__(self, image):
        pixels, rng = np.asarray(image), np.random.default_rng(len(self.shown))
        small = thumbnail(pixels)
        name, prompt = min(self.pictures, key=lambda k: np.median(abs(self.thumbnails[k] - small)))
        prompt = prompt if np.array_equal(pixels, self.pictures[name, prompt]) else "hidden"
        self.shown.append(prompt)
        pane, behind = (each * rng.normal(1, 0.01, each.shape) for each in truth(name))
        metres = {
            "own layers": np.stack([pane, behind]),
            "looks through": behind if prompt == "rgb" else pane,
            "reports the pane": behind if prompt == "lvp" else pane,
            "no second surface": pane,
        }[self.kind]
        return AS_GIVEN[self.larger](metres, rng)


def in_metres(values, own, metres, larger):
    """By the line that takes the model's `own` map to the true depth that it stands for."""
    true = 1 / metres if larger == "nearer" else metres
    fitted = np.polyval(np.polyfit(true.ravel(), own.ravel(), 1), [0, 1])
    found = (values - fitted[0]) / (fitted[1] - fitted[0])
    return 1 / found if larger == "nearer" else found


@pytest.mark.parametrize("larger", AS_GIVEN)
@pytest.mark.parametrize(
    ("kind", "shown"),
    [
        ("own layers", ["rgb"]),
        ("looks through", ["rgb", "hidden"]),
        ("reports the pane", ["rgb", "hidden", "lvp"]),
    ],
)
def test_both_layers_are_within_five_percent(kind, shown, larger):
    for scene in SCENES[:6]:
        model, mask, true = Oracle(kind, [scene], larger), scene.glass(), truth(scene.name)
        found = mdnb.layers(scene.image, model, mask=mask, larger=larger)
        assert (found.outcome, model.shown) == (kind, shown)
        own = int(kind == "looks through")
        for values, metres in zip(found[:2], true, strict=True):
            if larger != "metres":
                values = in_metres(values, found[own], true[own], larger)
            assert np.mean(abs(values / metres - 1)[mask & (metres < 60)]) < 0.05, scene.name
        untouched = mdnb.probe(scene.image, Oracle(kind, [scene], larger), larger=larger).rgb
        np.testing.assert_array_equal(found[0 if kind == "own layers" else own], untouched)


def test_a_model_that_never_looks_through_is_said_to_have_no_second_surface():
    scene = SCENES[0]
    model = Oracle("no second surface", [scene])
    with pytest.warns(MdnbWarning, match="no second surface"):
        front, back, glass = found = mdnb.layers(
            scene.image, model, mask=scene.glass(), larger="metres"
        )
    assert (found.outcome, len(model.shown)) == ("no second surface", 3)
    np.testing.assert_array_equal(front, back)
    np.testing.assert_array_equal(glass, scene.glass())


@pytest.mark.parametrize("kind", ["own layers", "looks through", "reports the pane"])
def test_auto_is_scored_rightly_for_each_kind(kind, capsys):
    """Wherever the finder's stored mask meets the pane. Any third passes are run together."""
    model = mdnb.model(Oracle(kind, SCENES[:12]), larger="metres")
    results = nb.Study({"models": [model], "limit": 12}).measure(nb.Need(["auto"], twins=False))
    found = results.only(results.rows("mask_iou").query("mask_iou > 0")["image"])
    assert value(found.table, "ml_sra", "auto", "reverse") >= 85
    assert capsys.readouterr().err.count("passes to run") <= 2


def test_the_conditions_are_the_models_own_map_and_the_other_layer():
    scene = SCENES[0]
    for kind, other_is_nearer in (("looks through", True), ("reports the pane", False)):
        model = mdnb.model(Oracle(kind, [scene]), larger="metres")
        conditions = conditions_of(scene.image, model, RunOptions(), 480, "auto")
        own, other = (conditions[name][scene.glass()].mean() for name in ("rgb", "auto"))
        assert (other > own) == other_is_nearer


ROWS, COLUMNS = np.mgrid[:120, :160]
CORNER = 100 + 0.1 * ROWS - 0.6 * abs(COLUMNS - 64)
BOTTLE = 80 + 1.5 * np.sqrt((14**2 - (COLUMNS - 80.0) ** 2).clip(0))


@pytest.mark.parametrize(
    ("surface", "glass"),
    [
        (CORNER, (abs(COLUMNS - 80) < 60) & (abs(ROWS - 60) < 45)),
        (BOTTLE, (abs(COLUMNS - 80) < 11) & (abs(ROWS - 60) < 17)),
    ],
    ids=["two panes at a corner", "glassware"],
)
def test_glass_need_not_be_one_plane(surface, glass):
    scene = 20 + 0.2 * ROWS

    def model(image):
        is_hidden = np.asarray(image)[..., 2] > 0
        return np.where(is_hidden, surface, scene)

    picture = np.zeros((120, 160, 3), np.uint8)
    front, _, _ = mdnb.layers(picture, model, mask=glass, larger="nearer", resize="native")
    np.testing.assert_allclose(front[glass], surface[glass], rtol=0.02)


@pytest.mark.parametrize(
    ("result", "mask", "outcome", "words"),
    [
        ("[2 + ramp, 2 + ramp + 3 * (ramp > 0.5)]", 255, "own layers", "the model's own"),
        ("2 + ramp", 0, "no glass", "No glass was found"),
        ("2 + ramp", 255, "no second surface", "No second surface"),
    ],
)
def test_probe_says_where_its_layers_came_from(cli, result, mask, outcome, words):
    Path("m.py").write_text(
        "import numpy as np\nramp = np.tile(np.linspace(0, 1, 64), (48, 1))\n"
        f"def predict(image):\n    return {result}\n"
    )
    save(Path("masks/p.png"), np.pad(np.full((28, 44), mask, np.uint8), 10))
    picture = save(Path("p.png"), texture())
    cli("probe", picture, "--model=m.py:predict#metres", "--masks=masks", "--out=out")
    about = json.loads(Path("out/p/probe.json").read_text())
    assert about["outcome"] == outcome
    assert words in cli.stderr
    assert "has not been measured" in cli.stderr
    assert "%" not in cli.stderr.splitlines()[-1]

    assert {file for file in about["files"] if file.endswith(".npy")} == about["units"].keys()
    assert (about["units"]["back.npy"], about["units"]["layer2.npy"]) == ("metres", "1 / metres")
    back = np.load("out/p/back.npy")
    assert back[0, [0, -1]].tolist() == [2, 6 if outcome == "own layers" else 3]
    np.testing.assert_allclose(np.load("out/p/layer2.npy"), 1 / back, rtol=1e-6)
