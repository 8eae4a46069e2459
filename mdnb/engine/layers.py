"""What is kept of a model's own layers and glass mask, beside the readouts of its first layer."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mdnb.core.arrays import Array, resized_mask
from mdnb.core.depthmap import DepthMap, nearness
from mdnb.core.layered import LayeredMap
from mdnb.datasets.sample import Sample
from mdnb.engine.tuples import count_right

COUNT = "layer count"  # only the passes of a model with layers or a mask have this fact
RISE = "layers rise"
_SIDE = 64


def stacked_depths(
    layers: Sequence[DepthMap], glass: Array | None, size: tuple[int, int], points: Array | None
) -> tuple[Array, bool]:
    """Each layer's depths at [x, y] points or at every pixel, and whether they are metres.

    Larger is farther. Outside the `glass`, the layers after the first are NaN.
    """
    # Plain copies, since some maps have an `at` that is only meant for pairs.
    layers = [DepthMap(layer.values, layer.kind) for layer in layers]
    if len({layer.kind for layer in layers}) > 1:
        layers = [DepthMap(layer.disparity(), "disparity") for layer in layers]
    values = [m.resized(size).values if points is None else m.at(points, size) for m in layers]
    depths = -nearness(np.stack(values), layers[0].kind)
    if glass is not None:
        glass = resized_mask(glass, size)
        depths[1:, ~(glass if points is None else glass[points[:, 1], points[:, 0]])] = np.nan
    return depths, layers[0].kind == "metres"


def tuple_counts(sample: Sample, output: DepthMap) -> dict[str, list[int]]:
    assert sample.tuples
    own = LayeredMap.of(output)
    depths, metres = stacked_depths(own.layers, own.glass, sample.size, sample.tuple_points)
    return count_right(sample.tuples, depths, metres=metres)


def facts(output: Any) -> dict[str, Any]:
    if not isinstance(output, LayeredMap):
        return {}
    first, last = (output.layers[end].resized((_SIDE, _SIDE)).values for end in (0, -1))
    # How often the last layer has the larger value. It needs no direction, which may be corrected.
    rising = [int((last > first).sum()), int((last < first).sum())]
    return {COUNT: len(output.layers), RISE: rising}
