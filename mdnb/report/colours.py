"""One colour language for the book, the explorer and the command line."""

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import LinearSegmentedColormap

from mdnb.core.arrays import Array

# Okabe and Ito's colour-blind safe palette, with its yellow darkened to show on white.
GLASS, BACKGROUND, NEUTRAL = "#0072B2", "#E69F00", "#767676"
RGB, LVP = "#333333", "#CC79A7"
PROMPTS = {"RGB": RGB, "LVP": LVP}  # a palette for seaborn
OTHERS = ("#009E73", "#D55E00", "#56B4E9", "#000000", "#CC79A7", "#B5A800")
DEPTH = "magma"  # bright is near
_STOPS = [GLASS, "#eeeeee", BACKGROUND]
LAYERS = LinearSegmentedColormap.from_list("layers", _STOPS).with_extremes(bad="#444444")


def display_range(disparity: Array) -> tuple[float, float]:
    """Robust to a few wild pixels."""
    low, high = np.percentile(disparity, [1, 99])
    return (
        (float(low), float(high))
        if high > low
        else (float(disparity.min()), float(disparity.max()))
    )


def unit(disparity: Array, limits: tuple[float, float] | None = None) -> Array:
    """0 for far and 1 for near."""
    low, high = limits or display_range(disparity)
    return np.asarray(np.clip((disparity - low) / (high - low or 1), 0, 1), float)


def coloured(nearness: Array) -> Array:
    """8-bit RGB for values in 0..1."""
    return np.asarray(colormaps[DEPTH](nearness, bytes=True))[..., :3]
