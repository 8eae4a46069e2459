"""What a model, or a method, makes of one image."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap


@dataclass(frozen=True, eq=False)
class Prediction:
    """One map or several, and perhaps where the glass is.

    Attributes:
        layers: From the nearest to the farthest.
        glass: A boolean mask of any size.
        exact: Readouts by name, taken at full size before only small copies were left.
        one_scale: Whether the values of one layer can be compared with those of another.
        rgb_layer: The layer that the model's map of the plain image became.
        outcome: For a method that decides this for each picture, where its layers came from.
    """

    layers: tuple[DepthMap, ...]
    glass: Array | None = None
    exact: Mapping[str, Any] = field(default_factory=dict)
    one_scale: bool = True
    rgb_layer: int = 2
    outcome: str = ""

    @property
    def is_one_map(self) -> bool:
        return len(self.layers) == 1 and self.glass is None
