"""Draw point pairs that position in the picture cannot solve."""

from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from mdnb.core.arrays import Array

PAIRS_PER_CELL = 5
MARGIN = 1.1  # least ratio between two depths that are called different
_CANDIDATES = 100_000


def _usable(glass: Array, background: Array) -> Array:
    """Pixels well inside the glass, clear of depth edges, with the background well behind."""
    window = np.ones((max(3, glass.shape[1] // 58) | 1,) * 2, np.uint8)
    usable = cv2.erode((background > MARGIN * glass).astype(np.uint8), window, borderValue=0) > 0
    for layer in (glass, background):
        usable &= cv2.dilate(layer, window) < 1.08 * cv2.erode(layer, window)
    return usable


def draw_pairs(
    glass: Array, background: Array, side: int, rng: Generator
) -> list[dict[str, Any]] | None:
    """Twenty records in MD-3K's compact schema, or None if the scene cannot supply them.

    Same and Reverse each get five pairs whose nearer point on the glass is the lower one, and five
    where it is the higher. It is always on one `side`; the dataset has as many scenes of each.
    """
    rows, columns = np.nonzero(_usable(glass, background))
    if len(rows) < 0.03 * glass.size:
        return None
    chosen = rng.integers(len(rows), size=(2, _CANDIDATES))
    y, x = rows[chosen], columns[chosen]
    gap = glass.shape[1] / 40
    on_glass, behind = glass[y, x], background[y, x]
    ordered = (on_glass[1] > MARGIN * on_glass[0]) & (side * (x[0] - x[1]) > gap)
    subsets = {1: behind[1] > MARGIN * behind[0], 2: behind[0] > MARGIN * behind[1]}
    records: list[dict[str, Any]] = []
    for label, subset in subsets.items():
        for vertical in (1, -1):
            found = np.flatnonzero(ordered & subset & (vertical * (y[0] - y[1]) > gap))
            # A cell with few candidates would ask five times about the same two spots.
            if len(found) < 20 * PAIRS_PER_CELL:
                return None
            for i in found[:PAIRS_PER_CELL]:
                first, second = ([int(x[k, i]), int(y[k, i])] for k in (0, 1))
                records.append({"point1": first, "point2": second, "label": label})
    return records
