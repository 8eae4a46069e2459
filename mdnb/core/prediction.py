"""What a method makes of one image."""

from dataclasses import dataclass

from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap


@dataclass(frozen=True, eq=False)
class Prediction:
    """`layers` run from the nearest to the farthest. `glass` is a boolean mask of any size."""

    layers: tuple[DepthMap, ...]
    glass: Array | None = None


@dataclass(frozen=True, eq=False)
class Layers:
    """Two disparity maps of one size and on one scale, and where they differ."""

    glass: DepthMap
    background: DepthMap
    ambiguity: Array  # how far apart the layers are; 0 where they agree
    ambiguous: Array
    rgb_layer: int
