"""Which of LayeredDepth's tuples some depths get right, by the rules of SeeGroup's scorer."""

import numpy as np
import pandas as pd

from mdnb.core.arrays import Array, resized_mask
from mdnb.core.depthmap import DepthMap, Prediction, nearness
from mdnb.datasets.sample import Sample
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


def layered_depths(
    prediction: Prediction, size: tuple[int, int], points: Array | None = None
) -> tuple[Array, bool]:
    """Each layer's depths at [x, y] points or at every pixel, and whether they are metres.

    Larger is farther. Outside the glass, the layers after the first are NaN. Maps of unrelated
    scales cannot be stacked, so only the first of those counts.
    """
    # Plain copies, since some maps have an `at` that is only meant for pairs.
    layers = [DepthMap(layer.values, layer.kind) for layer in prediction.layers]
    layers = layers if prediction.one_scale else layers[:1]
    if len({layer.kind for layer in layers}) > 1:
        layers = [DepthMap(layer.disparity(), "disparity") for layer in layers]
    values = [m.resized(size).values if points is None else m.at(points, size) for m in layers]
    depths = -nearness(np.stack(values), layers[0].kind)
    if prediction.glass is not None:
        glass = resized_mask(prediction.glass, size)
        depths[1:, ~(glass if points is None else glass[points[:, 1], points[:, 0]])] = np.nan
    return depths, layers[0].kind == "metres"


def count_right(sample: Sample, prediction: Prediction) -> dict[str, list[int]]:
    """How many tuples are right and how many there are, under names such as `first pairs`."""
    assert sample.tuples
    depths, metres = layered_depths(prediction, sample.size, sample.tuples.points)
    rows = score_tuples(sample.tuples, depths, metres=metres)
    counts = rows.groupby(["protocol", "size"])["right"].agg(["sum", "count"]).reset_index()
    return {
        f"{protocol} {SIZES[size]}": [int(right), int(count)]
        for protocol, size, right, count in counts.to_numpy()
    }
