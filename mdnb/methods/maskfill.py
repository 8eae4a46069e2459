"""The paper's semantic baseline: fill each glass region with the plane of its surroundings."""

import cv2
import numpy as np

from mdnb.core.arrays import Array, fit_within, resized_mask
from mdnb.core.depthmap import DepthMap, Prediction, nearness
from mdnb.core.planes import plane_through
from mdnb.methods.base import Method, Passes
from mdnb.methods.givenmasks import Masks

_SIDE, _RING = 640, 6  # pixels


class Filled(DepthMap):
    """Layer 1. A region with no surroundings keeps the RGB map."""

    def __init__(self, rgb: DepthMap, mask: Array) -> None:
        size = fit_within((mask.shape[1], mask.shape[0]), _SIDE)
        disparity = DepthMap(rgb.disparity(), "disparity").resized(size).values
        super().__init__(_fill(disparity, resized_mask(mask, size)), "disparity")
        self._rgb, self._mask = rgb, mask

    def at(self, points: Array, size: tuple[int, int]) -> Array:
        # A pair wholly outside the mask keeps its exact order, which the small copy might blur.
        touches = self._mask[points[..., 1], points[..., 0]].any(axis=-1, keepdims=True)
        exact = nearness(self._rgb.at(points, size), self._rgb.kind)
        return np.where(touches, super().at(points, size), exact)


def _fill(disparity: Array, glass: Array) -> Array:
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(glass.astype(np.uint8))
    filled, brush = disparity.copy(), np.ones((2 * _RING + 1,) * 2, np.uint8)
    for label in range(1, count):
        x, y, width, height = boxes[label, :4]
        box = np.s_[max(y - _RING, 0) : y + height + _RING, max(x - _RING, 0) : x + width + _RING]
        region = labels[box] == label
        ring = (cv2.dilate(region.astype(np.uint8), brush) > 0) & ~glass[box]
        if ring.sum() >= 3:
            filled[box][region] = plane_through(disparity[box], ring)[region]
    return filled


def filling(name: str, masks: Masks, version: int | None = None) -> Method:
    def predict(passes: Passes) -> Prediction:
        rgb, mask = passes.map(), resized_mask(masks.find(passes), passes.sample.size)
        return Prediction((Filled(rgb, mask), rgb), mask)

    outputs = "front", "back", "glass"
    return Method(name, predict, outputs=outputs, version=version, **masks.traits)
