"""The files that LayeredDepth's server scores."""

from pathlib import Path

import numpy as np

from mdnb.core.arrays import Array
from mdnb.datasets.tuples import LAYERS
from mdnb.io.files import write_atomically
from mdnb.io.images import encode
from mdnb.scores.tuples import surfaces

_RELATIVE_MILLIMETRES = (100, 65_000)
_FARTHEST = 65_535


def _millimetres(depths: Array, metres: bool) -> Array:
    finite = depths[np.isfinite(depths)]
    if metres:
        depths = depths * 1000
    elif finite.size:
        # One line for all layers, since tuples compare across them.
        nearest, farthest = _RELATIVE_MILLIMETRES
        depths = nearest + (depths - finite.min()) / (np.ptp(finite) or 1) * (farthest - nearest)
    return np.asarray(np.nan_to_num(depths.clip(0, _FARTHEST)).round(), np.uint16)


def write_submission(folder: Path, name: str, layers: Array, *, metres: bool) -> list[Path]:
    """Writes `NAME_1.png` to `NAME_7.png`: 16-bit millimetres, with 0 where there is no surface.

    `layers` is (L, H, W) at the image's size; larger is farther, and NaN is nothing.
    """
    count, height, width = np.shape(layers)
    depths = surfaces(np.reshape(layers, (count, -1)), metres=metres)
    paths = [folder / f"{name}_{layer}.png" for layer in LAYERS]
    for path, values in zip(paths, _millimetres(depths, metres), strict=True):
        write_atomically(path, encode(values.reshape(height, width), "PNG", compress_level=3))
    return paths
