from itertools import permutations

import numpy as np
import pytest
from helpers import RAMP, annotate, pair, save, texture, value

import mdnb
from mdnb import MdnbWarning
from mdnb.datasets.sample import Dataset, Sample
from mdnb.datasets.truth import MILLIMETRES, DepthFile
from mdnb.io.fingerprints import Fingerprints

METRES, GLASS = 1 + RAMP / 8, abs(RAMP - 30) < 10


@pytest.fixture
def scored(tmp_path):
    """Scores maps of one slanted wall, with a band of glass down its middle."""
    sample = Sample(
        "a",
        save(tmp_path / "a.png", texture()),
        (64, 48),
        mask=save(tmp_path / "mask.png", 255 * GLASS.astype(np.uint8)),
        depth=DepthFile(save(tmp_path / "z.png", (1000 * METRES).astype(np.uint16)), MILLIMETRES),
    )

    def score(rgb, larger, lvp=None, beside=(), **options):
        save(tmp_path / "m/rgb/a.npy", rgb)
        save(tmp_path / "m/lvp/a.npy", rgb if lvp is None else lvp)
        wall = Dataset("d", (sample,), Fingerprints(tmp_path))
        return mdnb.evaluate([f"maps:m#{larger}", *beside], wall, **options)

    return score


@pytest.mark.parametrize("too_far", [1, 1.5])
def test_the_glass_is_scored_but_has_no_say_in_the_fit(scored, too_far):
    table = scored(3 / np.where(GLASS, too_far * METRES, METRES) + 2, "nearer")
    assert value(table, "absrel_glass") == pytest.approx(too_far - 1, abs=2e-3)


def test_the_map_that_stands_for_layer_1_is_scored_on_the_glass(scored):
    through = np.where(GLASS, 1.5 * METRES, METRES)
    for assignment, expected in ((1, 0), (2, 0.5)):
        table = scored(METRES, "farther", through, assignment=assignment)
        assert value(table, "absrel_glass", "lvp") == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("align", ["depth", "disparity"])
@pytest.mark.parametrize(
    ("right", "wrong", "values"),
    [
        ("nearer", "farther", 1 / METRES),
        ("farther", "nearer", METRES),
        (None, "metres", 1 / METRES),
    ],
)
def test_a_negative_scale_is_no_fit(scored, right, wrong, values, align):
    if right:  # which stores the errors that the other direction finds
        table = scored(values, right, align=align, quiet=True)
        assert (value(table, "absrel_glass") < 2e-3, table.attrs["warnings"][-1:]) == (True, [])
    with pytest.warns(MdnbWarning, match="direction is probably reversed"):
        table = scored(values, wrong, align=align)
    constant = METRES.mean() if align == "depth" else 1 / (1 / METRES).mean()
    assert value(table, "absrel") == pytest.approx(abs(constant / METRES - 1).mean(), rel=1e-5)
    within = np.maximum(constant / METRES, METRES / constant) < 1.25
    assert value(table, "delta1") == pytest.approx(100 * within.mean())
    constant = 1 / (1 / METRES[~GLASS]).mean()
    on_glass = abs(constant / METRES[GLASS] - 1).mean()
    assert value(table, "absrel_glass") == pytest.approx(on_glass, rel=1e-5)


@pytest.mark.parametrize("mark", [0, -1])
@pytest.mark.parametrize("hole", [np.s_[:9], np.s_[20:22, 60:62], np.s_[11:40, 31:77]])
@pytest.mark.parametrize("zoom", [1, 2, 5])
def test_pixels_without_a_prediction_are_left_out(scored, mark, hole, zoom):
    holed = METRES.repeat(zoom, axis=0).repeat(zoom, axis=1)
    holed[hole] = mark
    with pytest.warns(MdnbWarning, match="no prediction"):
        table = scored(holed, "metres")
    assert value(table, "absrel") == pytest.approx(0, abs=1e-6)
    assert value(table, "absrel_glass") == pytest.approx(0, abs=2e-3)


@pytest.mark.parametrize("zoom", [1, 2])
def test_a_point_without_a_prediction_is_not_the_nearer_one(dataset, tmp_path, zoom):
    annotate(dataset, {f"images/{n}.png": [pair(1), pair(1, (40, 40), (20, 7))] for n in range(6)})
    holed = (9 - RAMP / 8).repeat(zoom, axis=0).repeat(zoom, axis=1)
    holed[10 * zoom, 50 * zoom] = 0  # at the nearer point of the first pair
    for number in range(6):
        save(tmp_path / f"m/rgb/{number}.npy", holed)
    table = mdnb.evaluate("maps:m#metres", dataset, prompts="rgb", quiet=True)
    assert (value(table, "sra1"), value(table, "ties")) == (50, 50)


def as_given(metres):
    return {"nearer": 3 / metres + 2, "farther": metres / 4 - 1, "metres": metres}


@pytest.mark.parametrize("method", ["paint", "mask-true", "label-free"])
@pytest.mark.parametrize("larger", as_given(1))
def test_a_methods_layer_is_fitted_as_the_models_own_map_is(tmp_path, larger, method):
    """Each works in disparity, and gets back the one plane that the model saw beside the glass."""
    plane = 1 / (1 - RAMP / 80)
    depth = DepthFile(save(tmp_path / "z.png", np.rint(1000 * plane).astype("u2")), MILLIMETRES)
    glass = GLASS & (abs(np.arange(48) - 24) < 3)[:, None]
    picture, mask = save(tmp_path / "a.png", texture()), save(tmp_path / "m.png", glass)
    sample = Sample("a", picture, (64, 48), mask=mask, depth=depth)

    def model(image):
        sees_through = glass & np.array_equal(image, texture())
        return as_given(np.where(sees_through, 2 * plane, plane))[larger]

    wall = Dataset("d", (sample,), Fingerprints(tmp_path))
    table = mdnb.evaluate(model, wall, methods=[method], larger=larger, resize="native")
    assert value(table, "absrel", method) < 0.01
    assert value(table, "absrel_glass", method) < 0.05


@pytest.mark.parametrize(("own", "other"), list(permutations(as_given(1), 2)))
def test_another_models_map_is_fitted_in_that_models_space(scored, tmp_path, own, other):
    for prompt in ("rgb", "lvp"):
        save(tmp_path / f"other/{prompt}/a.npy", as_given(METRES)[other])
    table = scored(as_given(METRES)[own], own, beside=[f"maps:other#{other}"], controls=True)
    assert value(table, "absrel", "control-model:other") < 2e-3
