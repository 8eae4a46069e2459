"""Second maps that know nothing about glass. None needs a pass of its own."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from mdnb.core.arrays import SMALL_SIDE, Array, fit_within
from mdnb.core.depthmap import DepthMap, Prediction
from mdnb.core.planes import plane_through
from mdnb.methods.base import Method, Passes, beside_rgb, paired_with_rgb
from mdnb.methods.prompts import Prompt, frosted
from mdnb.models.base import Model

SMOOTHING = 0.15  # the Gaussian's sigma, as a share of the longer side


class Noise(DepthMap):
    """Seeded noise. Its orders are scored by their expectation, which no seed can flatter."""

    def __init__(self, size: tuple[int, int]) -> None:
        width, height = fit_within(size, SMALL_SIDE)
        super().__init__(np.random.default_rng(0).random((height, width)), "disparity")

    def at(self, points: Array, size: tuple[int, int]) -> Array:
        return np.full(points.shape[:-1], np.nan)


def ramp(size: tuple[int, int]) -> DepthMap:
    """Lower is nearer."""
    return DepthMap(np.arange(float(size[1]))[:, None].repeat(2, axis=1), "disparity")


def smoothed(rgb: DepthMap) -> DepthMap:
    disparity = rgb.disparity()
    # Filtering offsets keeps a flat map exactly flat.
    offsets = disparity - disparity.min()
    return DepthMap(cv2.GaussianBlur(offsets, (0, 0), SMOOTHING * max(offsets.shape)), "disparity")


def flattened(rgb: DepthMap) -> DepthMap:
    return DepthMap(plane_through(rgb.disparity()), "disparity")


def _control(name: str, second: Callable[[Passes], DepthMap]) -> Method:
    def predict(passes: Passes) -> Prediction:
        return beside_rgb(Prediction((second(passes),)), passes)

    return Method(f"control-{name}", predict, paired=True, version=1)


def other_model(model: Model) -> Method:
    """The RGB map of another model in the run."""

    def predict(passes: Passes) -> Prediction:
        return beside_rgb(passes.single(model=model), passes)

    return Method(f"control-model:{model.name}", predict, paired=True, helper=model, on_twins=False)


def _all_glass(passes: Passes) -> Prediction:
    return Prediction((), glass=np.ones((1, 1), bool))


CONTROLS = (
    replace(paired_with_rgb("rgb"), name="control-rgb"),
    _control("constant", lambda passes: DepthMap(np.ones((2, 2)), "disparity")),
    _control("coin", lambda passes: Noise(passes.sample.size)),
    _control("row", lambda passes: ramp(passes.sample.size)),
    _control("smooth", lambda passes: smoothed(passes.map())),
    _control("plane", lambda passes: flattened(passes.map())),
)
# The one control that the model is run for: a picture with neither edges nor a trace of glass.
FROSTED = paired_with_rgb(Prompt("control-frosted", {"source": "frosted"}, frosted))
ALL_GLASS = Method("control-all-glass", _all_glass, outputs=("glass",), version=1)
