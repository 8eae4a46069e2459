"""The files that LayeredDepth's server scores."""

import contextlib
import os
from pathlib import Path

import numpy as np
from PIL.PngImagePlugin import PngInfo

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError
from mdnb.datasets.tuples import LAYERS
from mdnb.engine.tuples import surfaces
from mdnb.io.files import write_atomically
from mdnb.io.images import encode, opened

_RELATIVE_MILLIMETRES = (100, 65_000)
_FARTHEST = 65_535
_MARK = "mdnb data submit"  # in each file, so that the folder holds nothing but the submission


def _millimetres(depths: Array, metres: bool) -> Array:
    finite = depths[np.isfinite(depths)]
    if metres:
        depths = depths * 1000
    elif finite.size:
        # One line for all layers, since tuples compare across them.
        nearest, farthest = _RELATIVE_MILLIMETRES
        depths = nearest + (depths - finite.min()) / (np.ptp(finite) or 1) * (farthest - nearest)
    return np.asarray(np.nan_to_num(depths.clip(0, _FARTHEST)).round(), np.uint16)


def files_of(folder: Path, name: str) -> list[Path]:
    return [folder / f"{name}_{layer}.png" for layer in LAYERS]


def is_foreign(path: Path) -> bool:
    """Whether something is there that `write_submission` did not write."""
    with contextlib.suppress(MdnbError, OSError), opened(path) as picture:
        return picture.info.get("Software") != _MARK
    return os.path.lexists(path)


def write_submission(folder: Path, name: str, layers: Array, *, metres: bool) -> list[Path]:
    """Writes `NAME_1.png` to `NAME_7.png`: 16-bit millimetres, with 0 where there is no surface.

    `layers` is (L, H, W) at the image's size; larger is farther, and NaN is nothing.
    """
    count, height, width = np.shape(layers)
    depths = surfaces(np.reshape(layers, (count, -1)), metres=metres)
    paths, mark = files_of(folder, name), PngInfo()
    mark.add_text("Software", _MARK)
    for path, values in zip(paths, _millimetres(depths, metres), strict=True):
        png = encode(values.reshape(height, width), "PNG", compress_level=3, pnginfo=mark)
        write_atomically(path, png)
    return paths
