"""The one place where a file becomes a glass mask."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError, some, warn
from mdnb.io.images import opened
from mdnb.io.maps import read_values

_FEW_LEVELS = 8  # more are shades of a soft mask, and not classes
_FEW_COLOURS = 32  # more are a photograph
_TINT = 24  # compression parts the channels of a grey pixel by no more
_OTHER_COLOUR = 64


def _several_classes(path: Path, found: str) -> MdnbError:
    return MdnbError(
        f"Mask {path} has several classes ({found}), and which is glass cannot be told. "
        "Save glass as white, and all else as black."
    )


def _is_grey(rgb: Array) -> bool:
    red, green, blue = (rgb[..., channel].astype(np.int16) for channel in range(3))
    return bool(max(np.abs(red - green).max(), np.abs(blue - green).max()) <= _TINT)


def _fills_an_area(pixels: Array) -> bool:
    """A class does. The shades along a smoothed or compressed edge do not."""
    return bool(cv2.erode(pixels.astype(np.uint8), np.ones((3, 3)), borderValue=0).any())


def _from_grey(grey: Array, path: Path) -> Array:
    """Each side of the cut may hold one class. Many levels are a soft mask, and no classes."""
    levels = np.flatnonzero(Image.fromarray(grey).histogram()).tolist()  # np.unique would sort
    lit = [level for level in levels if level]
    is_dim = bool(lit) and lit[-1] <= 127
    if is_dim and (lit == [1] or levels == [0, lit[0]]):
        return grey > 0
    if 1 < len(lit) <= _FEW_LEVELS:
        classes = {level for level in levels if _fills_an_area(grey == level)}
        dark = {level for level in classes if level <= 127}
        # 1 is never a ground: beside it, 255 often means "ignore".
        if is_dim or 1 in classes or len(dark) > 1 or len(classes - dark) > 1:
            raise _several_classes(path, f"values {some(levels)}")
    if is_dim:
        warn(f"Mask {path} has no value above 127, so it is read as having no glass.")
    return grey > 127


def _from_colour(rgb: Array, path: Path) -> Array:
    """One colour on black: only along an edge may a pixel be neither."""
    strength = rgb.max(axis=2)
    if _is_grey(rgb):
        return _from_grey(strength, path)
    colour = np.median(rgb[strength > strength.max() / 2], axis=0).astype(np.int16)
    distance = np.abs(rgb - colour).max(axis=2)
    neither = np.minimum(strength, distance) > min(_OTHER_COLOUR, colour.max() / 3)
    if _fills_an_area(neither):
        raise _several_classes(path, f"colours {colour.tolist()} and {rgb[neither][0].tolist()}")
    return np.asarray(distance < strength)


def _eight_bits(values: Array, path: Path) -> Array:
    if not (values.min() >= 0 and values.max() <= 65535):
        raise MdnbError(f"Mask {path} holds values outside 0..65535. Save glass as white on black.")
    if values.dtype.kind == "f" and values.max() <= 1:
        values = values * 255
    elif values.max() > 255:
        values = values / 257
    return np.asarray(np.rint(values), np.uint8)


def _from_picture(image: Image.Image, path: Path) -> Array:
    if image.mode[0] in "IF":
        return _from_grey(_eight_bits(np.asarray(image), path), path)
    if image.mode in ("1", "L") and not image.has_transparency_data:
        return _from_grey(np.asarray(image.convert("L")), path)
    if image.mode == "RGB" and image.format in ("PNG", "TIFF") and not image.getbbox():
        # Of 16-bit colour, Pillow keeps the high bytes, and 1 or 255 lies in the low ones.
        return _from_grey(_eight_bits(read_values(path), path), path)
    rgba = np.asarray(image.convert("RGBA"))
    rgb, painted = rgba[..., :3], rgba[..., 3] > rgba[..., 3].max() / 2
    if not painted.any():
        return np.asarray(painted)
    if not painted.all():
        colours = np.unique(rgb[painted].astype(np.uint32) @ [65536, 256, 1])
        cut_out = len(colours) > _FEW_COLOURS and not _is_grey(rgb[painted])
        if len(colours) == 1 or cut_out:
            return np.asarray(painted)
        rgb = rgb * painted[..., None]
    return _from_colour(rgb, path)


def read_mask(path: Path) -> Array:
    """True where there is glass, in the file's stored pixels. `Sample` fits it to a photo."""
    with opened(path) as file:
        return _from_picture(file, path)
