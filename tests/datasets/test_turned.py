"""Photos that EXIF turns. Pillow's `exif_transpose` says what is upright."""

from pathlib import Path

import numpy as np
import pytest
from helpers import annotate, pair, save, texture, value
from PIL import Image, ImageOps

import mdnb
from mdnb import MdnbError, MdnbWarning
from mdnb.datasets import load_dataset
from mdnb.datasets.labelled import labelled_on
from mdnb.io.fingerprints import Fingerprints
from mdnb.io.images import read_image

ROWS, COLUMNS = np.mgrid[:48, :64]
STORED = (3 * COLUMNS + ROWS).astype(np.uint8)  # unlike itself under every turn
GLASS = (ROWS < 20) & (COLUMNS > 39)
BRIGHT, DARK = (60, 5), (5, 40)
every_orientation = pytest.mark.parametrize("orientation", range(1, 9))


def tagged(values, orientation):
    image = Image.fromarray(values)
    image.getexif()[0x0112] = orientation
    return image


def upright(values, orientation):
    return np.asarray(ImageOps.exif_transpose(tagged(values, orientation)))


def write_photo(orientation, folder="d/images", values=STORED):
    Path(folder).mkdir(parents=True, exist_ok=True)
    image = tagged(values, orientation)
    image.save(f"{folder}/a.png", exif=image.getexif())
    return Path(folder, "a.png")


def write_labelled(orientation, **fields):
    write_photo(orientation)
    annotate(Path("d"), {"images/a.png": [pair(1, BRIGHT, DARK) | fields]})


def greys_at_the_pair(sample):
    return [read_image(sample.image)[y, x, 0] for x, y in sample.points[0]]


@every_orientation
def test_labels_in_the_stored_frame_are_turned_with_the_photo(orientation):
    write_labelled(orientation)
    save(Path("d/masks/a.png"), GLASS)
    millimetres = STORED.astype(np.uint16) + 1000
    for file in ("d/layer1", "d/layer2", "n/depth"):
        save(Path(file, "a.png"), millimetres)
    write_photo(orientation, "n/rgb")
    (sample,), (dense,) = load_dataset("d").samples, load_dataset("nyu:n").samples
    assert sample.size == dense.size == upright(STORED, orientation).shape[::-1]
    assert greys_at_the_pair(sample) == [185, 55]
    np.testing.assert_array_equal(sample.glass(), upright(GLASS, orientation))
    for depth in (*sample.layers, dense.depth):
        np.testing.assert_allclose(
            1000 * depth.read(sample.size), upright(millimetres, orientation), 1e-6
        )


@pytest.mark.parametrize("orientation", range(5, 9))
def test_a_label_that_has_only_the_upright_shape_is_upright(orientation):
    write_photo(orientation)
    glass, depth = upright(GLASS, orientation), upright(STORED + np.uint16(1000), orientation)
    save(Path("d/masks/a.png"), glass)
    save(Path("d/layer1/a.png"), depth)
    save(Path("d/layer2/a.png"), depth)
    (sample,) = load_dataset("d").samples
    np.testing.assert_array_equal(sample.glass(), glass)
    np.testing.assert_allclose(1000 * sample.layers[0].read(sample.size), depth, 1e-6)


@every_orientation
@pytest.mark.parametrize("scale", [1, 3, 10])
def test_a_given_mask_of_any_resolution_lands_on_the_glass(orientation, scale):
    write_photo(orientation)
    (sample,) = load_dataset("d").samples
    large = GLASS.repeat(scale, 0).repeat(scale, 1)
    files = [save(Path("a.png"), large), save(Path("a-upright.png"), upright(large, orientation))]
    if orientation > 4:
        files.append(save(Path("other/a.png"), upright(large, orientation)))
    for file in files:
        np.testing.assert_array_equal(sample.mask_from(file), upright(GLASS, orientation))


def test_a_transposed_mask_is_never_stretched():
    write_photo(1)
    save(Path("d/masks/a.png"), GLASS.T)
    (sample,) = load_dataset("d").samples
    with pytest.raises(MdnbError, match=r"\(48, 64\) pixels, but its image is \(64, 48\)"):
        sample.glass()
    for mask in (GLASS.T, GLASS.T[::2, ::2]):
        with pytest.raises(MdnbError, match="transpose"):
            sample.mask_from(save(Path("given.png"), mask))


@pytest.mark.filterwarnings("error::mdnb.MdnbWarning")
@pytest.mark.parametrize("orientation", [3, 6])
def test_a_model_and_its_exported_pictures_are_upright(cli, brightness, orientation):
    write_labelled(orientation)
    assert value(mdnb.evaluate(brightness.spec, "d", prompts="rgb"), "sra1") == 100
    cli("data", "export", "d", "--out", "shown")
    (file,) = Path("shown/rgb").iterdir()
    shown = np.asarray(Image.open(file))[..., 0]
    expected = Image.fromarray(upright(STORED, orientation)).resize((640, 480))
    assert np.abs(shown - np.asarray(expected, int)).max() <= 2
    save(Path(f"maps/rgb/{file.stem}.npy"), shown.astype(float))
    assert value(mdnb.evaluate("maps:maps#nearer", "d", prompts="rgb"), "sra1") == 100


@pytest.mark.parametrize(
    ("orientation", "size", "warns"),
    [(3, (64, 48), True), (6, (640, 480), True), (6, (50, 50), True), (6, (32, 24), False)],
)
def test_a_map_of_the_stored_pixels_keeps_its_meaning(orientation, size, warns, recwarn):
    write_labelled(orientation)
    save(Path("maps/rgb/a.npy"), np.asarray(Image.fromarray(STORED).resize(size), float))
    for _ in ("computed", "read back"):
        recwarn.clear()
        assert value(mdnb.evaluate("maps:maps#nearer", "d", prompts="rgb"), "sra1") == 100
        assert any("NAME-upright" in str(each.message) for each in recwarn) == warns


def test_a_stretched_map_of_a_photo_stored_tall_is_turned():
    write_photo(6, values=STORED.T)
    annotate(Path("d"), {"images/a.png": [pair(1, BRIGHT[::-1], DARK[::-1])]})
    save(Path("maps/rgb/a.npy"), np.asarray(Image.fromarray(STORED.T).resize((640, 480)), float))
    assert value(mdnb.evaluate("maps:maps#nearer", "d", prompts="rgb"), "sra1") == 100


def test_renaming_a_map_as_upright_scores_it_afresh():
    write_labelled(3)
    file = save(Path("maps/rgb/a.npy"), upright(STORED, 3).astype(float))
    with pytest.warns(MdnbWarning, match="NAME-upright"):
        assert value(mdnb.evaluate("maps:maps#nearer", "d", prompts="rgb"), "sra1") == 0
    file.rename(file.with_stem("a-upright"))
    assert value(mdnb.evaluate("maps:maps#nearer", "d", prompts="rgb"), "sra1") == 100


def test_a_twin_that_lost_its_orientation_is_named():
    write_labelled(6)
    save(Path("d/twins/a-twin.jpg"), STORED)
    with pytest.raises(MdnbError, match="but not its twin"):
        load_dataset("d")


def write_described(orientation, **changes):
    (fields,) = labelled_on(write_photo(orientation), Fingerprints(Path())).values()
    write_labelled(orientation, labelled_on=fields | changes)


@pytest.mark.parametrize("labelled_as", [1, 3, 6])
@pytest.mark.parametrize("how", ["pixels", "tag"])
@every_orientation
def test_points_follow_a_photo_that_is_turned_after_labelling(labelled_as, how, orientation):
    write_described(labelled_as)
    if how == "pixels":
        write_photo(1, values=upright(STORED, orientation))
    else:
        write_photo(orientation)
    assert greys_at_the_pair(load_dataset("d").samples[0]) == [185, 55]


def test_points_follow_a_jpeg_copy_and_its_mask_is_questioned():
    write_described(3)
    Path("d/images/a.png").unlink()
    save(Path("d/images/a.jpg"), upright(STORED, 3) + 10)
    save(Path("d/masks/a.png"), GLASS)
    dataset = load_dataset("d")
    assert dataset.samples[0].points.tolist() == [[[3, 42], [58, 7]]]
    assert "only if you turned those too" in dataset.notes[0]


@pytest.mark.parametrize("other", [STORED[:, :62], STORED.repeat(2, 0).repeat(2, 1), texture()])
def test_another_picture_under_a_labelled_name_is_refused(other):
    write_described(6)
    write_photo(6, values=other)
    with pytest.raises(MdnbError, match="pair 1: the photo was cropped, resized or replaced"):
        load_dataset("d")


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"version": 2}, "newer mdnb"), ({"thumbnail": "00"}, "damaged"), ({"size": 3}, "damaged")],
)
def test_a_description_that_cannot_be_read_is_named(changes, message):
    write_described(1, **changes)
    with pytest.raises(MdnbError, match=message):
        load_dataset("d")


def test_without_a_description_a_point_outside_suggests_the_turn():
    write_labelled(6)
    write_photo(1, values=upright(STORED, 6))
    with pytest.raises(MdnbError, match="turned after it was labelled"):
        load_dataset("d")
