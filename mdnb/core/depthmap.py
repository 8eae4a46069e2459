"""Maps, and what their values mean. Direction is resolved here and nowhere else."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import cv2
import numpy as np

from mdnb.core.arrays import Array

Kind = Literal["disparity", "depth", "metres"]


def nearness(values: Array, kind: Kind) -> Array:
    """Values that grow towards the camera. Infinity is sky, whatever its sign or the kind."""
    return np.where(np.isinf(values), -np.inf, values if kind == "disparity" else -values)


class DepthMap:
    """A model's raw `values`. Their `kind` is relative `disparity` or `depth`, or `metres`."""

    def __init__(self, values: Array, kind: Kind) -> None:
        self.values, self.kind = values, kind

    @property
    def size(self) -> tuple[int, int]:
        return self.values.shape[1], self.values.shape[0]

    @property
    def larger(self) -> str:
        return "nearer" if self.kind == "disparity" else "farther"

    @property
    def holes(self) -> Array:
        """Where a metric map has no prediction, which it marks with 0 or less."""
        return self.values <= 0 if self.kind == "metres" else np.zeros(self.values.shape, bool)

    def disparity(self) -> Array:
        """Finite values that grow towards the camera; but for relative depth, planes are linear."""
        if self.kind == "metres":
            return np.where(self.holes, 0, 1 / np.maximum(self.values, 1e-3))
        if np.isfinite(self.values).all():
            return self.values if self.kind == "disparity" else -self.values
        near = nearness(self.values, self.kind)
        finite = np.isfinite(near)
        return np.where(finite, near, near[finite].min() if finite.any() else 0)

    def changed_to(self, disparity: Array) -> "DepthMap":
        """That disparity in this map's units. Where it is this map's own, so are the values."""
        own, values = self.disparity(), self.values.copy()
        nearer, farther = disparity > own, disparity < own
        if self.kind == "metres":
            new = np.divide(1, disparity, out=np.full(own.shape, np.inf), where=disparity > 0)
        else:
            new = disparity if self.kind == "disparity" else -disparity
        if self.kind == "disparity":
            values[nearer | farther] = new[nearer | farther]
        else:  # rounding must not move a point the other way
            values[nearer] = np.minimum(new, values)[nearer]
            values[farther] = np.maximum(new, values)[farther]
        return DepthMap(values, self.kind)

    def tamed(self) -> "DepthMap":
        """With stray pixels clipped that lie far outside the range of all the others."""
        probe = self.values.ravel()[:: self.values.size // 10_000 + 1]
        probe = probe[np.isfinite(probe) & ~DepthMap(probe, self.kind).holes]
        if not probe.size:
            return self
        low, high = map(float, np.percentile(probe, [0.1, 99.9]))
        if low == high:
            return self
        clipped = self.values.clip(low - 2 * (high - low), high + 2 * (high - low))
        clipped[self.holes] = 0
        return DepthMap(np.where(np.isinf(self.values), np.inf, clipped), self.kind)

    def resized(self, size: tuple[int, int], average: bool = False) -> "DepthMap":
        """Bilinear, or area-averaged, at `size` (width, height). Sky and holes spread."""
        if self.values.shape == size[::-1]:
            return self
        method = cv2.INTER_AREA if average else cv2.INTER_LINEAR
        sky = np.isinf(self.values)
        # Interpolating offsets keeps a flat map exactly flat.
        base = 0 if sky.all() else self.values.flat[sky.argmin()]
        values = cv2.resize(np.where(sky, 0, self.values - base), size, interpolation=method)
        values += base
        for where, mark in ((sky, np.inf), (self.holes, 0)):
            if where.any():
                values[cv2.resize(where.astype(np.float32), size, interpolation=method) > 0] = mark
        return DepthMap(values, self.kind)

    def at(self, points: Array, size: tuple[int, int]) -> Array:
        """What `resized(size)` holds at whole-pixel [x, y] points, without resizing it all."""
        last = np.array(self.values.shape[::-1]) - 1
        position = np.clip((points + 0.5) * ((last + 1) / size) - 0.5, 0, last)
        low, high = np.floor(position).astype(int), np.ceil(position).astype(int)
        corners = np.array(
            [[self.values[y[..., 1], x[..., 0]] for x in (low, high)] for y in (low, high)], float
        )
        sky, holes = np.isinf(corners), DepthMap(corners, self.kind).holes
        corners[sky] = 0
        part = position - low
        top, bottom = corners[:, 0] + (corners[:, 1] - corners[:, 0]) * part[..., 0]
        values = np.where(sky.any(axis=(0, 1)), np.inf, top + (bottom - top) * part[..., 1])
        return np.where(holes.any(axis=(0, 1)), 0, values)


@dataclass(frozen=True, eq=False)
class Prediction:
    """What a model or a method makes of one image: its maps, and perhaps where the glass is.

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

    def in_units_of(self, own: DepthMap) -> "Prediction":
        """Methods make their layers as disparity, on the scale of the model's `own` map."""
        layers = (
            each if each.kind == own.kind else own.resized(each.size).changed_to(each.values)
            for each in self.layers
        )
        return replace(self, layers=tuple(layers)) if self.one_scale else self
