"""Read one array of depths from any file that people save them in, without ever unpickling."""

import math
import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np
from numpy.lib import format as npy

from mdnb.core.arrays import Array, check_pixels
from mdnb.core.errors import MdnbError, require, some
from mdnb.io import images

_DAMAGE = (OSError, ValueError, EOFError, SyntaxError, RuntimeError, TypeError, LookupError)
_DECODERS_ERRORS = (zipfile.BadZipFile, zlib.error, tokenize.TokenError, cv2.error)


def _one_channel(values: Array, path: Path) -> Array:
    """Of a (height, width, channels) picture: grey, or values in red alone. Alpha is ignored."""
    red, others = values[..., 0], values[..., 1:3] if values.shape[2] > 2 else values[..., :1]
    grey = np.array_equal(np.broadcast_to(red[..., None], others.shape), others, equal_nan=True)
    # Game engines write depth into red. In 8 bits, that is the dark end of a colour map.
    if not grey and (values.itemsize == 1 or others.any()):
        raise MdnbError(
            f"{path} is a colour picture, and a colour map does not keep the order of depths. "
            "Save the raw values as .npy, 16-bit PNG or TIFF."
        )
    return red


def _read_array(file: IO[bytes], path: Path) -> Array:
    header = (
        npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    )
    shape, _, dtype = header(file)
    check_pixels(math.prod(shape), path)
    if dtype.kind not in "iuf":
        raise MdnbError(f"{path} holds {dtype} values, not numbers. Pickled data is never loaded.")
    file.seek(0)
    return np.asarray(npy.read_array(file, allow_pickle=False))


def _read_npy(path: Path) -> Array:
    with path.open("rb") as file:
        return _read_array(file, path)


def _read_npz(path: Path) -> Array:
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        if len(names) != 1 and "depth.npy" not in names:
            raise MdnbError(f"{path} holds {names}. Save one array, or name the map `depth`.")
        with archive.open(names[0] if len(names) == 1 else "depth.npy") as file:
            return _read_array(file, path)


def _through_opencv(path: Path) -> Array:
    values = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None:
        raise ValueError("it is truncated, or of another format")
    return values if values.ndim == 2 else _one_channel(values[..., 2::-1], path)


def _read_pfm(path: Path) -> Array:
    with path.open("rb") as file:
        _, width, height = file.read(64).split()[:3]
    check_pixels(int(width) * int(height), path)
    return _through_opencv(path)


def _depth_channels(names: list[str], path: Path) -> list[str]:
    """An EXR's depth pass, as renderers name it; else its only channel, or its colours."""
    passes = [
        name
        for name in names
        # A Z beside an X is part of a normal or of a position.
        if (name.rpartition(".")[2] == "Z" and f"{name[:-1]}X" not in names)
        or name.lower() in ("depth", "depth.v")
    ]
    found = passes or [name for name in names if name != "A"]
    if len(found) == 1:
        return found
    if sorted(found) == ["B", "G", "R"]:
        return ["R", "G", "B"]
    raise MdnbError(f"{path} has the channels {some(names)}. Save depth alone, or call it Z.")


def _read_exr(path: Path) -> Array:
    exr = require("OpenEXR", "exr")
    with exr.File(str(path), header_only=True) as file:
        (low, high), shown = file.header()["dataWindow"], file.header()["displayWindow"]
        check_pixels(math.prod((high - low + 1).tolist()), path)
        if (low > shown[0]).any() or (high < shown[1]).any():
            raise MdnbError(f"{path} holds only a region of its frame. Save the whole frame.")
        (left, top), (right, bottom) = shown[0] - low, shown[1] - low + 1
    with exr.File(str(path), separate_channels=True) as file:
        channels = file.channels()
        planes = [channels[name].pixels for name in _depth_channels(sorted(channels), path)]
    return _one_channel(np.dstack(planes)[top:bottom, left:right], path)


def _read_picture(path: Path) -> Array:
    with images.opened(path) as image:
        if image.mode[0] in "IF" or image.mode == "L":
            return np.asarray(image)
        if image.format == "PNG" and image.mode in ("RGB", "RGBA"):
            return _through_opencv(path)  # Pillow would cut 16 bits to 8
        return _one_channel(np.asarray(image.convert("RGB")), path)


def _read_tiff(path: Path) -> Array:
    import tifffile

    with tifffile.TiffFile(path) as file:
        stack: Any = file.series[0]
        page = stack.keyframe
        # Pillow decodes these by itself, whatever their compression.
        plain = stack.dtype.name in ("uint16", "int16", "int32", "float32")
        plain &= stack.ndim == 2 and file.byteorder == "<"
        if stack.shape == page.shape and (stack.dtype.itemsize == 1 or plain):
            return _read_picture(path)
        check_pixels(stack.size // page.samplesperpixel, path)
        if page.compression != tifffile.COMPRESSION.NONE:
            require("imagecodecs", "formats")
        values = stack.asarray()
    if "S" in stack.axes and page.photometric == tifffile.PHOTOMETRIC.RGB:
        return _one_channel(np.moveaxis(values, stack.axes.index("S"), -1), path)
    return np.asarray(values)


_READERS = {
    ".npy": ("NumPy", _read_npy),
    ".npz": ("NumPy", _read_npz),
    ".pfm": ("PFM", _read_pfm),
    ".exr": ("EXR", _read_exr),
    ".tif": ("TIFF", _read_tiff),
    ".tiff": ("TIFF", _read_tiff),
}
SUFFIXES = tuple(dict.fromkeys([*_READERS, *images.SUFFIXES]))


def read_values(path: Path) -> Array:
    """The numbers as they were saved, with all their bits, in the frame of the stored pixels."""
    kind, read = _READERS.get(path.suffix.lower(), ("image", _read_picture))
    try:
        return read(path)
    except (*_DAMAGE, *_DECODERS_ERRORS) as error:
        reason = str(error).strip().partition("\n")[0]
        raise MdnbError(f"{path} is not a readable {kind} file ({reason}).") from error
