"""Layer 1, from a model's own map and its map of the picture with the glass painted over."""

from dataclasses import dataclass

import cv2
import numpy as np

from mdnb.core.arrays import SMALL_SIDE, Array, fit_within, resized_mask, smoothly_resized_mask
from mdnb.core.dense import fit_line
from mdnb.core.depthmap import DepthMap, nearness
from mdnb.core.planes import plane_through

_MARGIN = 2  # pixels of a small copy, on each side of the mask's edge, that are not trusted
_LEAST_OPAQUE = 0.02  # of the picture


@dataclass(frozen=True)
class Painting:
    fill: str = "grey"  # or "mean", the mean colour of what is hidden, or "frost", a wide blur
    align: str = "line"  # or "spread"
    flat: float = 1.0  # how far each region is pressed to its plane, from 0 to 1
    clear: float = 90.0  # a region is brought forward until this percentage of it is in front


def _small(found: DepthMap, size: tuple[int, int]) -> Array:
    disparity = DepthMap(found.tamed().disparity(), "disparity")
    return disparity.resized(size, average=disparity.values.shape[1] > size[0]).values.astype(float)


def _inner(region: Array) -> Array:
    """Without its edge, unless it is all edge."""
    inner = cv2.erode(region.astype(np.uint8), np.ones((2 * _MARGIN + 1,) * 2, np.uint8)) > 0
    return inner if inner.sum() >= 3 else region


def _aligned(painted: Array, own: Array, glass: Array, rule: str) -> Array:
    """On the scale of the model's own map. A close-up has only the whole pictures to compare."""
    opaque = _inner(~glass)
    if opaque.mean() < _LEAST_OPAQUE:
        opaque, rule = np.ones_like(glass), "spread"
    x, y = painted[opaque], own[opaque]
    slope = fit_line(x, y)[0]
    if rule == "spread" or slope <= 0:
        slope = float(y.std() / x.std()) if x.std() else 0.0
    return np.asarray(y.mean() + slope * (painted - x.mean()))


def pane_surface(rgb: DepthMap, painted: DepthMap, mask: Array, settings: Painting) -> DepthMap:
    """The glass as a small disparity map, which runs on a little past the mask's edge."""
    size = fit_within((mask.shape[1], mask.shape[0]), SMALL_SIDE)
    own, glass = _small(rgb, size), resized_mask(mask, size)
    wall = _aligned(_small(painted, size), own, glass, settings.align)
    # Every pixel goes to the nearest connected region of glass.
    _, nearest = cv2.distanceTransformWithLabels((~glass).astype(np.uint8), cv2.DIST_L2, 3)
    surface = own.copy()
    for number in np.unique(nearest[glass]):
        support = _inner(glass & (nearest == number))
        pane = wall + settings.flat * (plane_through(wall, support) - wall)
        pane += max(0, np.percentile((own - pane)[support], settings.clear))
        surface[nearest == number] = pane[nearest == number]
    return DepthMap(surface, "disparity")


class Front(DepthMap):
    """Disparity, kept at `size`: the glass where that is nearer, and else the model's own."""

    def __init__(
        self,
        rgb: DepthMap,
        painted: DepthMap,
        mask: Array,
        size: tuple[int, int],
        settings: Painting,
    ) -> None:
        self._rgb, self._found, self._mask = rgb, mask, resized_mask(mask, size)
        self._pane = pane_surface(rgb, painted, self._mask, settings)
        super().__init__(self._within(self._mask), "disparity")

    def _within(self, mask: Array) -> Array:
        size = mask.shape[1], mask.shape[0]
        own = DepthMap(self._rgb.disparity(), "disparity").resized(size).values
        return np.where(mask, np.maximum(own, self._pane.resized(size).values), own)

    def resized(self, size: tuple[int, int], average: bool = False) -> DepthMap:
        """Put together again at that size, so that the pane's edge stays sharp."""
        if average:
            return super().resized(size, average)
        return DepthMap(self._within(smoothly_resized_mask(self._found, size)), "disparity")

    def at(self, points: Array, size: tuple[int, int]) -> Array:
        """The model's own values are exact here, where a small copy would blur them."""
        values, kind = self._rgb.at(points, size), self._rgb.kind
        own = DepthMap(values, kind).disparity() if kind == "metres" else nearness(values, kind)
        x, y = np.moveaxis(((points + 0.5) * self._mask.shape[::-1] / size).astype(int), -1, 0)
        return np.where(self._mask[y, x], np.maximum(own, self._pane.at(points, size)), own)
