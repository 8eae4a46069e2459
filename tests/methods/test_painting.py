"""`paint` and `auto`, with a model that sees through glass and a scene whose panes are known."""

import json
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from helpers import (
    ROOMS,
    ROOT,
    Function,
    annotate,
    pair,
    row,
    save,
    texture,
    value,
    write_maps,
    write_video,
)
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

import mdnb
import mdnb.notebook as nb
from mdnb import MdnbError, MdnbWarning
from mdnb.methods import givenmasks
from mdnb.methods.painting import Painting, paint_over, painting
from mdnb.models import resident
from mdnb.models.base import Runtime
from mdnb.models.finder import finder

ROWS, COLUMNS = np.mgrid[:120, :160]
WALL = 100.0 + COLUMNS / 2  # as disparity; the panes are set in it
BEHIND = 60.0 - COLUMNS / 4
LEFT = (abs(COLUMNS - 40) < 25) & (abs(ROWS - 60) < 40)
RIGHT = (abs(COLUMNS - 120) < 25) & (abs(ROWS - 60) < 40)


def picture(glass):
    """Red is the disparity that shows, and blue is 0 wherever nobody has painted."""
    shown = np.where(glass, BEHIND, WALL)
    return np.dstack([shown, shown, 0 * shown]).round().astype(np.uint8)


class SeesThrough:
    """It takes paint for the wall, and picks a new scale and shift for every picture."""

    passes = 0

    def __call__(self, image):
        self.passes += 1
        pixels = np.asarray(image, float)
        return self.passes * (np.where(pixels[..., 2] > 0, WALL, pixels[..., 0]) + 7) - 7


def layers(glass, model=None, **options):
    model = model or SeesThrough()
    return mdnb.layers(picture(glass), model, larger="nearer", resize="native", **options)


@pytest.mark.parametrize("glass", [LEFT, LEFT | RIGHT], ids=["one pane", "two"])
def test_each_pane_is_put_in_its_wall_in_two_passes(glass):
    model = SeesThrough()
    front, back, found = layers(glass, model, mask=glass)
    np.testing.assert_allclose(front, WALL, atol=1)
    np.testing.assert_array_equal(back, picture(glass)[..., 0])
    np.testing.assert_array_equal(found, glass)
    assert model.passes == 2


def test_a_close_up_takes_its_slope_from_the_paint():
    everywhere = np.ones_like(LEFT)
    front, back, _ = layers(everywhere, mask=everywhere)
    assert (front >= back).all()
    assert front[60, 150] > front[60, 80]
    assert back[60, 150] < back[60, 80]


def test_without_glass_there_is_one_pass_and_one_depth():
    model = SeesThrough()
    front, back, _ = found = layers(LEFT, model, mask=np.zeros_like(LEFT))
    np.testing.assert_array_equal(front, back)
    assert (model.passes, found.outcome) == (1, "no glass")


@given(
    seed=st.integers(0, 2**16),
    share=st.sampled_from([0.001, 0.3, 0.99, 1]),
    larger=st.sampled_from(["nearer", "farther", "metres"]),
)
def test_the_front_is_never_behind_and_is_the_models_own_off_the_glass(seed, share, larger):
    rng = np.random.default_rng(seed)
    glass = np.kron(rng.random((6, 8)) < share, np.ones((8, 8), bool))
    front, back, _ = mdnb.layers(
        texture(seed), lambda _: rng.uniform(0.5, 9, (12, 16)), mask=glass, larger=larger
    )
    assert np.isfinite(front).all()
    assert (front >= back).all() if larger == "nearer" else (front <= back).all()
    np.testing.assert_array_equal(front[~glass], back[~glass])


@pytest.mark.parametrize("mask", [LEFT[1:], 255 * LEFT])
def test_a_mask_that_does_not_fit_is_refused(mask):
    with pytest.raises(MdnbError, match=r"it must be bool of shape \(120, 160\)"):
        layers(LEFT, mask=mask)


@pytest.fixture
def shop(tmp_path):
    """One pane with a Reverse pair on it, and a model like `SeesThrough` in a file."""
    save(tmp_path / "shop/images/a.png", picture(LEFT))
    save(tmp_path / "shop/masks/a.png", LEFT)
    annotate(tmp_path / "shop", {"images/a.png": [pair(2, (55, 60), (25, 60))]})
    wall = "100 + 80 * np.linspace(0, 1, pixels.shape[1])"
    return Function(tmp_path / "m.py", f"np.where(pixels[..., 2] > 0, {wall}, pixels[..., 0])")


def test_a_painted_pass_is_stored_under_its_mask(evaluate, shop):
    def ml_sra(**options):
        return value(evaluate(shop.spec, "shop", prompts=["paint"], **options), "ml_sra", "paint")

    assert (ml_sra(), ml_sra(), shop.passes) == (100, 100, 2)
    save(Path("given/a.png"), RIGHT)
    assert (ml_sra(masks="given"), shop.passes) == (0, 4)  # a wall, so LVP is tried too


def test_layers_gives_the_orders_that_are_scored_and_repeats_no_pass(cli, shop):
    front, back, _ = mdnb.layers("shop/images/a.png", shop.spec, mask=LEFT)
    assert (front[60, 55] > front[60, 25], back[60, 55] > back[60, 25]) == (True, False)
    np.testing.assert_array_equal(mdnb.layers("shop/images/a.png", shop.spec, mask=LEFT)[0], front)
    assert value(mdnb.evaluate(shop.spec, "shop", prompts="paint"), "ml_sra", "paint") == 100
    assert shop.passes == 2
    for _ in range(2):
        cli("probe", "shop/images", "--model", shop.spec, "--masks=shop/masks", "--out=out")
        np.testing.assert_allclose(np.load("out/a/layer1.npy"), front, rtol=1e-6)
        assert shop.passes == 3  # LVP's


def test_saved_maps_cannot_be_painted(shop, tmp_path):
    write_maps(tmp_path / "maps")
    for prompt in ("rgb", "lvp"):
        save(tmp_path / f"maps/{prompt}/a.npy", BEHIND)
    with pytest.warns(MdnbWarning, match="paint .* cannot be run on saved maps"):
        table = mdnb.evaluate("maps:maps#nearer", "shop", methods="paint")
    assert set(table["prompt"]) == {"rgb", "lvp"}


def test_probe_paints_over_the_masks_that_it_is_given(cli, shop):
    cli("probe", "shop/images", "--model", shop.spec, "--masks=shop/masks", "--out=out", "--ply")
    front, back = (np.load(f"out/a/layer{number}.npy") for number in (1, 2))
    assert front[60, 40] == pytest.approx(WALL[60, 40], abs=2)
    np.testing.assert_array_equal(back, np.load("out/a/rgb.npy"))
    np.testing.assert_array_equal(Image.open("out/a/glass.png"), LEFT)
    assert json.loads(Path("out/a/probe.json").read_text())["method"] == "paint"
    for flags in (["--method=paint"], ["--method=auto", "--masks=shop/masks"]):
        with pytest.raises(MdnbError, match="paint needs --masks"):
            cli("probe", "shop/images", "--model", shop.spec, "--out=out", *flags)


@pytest.fixture
def no_finder(monkeypatch):
    def load(_):
        raise MdnbError("it needs the extra models")

    monkeypatch.setattr("mdnb.models.finder.load", load)


def test_what_never_asked_for_the_finder_works_without_it(cli, shop, no_finder):
    command = "probe", "shop/images", "--model", shop.spec, "--out=out"
    with pytest.warns(MdnbWarning, match="The layers are by label-free"):
        cli(*command)
    assert json.loads(Path("out/a/probe.json").read_text())["method"] == "label-free"
    study = nb.Study({"models": [shop.spec], "dataset": "shop"})
    assert study.measure(nb.Need(["paint", "auto"])).methods == ["rgb", "paint"]
    for asking in (command, ("eval", "--model", shop.spec, "--dataset=shop")):
        with pytest.raises(MdnbError, match="glass finder cannot be loaded: it needs the extra"):
            cli(*asking, "--method=auto")


def test_auto_finds_a_rendered_pane_for_pictures_video_and_conditions(cli, brightness):
    """With the finder's real weights, on a scene whose pane it finds."""
    scene = ROOMS / "images/door-1.jpg"
    truth = np.asarray(Image.open(ROOMS / f"masks/{scene.stem}.png").convert("L")) > 127
    model = "--model", brightness.spec, "--out=out"
    cli("probe", scene, *model)
    found = np.asarray(Image.open(f"out/{scene.stem}/glass.png"))
    assert (found & truth).sum() / (found | truth).sum() > 0.7
    front, back, glass = mdnb.layers(scene, brightness.spec)
    np.testing.assert_array_equal(glass, found)
    np.testing.assert_allclose(front, np.load(f"out/{scene.stem}/layer1.npy"), rtol=1e-5)
    assert (front > back)[glass].mean() > 0.4

    cli("generate", scene, *model, "--method=auto", "--conditions-only")
    assert len(list(Path("out").glob("*-condition.png"))) == 2
    assert Path(f"out/{scene.stem}-auto-condition.png").exists()

    write_video(Path("clip.mp4"), [np.asarray(Image.open(scene))] * 2, Fraction(10))
    before = brightness.passes
    cli("probe", "clip.mp4", *model)
    assert brightness.passes - before == 2 * 3  # frost moves this model little, so LVP is tried
    with av.open("out/clip-depths.mp4") as container:
        sheet = next(container.decode(video=0)).to_ndarray(format="rgb24").astype(int)
    _, first, second = np.hsplit(sheet[26:-52], 3)
    differs = np.abs(first - second).max(axis=2) > 30
    assert 0.1 * truth.mean() < differs.mean() < 1.2 * truth.mean()


def test_the_readme_gives_the_measured_scores():
    readme = (ROOT / "README.md").read_text()
    photos = nb.stored("gdd-pairs-painted").table.query("model == 'dpt'")
    assert f"its ML-SRA is {row(photos, 'ml_sra', 'auto').value:.1f}" in readme


def test_two_fills_of_one_mask_are_two_passes(shop):
    fills = [painting(fill, givenmasks.TRUE, Painting(fill), None) for fill in ("grey", "frost")]
    table = mdnb.evaluate(shop.spec, "shop", methods=fills)
    assert shop.passes == 4  # RGB, LVP, and one for each fill
    assert value(table, "detail", "grey") != value(table, "detail", "frost")


@pytest.mark.parametrize("scale", [1, 8])
def test_frost_hides_the_detail_and_keeps_the_colour_at_any_size(scale):
    checks = np.where((ROWS // 4 + COLUMNS // 4) % 2, 200, 100)
    image = np.kron(np.dstack([checks, checks // 2, 0 * checks]), np.ones((scale, scale, 1)))
    glass = np.kron(LEFT, np.ones((scale, scale), bool))
    frosted = paint_over(glass, glass.shape[::-1], "frost")(image.astype(np.uint8))
    inner = np.kron(ndimage.binary_erosion(LEFT), np.ones((scale, scale), bool))
    outer = ~np.kron(ndimage.binary_dilation(LEFT, np.ones((3, 3))), np.ones((scale, scale), bool))
    assert abs(frosted[inner] - [150, 75, 0]).max() <= 2
    np.testing.assert_array_equal(frosted[outer], image[outer])


@pytest.mark.parametrize("shade", [0, 255])
@pytest.mark.parametrize("bars", [(8, 8), (60, 0), (0, 90)], ids=["frame", "letterbox", "pillars"])
def test_bars_around_a_picture_do_not_change_the_glass_that_is_found(shade, bars):
    """With the finder's real weights, on a scene whose pane it finds."""
    find = resident.predictor(finder(), Runtime())
    room = np.asarray(Image.open(ROOMS / "images/door-1.jpg"))
    rows, columns = bars
    barred = np.pad(room, [(rows, rows), (columns, columns), (0, 0)], constant_values=shade)
    plain, found = find([room, barred])
    inside = found[rows : rows + room.shape[0], columns : columns + room.shape[1]]
    assert found.sum() == inside.sum()
    assert (inside != plain).mean() < 0.03
