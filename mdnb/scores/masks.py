"""The semantic baseline: fill each glass region with the plane of its surroundings."""

from collections.abc import Callable

import cv2
import numpy as np
import pandas as pd

from mdnb.core.arrays import Array, fit_within, resized_mask
from mdnb.core.depthmap import DepthMap, nearness
from mdnb.datasets.sample import Sample
from mdnb.engine.run import Run
from mdnb.scores.controls import plane_through
from mdnb.scores.trials import judged, pair_table

MaskSource = Callable[[Sample], Array]
_SIDE, _RING = 640, 6  # pixels


def interpolated(rgb: DepthMap, mask: Array) -> DepthMap:
    """Layer 1. A region with no surroundings keeps the RGB map."""
    size = fit_within((mask.shape[1], mask.shape[0]), _SIDE)
    disparity, glass = (
        DepthMap(rgb.disparity(), "disparity").resized(size).values,
        resized_mask(mask, size),
    )
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(glass.astype(np.uint8))
    filled, brush = disparity.copy(), np.ones((2 * _RING + 1,) * 2, np.uint8)
    for label in range(1, count):
        x, y, width, height = boxes[label, :4]
        box = np.s_[max(y - _RING, 0) : y + height + _RING, max(x - _RING, 0) : x + width + _RING]
        region = labels[box] == label
        ring = (cv2.dilate(region.astype(np.uint8), brush) > 0) & ~glass[box]
        if ring.sum() >= 3:
            filled[box][region] = plane_through(disparity[box], ring)[region]
    return DepthMap(filled, "disparity")


def iou(predicted: Array, true: Array) -> float:
    """In percent. Two empty masks agree."""
    union = (predicted | true).sum()
    return float(100 * (predicted & true).sum() / union) if union else 100.0


def mask_trials(run: Run, prompt: str, masks: MaskSource) -> pd.DataFrame:
    near: dict[str, list[Array]] = {name: [] for name in run.models}
    for sample in run.dataset.samples:
        mask, points = masks(sample), sample.points
        inside = mask[points[..., 1], points[..., 0]]
        for name, model in run.models.items():
            filled = interpolated(run.sketch(name, "rgb", sample.name), mask).at(
                points, sample.size
            )
            # A pair wholly outside the mask keeps its exact order, which the sketch might blur.
            exact = nearness(run.points(name, "rgb", sample.name), model.kind)
            near[name].append(np.where(inside.any(axis=1, keepdims=True), filled, exact))
    pairs = pair_table(run.dataset)
    return pd.concat([judged(pairs, name, prompt, near[name]) for name in near], ignore_index=True)


def mask_overlaps(run: Run, prompt: str, masks: MaskSource) -> pd.DataFrame:
    """The IoU with the true mask, for each image that has one."""
    overlaps = [(s.name, iou(masks(s), s.glass())) for s in run.dataset.samples if s.mask]
    rows = [(name, prompt, *overlap) for name in run.models for overlap in overlaps]
    return pd.DataFrame(rows, columns=["model", "prompt", "image", "mask_iou"])
