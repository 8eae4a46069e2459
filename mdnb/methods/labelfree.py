"""Sort two maps into layers without labels: the glass is never farther than the background."""

from dataclasses import dataclass

import cv2
import numpy as np

from mdnb.core.arrays import SMALL_SIDE, Array, fit_within
from mdnb.core.depthmap import DepthMap, Prediction
from mdnb.methods.base import Method, Passes


@dataclass(frozen=True)
class Sorting:
    """In shares of the RGB map's range. `tools/measurements/label_free.py` chose them."""

    tolerance: float = 0.001  # residuals below this count as agreement
    threshold: float = 0.05  # a gap above this counts as ambiguous
    bridge: float = 0.2  # the tallest hollow that layer 1 spans, as a share of the image's height


def _range(disparity: Array) -> tuple[float, float]:
    """Its 2nd percentile, and how far its 98th is above that."""
    low, high = np.percentile(disparity, [2, 98])
    return float(low), float(high - low or 1)


def normalised(prediction: DepthMap) -> Array:
    disparity = prediction.disparity().astype(np.float64)
    low, span = _range(disparity)
    return np.asarray((disparity - low) / span)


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


def _hollows(disparity: Array, span: float) -> Array:
    """What it takes to fill each column's hollows that are shorter than `span` of the height."""
    column = np.ones((int(span * len(disparity)) | 1, 1), np.uint8)
    return cv2.morphologyEx(disparity, cv2.MORPH_BLACKHAT, column)


def sort_layers(rgb: DepthMap, lvp: DepthMap, settings: Sorting) -> Prediction:
    """Both as disparity on the RGB map's scale. Where they clearly differ is taken for glass."""
    size = rgb.size

    def small(values: Array) -> Array:
        # Decided on a small copy, so that a photograph is treated as the benchmark was.
        return cv2.resize(values, fit_within(size, SMALL_SIDE), interpolation=cv2.INTER_AREA)

    first, second = normalised(rgb), normalised(lvp.resized(size))
    slope, intercept = robust_line(small(second), small(first), settings.tolerance)
    second = slope * second + intercept
    gap = second - first
    rgb_layer = 1 if gap[np.abs(gap) > settings.threshold].sum() < 0 else 2
    ambiguous = (-gap if rgb_layer == 1 else gap) > settings.threshold
    own = rgb.disparity().astype(np.float64)
    other = own + _range(own)[1] * gap
    near, far = (own, other) if rgb_layer == 1 else (other, own)
    # An upright pane has no hollow between its top and its bottom.
    lift = cv2.resize(_hollows(small(near), settings.bridge), size)
    glass, background = DepthMap(near + ambiguous * lift, "disparity"), DepthMap(far, "disparity")
    return Prediction((glass, background), ambiguous, rgb_layer=rgb_layer, outcome="sorted")


def label_free(name: str = "label-free", **settings: float) -> Method:
    """The method, with any of its settings changed: `tolerance`, `threshold` or `bridge`."""
    chosen = Sorting(**settings)

    def predict(passes: Passes) -> Prediction:
        return sort_layers(passes.map(), passes.map("lvp"), chosen)

    outputs = "front", "back", "glass"
    return Method(name, predict, ("lvp",), outputs, version=None if settings else 1)
