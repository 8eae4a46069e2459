import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from helpers import PROBE, Function, annotate, pair, save, texture, value, write_dataset
from PIL import Image

import mdnb
from mdnb import MdnbError
from mdnb.io.fingerprints import Fingerprints
from mdnb.io.images import as_shown, opened, read_image
from mdnb.io.maps import read_values
from mdnb.io.masks import read_mask

COLOUR = texture() // 128 * 255  # eight colours, which every mode below holds exactly
GREY = texture()[..., 0]
FORMS = {
    "rgba.png": (Image.fromarray(COLOUR).convert("RGBA"), COLOUR),
    "palette.png": (Image.fromarray(COLOUR).convert("P"), COLOUR),
    "cmyk.tiff": (Image.fromarray(COLOUR).convert("CMYK"), COLOUR),
    "lossless.webp": (Image.fromarray(COLOUR), COLOUR),
    "UPPER.PNG": (Image.fromarray(COLOUR), COLOUR),
    "grey.png": (Image.fromarray(GREY), np.dstack([GREY] * 3)),
    "la.png": (Image.fromarray(GREY).convert("LA"), np.dstack([GREY] * 3)),
    "sixteen.png": (Image.fromarray(GREY.astype(np.uint16) * 257), np.dstack([GREY] * 3)),
    "sixteen.tif": (Image.fromarray(GREY.astype(np.uint16) * 257), np.dstack([GREY] * 3)),
    "clear.png": (Image.new("RGBA", (64, 48), (9, 9, 9, 0)), np.full((48, 64, 3), 255, np.uint8)),
}


@pytest.fixture(params=["python", "command line"])
def probe(request, cli, brightness, tmp_path):
    def by_command(path):
        cli(*PROBE, path, "--model", brightness.spec, "--out", "out", "--resize=native")
        return [np.load(tmp_path / "out" / path.stem / f"{p}.npy") for p in ("rgb", "lvp")]

    if request.param == "python":
        return lambda path: mdnb.probe(path, brightness.spec, resize="native")
    return by_command


@pytest.mark.parametrize("name", FORMS)
def test_every_mode_is_the_rgb_that_it_shows(name, probe, tmp_path):
    image, shown = FORMS[name]
    image.save(tmp_path / name, lossless=True)
    maps = probe(tmp_path / name)
    np.testing.assert_allclose(maps[0], shown.mean(axis=2), atol=1e-4)
    np.testing.assert_array_equal(maps, probe(save(tmp_path / "plain.png", shown)))


def test_floats_equal_their_bytes(brightness):
    first, second = (mdnb.probe(x, brightness.spec) for x in (texture() / 255, texture()))
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("array", [texture() * 1.0, np.full((4, 4), np.nan), np.zeros((3, 8, 8))])
def test_an_array_that_is_no_picture_is_refused(array):
    with pytest.raises(MdnbError, match="The image"):
        read_image(array)


def save_turned(path):
    """Stored with its left half white; a viewer turns that to the top."""
    exif = Image.Exif()
    exif[0x0112] = 6
    pixels = np.zeros((48, 64, 3), np.uint8)
    pixels[:, :32] = 255
    Image.fromarray(pixels).save(path, exif=exif)
    return path


def test_probe_shows_a_rotated_jpeg_upright(probe, tmp_path):
    rgb = probe(save_turned(tmp_path / "turned.jpg"))[0]
    assert rgb.shape == (64, 48)
    assert rgb[:28].min() > 240
    assert rgb[36:].max() < 15


@pytest.mark.parametrize("resize", ["640x480", "native"])
def test_mixed_shapes_score_as_they_do_alone(evaluate, brightness, dataset, resize, monkeypatch):
    rng, annotations = np.random.default_rng(0), {}
    for number, size in enumerate([(64, 48), (48, 64), (37, 53), (1000, 4)]):
        save(dataset / f"images/{number}.png", texture(number, size))
        points = rng.integers(size, size=(25, 2, 2)).tolist()
        annotations[f"images/{number}.png"] = [pair(1, a, b) for a, b in points if a != b]
    annotate(dataset, annotations)
    together, right = evaluate(brightness.spec, dataset, resize=resize), 0
    monkeypatch.setenv("MDNB_HOME", "other")
    for key, records in annotations.items():
        annotate(dataset, {key: records})
        alone = evaluate(brightness.spec, dataset, resize=resize)
        right += value(alone, "sra1", "lvp") * len(records)
    assert value(together, "sra1", "lvp") == pytest.approx(
        right / sum(map(len, annotations.values()))
    )


@pytest.mark.parametrize("size", [(37, 53), (1000, 4)])
def test_probe_takes_odd_sizes(probe, size, tmp_path):
    assert probe(save(tmp_path / "odd.png", texture(0, size)))[1].shape == size[::-1]


def claiming(png, side):
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


DAMAGE = {
    "truncated": lambda png: png[: len(png) // 2],
    "empty": lambda png: b"",
    "just over the limit": lambda png: claiming(png, 9000),
    "far over the limit": lambda png: claiming(png, 100_000),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_image_is_named_and_finished_work_is_kept(evaluate, damage, tmp_path):
    dataset, model = write_dataset(tmp_path / "d", 5), Function(tmp_path / "m.py")
    evaluate(model.spec, dataset)
    write_dataset(dataset, 6)
    file = dataset / "images/5.png"
    whole = file.read_bytes()
    file.write_bytes(DAMAGE[damage](whole))
    with pytest.raises(MdnbError, match=r"5\.png.*(limit|truncated)"):
        evaluate(model.spec, dataset)
    file.write_bytes(whole)
    evaluate(model.spec, dataset)
    assert model.passes == 12


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("name", "options"), [("a.png", {}), ("a.tif", {}), ("a.tif", {"compression": "tiff_lzw"})]
)
def test_every_orientation_has_one_stored_and_one_upright_frame(orientation, name, options):
    exif, file = Image.Exif(), Path(name)
    exif[0x0112] = orientation
    Image.fromarray(GREY).save(file, exif=exif, **options)
    upright = [GREY, GREY[:, ::-1], GREY[::-1, ::-1], GREY[::-1]]
    upright += [GREY.T, GREY.T[:, ::-1], GREY.T[::-1, ::-1], GREY.T[::-1]]
    np.testing.assert_array_equal(read_image(file)[..., 0], upright[orientation - 1])
    with file.open("rb") as stream, Image.open(stream) as image:
        np.testing.assert_array_equal(read_image(image), read_image(file))
    with opened(file) as image:
        np.testing.assert_array_equal(read_image(as_shown(image, name)), read_image(file))
    np.testing.assert_array_equal(read_values(file), GREY)
    np.testing.assert_array_equal(read_mask(file), GREY > 127)
    fingerprints = Fingerprints(Path())
    assert fingerprints.size(file) == upright[orientation - 1].shape[::-1]
    assert (fingerprints.digest(file) != fingerprints.checksum(file)) == (orientation > 1)
