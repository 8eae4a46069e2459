"""Planes, which are linear in disparity."""

import numpy as np

from mdnb.core.arrays import Array


def plane_through(disparity: Array, support: Array | None = None) -> Array:
    """The least-squares plane through the supporting pixels, or through all, at every pixel."""
    support = np.ones(disparity.shape, bool) if support is None else support
    rows, columns = np.nonzero(support)
    values, centre = disparity[support], (rows.mean(), columns.mean())
    design = np.stack([rows - centre[0], columns - centre[1], np.ones(len(rows))])
    # Fitting offsets keeps a flat map exactly flat.
    down, across, level = np.linalg.lstsq(design @ design.T, design @ (values - values[0]))[0]
    y, x = np.ogrid[: disparity.shape[0], : disparity.shape[1]]
    return np.asarray(values[0] + level + down * (y - centre[0]) + across * (x - centre[1]))
