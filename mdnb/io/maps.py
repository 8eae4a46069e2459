"""Read one array of depths from any file that people save them in, without ever unpickling."""

import math
import threading
import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.lib.format import open_memmap
from numpy.lib.npyio import NpzFile

from mdnb.core.arrays import Array, check_pixels
from mdnb.core.errors import MdnbError, require, some
from mdnb.io import images

_DAMAGE = (OSError, ValueError, EOFError, SyntaxError, RuntimeError, TypeError, LookupError)
_DECODERS_ERRORS = (zipfile.BadZipFile, zlib.error, tokenize.TokenError, cv2.error, MemoryError)
# NumPy parses a header with `ast`, which on Python 3.11.7 can fail if two threads do so at once.
_PARSING = threading.Lock()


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


def _numbers(values: Array, path: Path) -> Array:
    check_pixels(values.size, path)
    if values.dtype.kind not in "biuf":
        raise MdnbError(f"{path} holds {values.dtype} values, not numbers.")
    return np.array(values)


def _read_npy(path: Path) -> Array:
    with _PARSING:
        mapped = open_memmap(path, "r")  # so that its size is checked before it is read
    return _numbers(mapped, path)


def _read_npz(path: Path) -> dict[str, Array]:
    """Its `layers` with any `glass`; or else its `depth`, or its only array."""
    with _PARSING, path.open("rb") as file, NpzFile(file, allow_pickle=False) as arrays:
        assert arrays.zip
        if "layers" in arrays:
            members = {name: name for name in ("layers", "glass") if name in arrays}
        elif "depth" in arrays or len(arrays) == 1:
            members = {"depth": "depth" if "depth" in arrays else arrays.files[0]}
        else:
            raise MdnbError(
                f"{path} holds {arrays.files}. Save one array, or name the map `depth`."
            )
        for member in members.values():  # a value has at most 8 bytes
            check_pixels(arrays.zip.getinfo(f"{member}.npy").file_size // 8, path)
        return {name: _numbers(arrays[member], path) for name, member in members.items()}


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
    ".npy": _read_npy,
    ".pfm": _read_pfm,
    ".exr": _read_exr,
    ".tif": _read_tiff,
    ".tiff": _read_tiff,
}
SUFFIXES = tuple(dict.fromkeys([".npz", *_READERS, *images.SUFFIXES]))


def read_arrays(path: Path) -> dict[str, Array]:
    """The file's `depth`, or else its `layers` and after them any `glass`."""
    suffix = path.suffix.lower()
    try:
        if suffix == ".npz":
            return _read_npz(path)
        return {"depth": _READERS.get(suffix, _read_picture)(path)}
    except (*_DAMAGE, *_DECODERS_ERRORS) as error:
        reason = str(error).strip().partition("\n")[0]
        raise MdnbError(
            f"{path} is not a readable {suffix[1:].upper()} file ({reason})."
        ) from error


def read_values(path: Path) -> Array:
    """The numbers as they were saved, with all their bits, in the frame of the stored pixels."""
    return next(iter(read_arrays(path).values()))
