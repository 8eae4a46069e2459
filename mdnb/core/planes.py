"""Planes, which are linear in disparity."""

import numpy as np

from mdnb.core.arrays import Array


def _line_through(means: Array) -> Array:
    places = np.arange(len(means)) - (len(means) - 1) / 2
    return np.asarray(places * (places @ means) / (places @ places or 1))


def plane_through(disparity: Array, support: Array | None = None) -> Array:
    """The least-squares plane through the supporting pixels, or through all, at every pixel."""
    if support is None:  # on a whole grid the two slopes are independent, which is much quicker
        offsets = disparity - disparity.flat[0]
        down, across = _line_through(offsets.mean(axis=1)), _line_through(offsets.mean(axis=0))
        return np.asarray(disparity.flat[0] + offsets.mean() + down[:, None] + across)
    rows, columns = np.nonzero(support)
    values, centre = disparity[support], (rows.mean(), columns.mean())
    design = np.stack([rows - centre[0], columns - centre[1], np.ones(len(rows))])
    # Fitting offsets keeps a flat map exactly flat.
    down, across, level = np.linalg.lstsq(design @ design.T, design @ (values - values[0]))[0]
    y, x = np.ogrid[: disparity.shape[0], : disparity.shape[1]]
    return np.asarray(values[0] + level + down * (y - centre[0]) + across * (x - centre[1]))
