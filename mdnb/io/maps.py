"""Read one array from a `.npy`, `.npz`, PNG or TIFF file, without ever unpickling."""

import math
import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from mdnb.core.arrays import Array, check_pixels
from mdnb.core.errors import MdnbError
from mdnb.io import images

SUFFIXES = (".npy", ".npz", *images.SUFFIXES)
_DAMAGE = (OSError, ValueError, EOFError, SyntaxError, RuntimeError, TypeError)


def _read_npy(file: IO[bytes], path: Path) -> Array:
    header = (
        npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    )
    shape, _, dtype = header(file)
    check_pixels(math.prod(shape), path)
    if dtype.kind not in "iuf":
        raise MdnbError(f"{path} holds {dtype} values, not numbers. Pickled data is never loaded.")
    file.seek(0)
    return np.asarray(npy.read_array(file, allow_pickle=False))


def _read_npz(path: Path) -> Array:
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        if len(names) != 1 and "depth.npy" not in names:
            raise MdnbError(f"{path} holds {names}. Save one array, or name the map `depth`.")
        with archive.open(names[0] if len(names) == 1 else "depth.npy") as file:
            return _read_npy(file, path)


def _read_picture(path: Path) -> Array:
    with images.opened(path) as image:
        if image.mode[0] in "IF" or image.mode == "L":
            return np.asarray(image)
        rgb = np.asarray(image.convert("RGB"))
    if (rgb != rgb[..., :1]).any():
        raise MdnbError(
            f"{path} is a colour picture, and a colour map does not keep the order of depths. "
            "Save the raw values as .npy, 16-bit PNG or TIFF."
        )
    return rgb[..., 0]


def read_values(path: Path) -> Array:
    try:
        if path.suffix.lower() == ".npz":
            return _read_npz(path)
        if path.suffix.lower() == ".npy":
            with path.open("rb") as file:
                return _read_npy(file, path)
    except (*_DAMAGE, zipfile.BadZipFile, zlib.error, tokenize.TokenError) as error:
        raise MdnbError(f"{path} is not a readable NumPy file ({error}).") from error
    return _read_picture(path)
