"""Photos and depth in the formats that phones, renderers and other tools write."""

import sys
from pathlib import Path

import cv2
import numpy as np
import OpenEXR
import pillow_heif
import pytest
import tifffile
from helpers import RAMP, save, texture
from PIL import Image

from mdnb import MdnbError
from mdnb.datasets import load_dataset
from mdnb.io.images import read_image
from mdnb.io.maps import read_values
from mdnb.io.masks import read_mask

DEPTH = 1 + RAMP / 64 + np.arange(48)[:, None] / 8  # exact in 16 bits, and unlike its own flips
LEVELS = (DEPTH * 64 + 1000).astype(np.uint16)  # neighbours differ in their low byte only
FINE = 1 + DEPTH * 1e-12


def pfm(values, order):
    header = f"{'PF' if values.ndim == 3 else 'Pf'}\n64 48\n{-1.0 if order == '<' else 1.0}\n"
    return lambda path: path.write_bytes(
        header.encode() + values[::-1].astype(f"{order}f4").tobytes()
    )


def exr(dtype=np.float32, header=None, **channels):
    planes = {name.replace("_", "."): values.astype(dtype) for name, values in channels.items()}
    return lambda path: OpenEXR.File(dict(header or {}), dict(planes)).write(str(path))


def tiff(values, **options):
    return lambda path: tifffile.imwrite(path, values, **options)


def opencv(values):
    return lambda path: cv2.imwrite(str(path), values)


def window(left, top, right, bottom):
    return np.array([left, top], np.int32), np.array([right, bottom], np.int32)


MAPS = {
    "little.pfm": (pfm(DEPTH, "<"), DEPTH),
    "big.PFM": (pfm(DEPTH, ">"), DEPTH),
    "colour.pfm": (pfm(np.dstack([DEPTH] * 3), "<"), DEPTH),
    "grey.exr": (exr(Y=DEPTH), DEPTH),
    "half.exr": (exr(np.float16, R=DEPTH, G=DEPTH, B=DEPTH, A=RAMP), DEPTH),
    "red.exr": (exr(R=DEPTH, G=0 * RAMP, B=0 * RAMP), DEPTH),
    "render.exr": (exr(R=RAMP, G=-RAMP, B=RAMP, Z=DEPTH), DEPTH),
    "passes.exr": (exr(V_Normal_X=RAMP, V_Normal_Y=RAMP, V_Normal_Z=RAMP, V_Depth_Z=DEPTH), DEPTH),
    "overscan.exr": (
        exr(header={"displayWindow": window(2, 1, 61, 46)}, Z=DEPTH),
        DEPTH[1:47, 2:62],
    ),
    "half.tif": (tiff(DEPTH.astype(np.float16)), DEPTH),
    "double.tiff": (tiff(FINE), FINE),
    "packed.tif": (tiff(FINE, compression="lzw", predictor=True), FINE),
    "big.tif": (tiff(DEPTH.astype(np.float32), byteorder=">", compression="zlib"), DEPTH),
    "wide.tif": (tiff(LEVELS + np.uint32(2**31 - 1200)), LEVELS + np.uint32(2**31 - 1200)),
    "planes.tif": (tiff(np.stack([LEVELS] * 3), photometric="rgb", planarconfig=2), LEVELS),
    "pages.tif": (tiff(np.stack([LEVELS, 2 * LEVELS])), np.stack([LEVELS, 2 * LEVELS])),
    "48-bit.tif": (opencv(np.dstack([LEVELS] * 3)), LEVELS),
    "48-bit.png": (opencv(np.dstack([LEVELS] * 3)), LEVELS),
    "64-bit.png": (opencv(np.dstack([LEVELS] * 3 + [0 * LEVELS + 65535])), LEVELS),
    "red.png": (opencv(np.dstack([0 * LEVELS, 0 * LEVELS, LEVELS])), LEVELS),
}


@pytest.mark.parametrize("name", MAPS)
def test_a_map_keeps_every_bit_or_is_refused_when_cut_short(name):
    (write, expected), path = MAPS[name], Path(f"é {name}")
    write(path)
    np.testing.assert_array_equal(read_values(path), expected)
    content = path.read_bytes()
    for length in (0, 30, len(content) // 2):
        path.write_bytes(content[:length])
        with pytest.raises(MdnbError, match=name):
            read_values(path)


COLOURS = np.dstack([LEVELS, LEVELS, LEVELS + 1])
AMBIGUOUS = {
    "a.png": (opencv(COLOURS), "colour picture"),
    "a.tif": (opencv(COLOURS), "colour picture"),
    "a.pfm": (pfm(COLOURS, "<"), "colour picture"),
    "a.exr": (exr(R=DEPTH, G=RAMP, B=RAMP), "colour picture"),
    "points.exr": (exr(X=RAMP, Y=RAMP, Z=DEPTH), "has the channels X, Y, Z"),
    "border.exr": (exr(header={"displayWindow": window(0, 0, 99, 99)}, Z=DEPTH), "only a region"),
    "huge.pfm": (lambda path: path.write_bytes(b"Pf\n9000 9000\n-1.0\n"), "the limit is"),
}


@pytest.mark.parametrize("name", AMBIGUOUS)
def test_an_ambiguous_map_is_refused_with_the_cause(name):
    write, message = AMBIGUOUS[name]
    write(Path(name))
    with pytest.raises(MdnbError, match=message):
        read_values(Path(name))


def phone_photo(path, kind, orientation=1):
    """Stored with its left half red; under orientation 6, a viewer turns that to the top."""
    pixels = np.zeros((48, 64, 3), np.uint8)
    pixels[:, :32, 0] = 220
    image = Image.fromarray(pixels)
    image.getexif()[0x0112] = orientation
    image.info["exif"] = image.getexif().tobytes()
    path.parent.mkdir(parents=True, exist_ok=True)
    if kind == "AVIF":
        image.save(path, kind, quality=95, exif=image.info["exif"])
    else:
        pillow_heif.encode(
            "RGB", image.size, image.tobytes(), path, exif=image.info["exif"], quality=95
        )
    return pixels


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize(
    ("name", "kind"), [("a.avif", "AVIF"), ("a.HEIC", "HEIC"), ("a.jpg", "HEIC")]
)
def test_a_phones_photo_is_shown_upright(name, kind, orientation):
    stored = phone_photo(Path(name), kind, orientation)
    expected, found = (
        np.rot90(stored, -1) if orientation == 6 else stored,
        read_image(name),
    )
    assert np.abs(found - expected.astype(int)).mean() < 3
    content = Path(name).read_bytes()
    Path(name).write_bytes(content[: content.index(b"mdat") + 40])
    with pytest.raises(MdnbError, match="truncated"):
        read_image(name)


@pytest.mark.parametrize(
    ("name", "module"), [("a.heic", "pillow_heif"), ("packed.tif", "imagecodecs")]
)
def test_a_rare_format_names_its_extra(name, module, monkeypatch):
    phone_photo(Path("a.heic"), "HEIC")
    MAPS["packed.tif"][0]("packed.tif")
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MdnbError, match="'formats' extra"):
        read_values(Path(name))


def test_a_folder_counts_what_it_passes_over():
    phone_photo(Path("d/images/a.heic"), "HEIC")
    phone_photo(Path("d/images/b.avif"), "AVIF")
    save(Path("d/images/c.gif"), texture())
    dataset = load_dataset("d")
    assert {sample.name for sample in dataset.samples} == {"a", "b"}
    assert dataset.notes == ["1 files are not images, and are passed over: images/c.gif."]


@pytest.mark.parametrize("white", [0, 1, 255, 65535])
@pytest.mark.parametrize("name", ["mask.png", "mask.tif"])
def test_a_48_bit_mask_is_never_read_as_empty(name, white):
    glass = (RAMP < 20) & bool(white)
    cv2.imwrite(name, np.dstack([glass * white] * 3).astype(np.uint16))
    np.testing.assert_array_equal(read_mask(Path(name)), glass)
