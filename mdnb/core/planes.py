"""Planes, which are linear in disparity."""

import numpy as np

from mdnb.core.arrays import Array

_CORNER_GAIN = 0.5  # the share of one plane's error that two may have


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


def planes_through(disparity: Array, support: Array) -> Array:
    """One plane or, if they fit far better, two that meet at an upright corner."""
    plane = plane_through(disparity, support)
    x = np.indices(disparity.shape)[1]
    residual = (disparity - plane)[support]
    best, least = plane, _CORNER_GAIN**2 * residual @ residual
    for corner in np.unique(np.percentile(x[support], np.arange(10, 91, 2)).round()):
        fold = np.abs(x - corner)
        fold = fold - plane_through(fold, support)  # what no plane explains of it
        weight = fold[support] @ residual / (fold[support] @ fold[support] or 1)
        if (error := np.sum((residual - weight * fold[support]) ** 2)) < least:
            best, least = plane + weight * fold, error
    return best
