"""Photos that EXIF turns. Pillow's `exif_transpose` says what is upright."""

from pathlib import Path

import numpy as np
import pytest
from helpers import annotate, pair, save, value
from PIL import Image, ImageOps

import mdnb
from mdnb import MdnbError
from mdnb.datasets import load_dataset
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
