"""The layer that a model did not report: the pane before its map, or the scene behind it."""

from collections.abc import Callable

import cv2
import numpy as np

from mdnb.core.arrays import SMALL_SIDE, Array, fit_within, resized_mask, smoothly_resized_mask
from mdnb.core.dense import fit_line
from mdnb.core.depthmap import DepthMap, nearness
from mdnb.core.planes import planes_through

MASK_SIDE = 640
_MARGIN = 2  # pixels of a small copy, on each side of the mask's edge, that are not trusted
_LEAST_OPAQUE = 0.02  # of the picture
_CLEAR = 90  # the percentage of a surface that is put on its own side of the model's map
_GLASSWARE = 0.04  # of the picture; a smaller region may be round


def _inner(region: Array) -> Array:
    """Without its edge, unless it is all edge."""
    inner = cv2.erode(region.astype(np.uint8), np.ones((2 * _MARGIN + 1,) * 2, np.uint8)) > 0
    return inner if inner.sum() >= 3 else region


class Glass:
    """A mask, and the model's own map. Other maps are compared with that on small copies."""

    def __init__(self, rgb: DepthMap, mask: Array, size: tuple[int, int]) -> None:
        self.rgb, self.mask, self.size = rgb, mask, fit_within(size, MASK_SIDE)
        self._small_size = fit_within(size, SMALL_SIDE)
        self._own, self._glass = self._small(rgb), resized_mask(mask, self._small_size)

    def _small(self, found: DepthMap) -> Array:
        disparity = DepthMap(found.tamed().disparity(), "disparity")
        average = disparity.size[0] > self._small_size[0]
        return disparity.resized(self._small_size, average).values.astype(float)

    def aligned(self, other: DepthMap) -> DepthMap:
        """As disparity, on the scale of the model's own map, by their opaque pixels.

        A close-up has none, so its whole maps are given one mean and one spread.
        """
        opaque = _inner(~self._glass)
        is_close_up = opaque.mean() < _LEAST_OPAQUE
        x, y = (each[opaque | is_close_up] for each in (self._small(other), self._own))
        slope = fit_line(x, y)[0]
        if is_close_up or slope <= 0:
            slope = float(y.std() / x.std()) if x.std() else 0.0
        return DepthMap(y.mean() + slope * (other.tamed().disparity() - x.mean()), "disparity")

    def _lead(self, aligned: DepthMap) -> Array:
        """By how much it is nearer than the model's own map, at each pixel inside the glass."""
        lead = cv2.GaussianBlur(self._small(aligned) - self._own, (0, 0), 1)
        return np.asarray(lead[_inner(self._glass)])

    def gaps(self, aligned: DepthMap) -> tuple[float, float]:
        """How far it lies before the model's map and how far behind, in shares of that's range."""
        lead, span = self._lead(aligned), np.ptp(np.percentile(self._own, [2, 98]))
        if not lead.size:
            return 0.0, 0.0
        scale = span or np.abs(lead).max() or 1
        return float(lead.clip(min=0).mean() / scale), float(-lead.clip(max=0).mean() / scale)

    def front(self, wall: DepthMap) -> DepthMap:
        """From the aligned map of the picture with its glass hidden. Panes are flattened."""
        own, glass, seen = self._own, self._glass, self._small(wall)
        # Every pixel goes to the nearest region, so that a pane runs on past the mask's edge.
        _, nearest = cv2.distanceTransformWithLabels((~glass).astype(np.uint8), cv2.DIST_L2, 3)
        surface = own.copy()
        for number in np.unique(nearest[glass]):
            region = glass & (nearest == number)
            support, pane = _inner(region), seen
            # In relative depth, whose shift is unknown, a plane has no known shape.
            if self.rgb.kind != "depth" and region.mean() >= _GLASSWARE:
                pane = planes_through(seen, support)
            pane = pane + max(0, np.percentile((own - pane)[support], _CLEAR))
            surface[nearest == number] = pane[nearest == number]
        return _OnGlass(self, DepthMap(surface, "disparity"), np.maximum)

    def back(self, scene: DepthMap) -> DepthMap:
        """From an aligned map that looks through the glass."""
        push = max(0, np.percentile(self._lead(scene), _CLEAR))
        return _OnGlass(self, DepthMap(scene.values - push, "disparity"), np.minimum)


class _OnGlass(DepthMap):
    """Disparity: the model's own, but on the glass what `choose` takes of that and `surface`."""

    def __init__(
        self, glass: Glass, surface: DepthMap, choose: Callable[[Array, Array], Array]
    ) -> None:
        self._rgb, self._found, self._surface, self._choose = glass.rgb, glass.mask, surface, choose
        self._mask = resized_mask(glass.mask, glass.size)
        super().__init__(self._within(self._mask), "disparity")

    def _within(self, mask: Array) -> Array:
        size = mask.shape[1], mask.shape[0]
        own = DepthMap(self._rgb.disparity(), "disparity").resized(size).values
        return np.where(mask, self._choose(own, self._surface.resized(size).values), own)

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
        return np.where(self._mask[y, x], self._choose(own, self._surface.at(points, size)), own)
