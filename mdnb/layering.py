"""Sort two maps into layers without labels: the glass is never farther than the background."""

from dataclasses import dataclass

import cv2
import numpy as np

from mdnb.arrays import Array
from mdnb.depthmap import DepthMap
from mdnb.images import fit_within
from mdnb.sketch import SIDE

RELIABILITY = "TBD"


@dataclass(frozen=True)
class Settings:
    """Distances are shares of the RGB map's range. `benchmarks/label_free.py` chose them."""

    tolerance: float = 0.03  # residuals below this count as agreement
    threshold: float = 0.05  # a gap above this counts as ambiguous
    per_pixel: bool = False  # sort each pixel, instead of giving each layer one whole map


@dataclass(frozen=True, eq=False)
class Layers:
    """Two disparity maps on one scale, and where they differ."""

    glass: DepthMap
    background: DepthMap
    ambiguity: Array  # how far apart the layers are; 0 where they agree
    ambiguous: Array
    rgb_layer: int


def normalised(prediction: DepthMap) -> Array:
    """Disparity with its 2nd percentile at 0 and its 98th at 1."""
    disparity = prediction.disparity().astype(np.float64)
    low, high = np.percentile(disparity, [2, 98])
    return np.asarray((disparity - low) / (high - low or 1))


def robust_line(x: Array, y: Array, tolerance: float) -> tuple[float, float]:
    """The increasing line on which most pixels agree closely, however far off the others are."""
    rng = np.random.default_rng(0)
    chosen = rng.integers(x.size, size=2000)
    x, y = x.ravel()[chosen], y.ravel()[chosen]
    with np.errstate(divide="ignore", invalid="ignore"):
        slopes = (y[:500] - y[500:1000]) / (x[:500] - x[500:1000])
    # A line that is nearly flat would "agree" with any wall.
    sound = (slopes > 0.2) & (slopes < 5)
    slopes, intercepts = (
        np.append(slopes[sound], 1),
        np.append(y[:500][sound] - slopes[sound] * x[:500][sound], 0),
    )
    residuals = np.abs(slopes[:, None] * x + intercepts[:, None] - y)
    best = np.log(residuals + tolerance).sum(axis=1).argmin()
    return float(slopes[best]), float(intercepts[best])


def sort_layers(rgb: DepthMap, lvp: DepthMap, settings: Settings | None = None) -> Layers:
    settings = settings or Settings()
    size = rgb.values.shape[1], rgb.values.shape[0]
    first, second = normalised(rgb), normalised(lvp.resized(size))
    # Decided at the size of a sketch, so that a photograph is treated as the benchmark was.
    small = [
        cv2.resize(m, fit_within(size, SIDE), interpolation=cv2.INTER_AREA) for m in (second, first)
    ]
    slope, intercept = robust_line(small[0], small[1], settings.tolerance)
    second = slope * second + intercept
    gap = second - first
    apart = np.abs(gap) > settings.threshold
    rgb_layer = 1 if gap[apart].sum() < 0 else 2
    if settings.per_pixel:
        near, far = np.maximum(first, second), np.minimum(first, second)
    else:
        near, far = (first, second) if rgb_layer == 1 else (second, first)
    ambiguity = np.maximum(gap if rgb_layer == 2 else -gap, 0)
    glass, background = DepthMap(near, "disparity"), DepthMap(far, "disparity")
    return Layers(glass, background, ambiguity, ambiguity > settings.threshold, rgb_layer)
