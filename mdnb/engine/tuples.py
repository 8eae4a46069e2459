"""Which of LayeredDepth's tuples some depths get right, by the rules of SeeGroup's scorer."""

import numpy as np
import pandas as pd

from mdnb.core.arrays import Array
from mdnb.datasets.tuples import LAYERS, Tuples

SIZES = {2: "pairs", 3: "triplets", 4: "quadruplets"}
_APART_METRES = 0.02


def surfaces(depths: Array, *, metres: bool) -> Array:
    """Of (L, N) depths, the four nearest distinct ones at each point; NaN after the last.

    In metres, a depth of 2 cm or less is nothing, and one within 2 cm of the surface before it is
    that surface. Relative depths have no such scale, so only equal ones merge.
    """
    depths = np.asarray(depths)
    depths = depths.astype(np.promote_types(depths.dtype, np.float32))
    gap = 0.0
    if metres:
        gap = _APART_METRES
        depths[depths <= gap] = np.nan
    found = np.full((len(LAYERS), depths.shape[1]), np.nan, depths.dtype)
    counts = np.zeros(depths.shape[1], np.int8)
    last = np.full(depths.shape[1], -np.inf, depths.dtype)
    for depth in np.sort(depths, axis=0):
        with np.errstate(invalid="ignore"):  # sky behind sky
            new = (depth - last > gap) & (counts < len(LAYERS))
        found[counts[new], new] = last[new] = depth[new]
        counts += new
    return found


def score_tuples(tuples: Tuples, depths: Array, *, metres: bool) -> pd.DataFrame:
    """A row a tuple, from (L, N) depths at `tuples.points`: larger is farther, NaN is nothing.

    The columns are `protocol` (first or all), `size`, `layer` (1, 3, 5, 7 or mixed, as text),
    `real` and `right`. A real tuple is right if its depths exist and strictly increase, and a fake
    one if none of them exists.
    """
    if np.shape(depths)[1:] != (len(tuples.points),):
        raise ValueError(f"expected (layers, {len(tuples.points)}) depths, not {np.shape(depths)}")
    unused = tuples.members < 0
    values = surfaces(depths, metres=metres)[(tuples.layers - 1) // 2, tuples.members]
    exists = ~np.isnan(values)
    rising = ((values[:, 1:] > values[:, :-1]) | unused[:, 1:]).all(axis=1) & exists[:, 0]
    absent = (~exists | unused).all(axis=1)
    one_layer = ((tuples.layers == tuples.layers[:, :1]) | unused).all(axis=1)
    return pd.DataFrame(
        {
            "protocol": np.where(tuples.first, "first", "all"),
            "size": tuples.sizes.astype(int),
            "layer": np.where(one_layer, tuples.layers[:, 0].astype(str), "mixed"),
            "real": tuples.real,
            "right": np.where(tuples.real, rising, absent),
        }
    )


def count_right(tuples: Tuples, depths: Array, *, metres: bool) -> dict[str, list[int]]:
    """How many are right and how many there are, under names such as `first pairs`."""
    groups = score_tuples(tuples, depths, metres=metres).groupby(["protocol", "size"])["right"]
    return {
        f"{protocol} {SIZES[size]}": [int(right), int(count)]
        for protocol, size, right, count in groups.agg(["sum", "count"]).reset_index().to_numpy()
    }
