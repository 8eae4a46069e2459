"""The dense two-layer score that a blank map cannot win.

    glass_score = 100 * scene_kept * max(0, on_pane + min(behind_pane, through_frame) - 1)

Each term runs from 0 to 1, and is taken on the small copies of the maps after one scale and shift
that is fitted on the opaque pixels. One map cannot be on the pane and on the background at once,
so the sum passes 1 only where layer 1 differs from layer 2, and from itself in the empty frame.
"""

from typing import Any

import cv2
import numpy as np
import pandas as pd

from mdnb.core import dense
from mdnb.core.arrays import SMALL_SIDE, Array, fit_within
from mdnb.core.depthmap import DepthMap, Prediction, nearness
from mdnb.core.planes import plane_through
from mdnb.datasets.sample import Sample
from mdnb.engine.readouts import Readout
from mdnb.scores.base import Metric, Outcome, Score, image_rows

_EDGE = 1.1  # depths further apart than this ratio belong to different surfaces


def _small_truth(sample: Sample) -> list[Array]:
    """Both layers at the size of a small copy, with 0 for sky and where a pixel spans an edge."""
    assert sample.layers
    size = fit_within(sample.size, SMALL_SIDE)
    layers = [layer.read(sample.size) for layer in sample.layers]
    window = np.ones((int(np.ceil(sample.size[0] / size[0])) | 1,) * 2, np.uint8)
    smooth = np.logical_and(*(cv2.dilate(z, window) < _EDGE * cv2.erode(z, window) for z in layers))
    whole = cv2.resize(smooth.astype(np.float32), size, interpolation=cv2.INTER_AREA) > 0.999
    return [whole * cv2.resize(z, size, interpolation=cv2.INTER_AREA) for z in layers]


def _scene_kept(layer: DepthMap, metres: Array, truth: Array, opaque: Array) -> float:
    """The share of the opaque scene's relief that the map has, beyond what one plane has."""
    true = np.divide(1, truth, out=np.zeros(truth.shape), where=opaque)
    near = nearness(layer.values, layer.kind)
    known = opaque & np.isfinite(near)
    if dense.fit_line(near[known], true[known])[0] <= 0:
        return 0.0
    relief = np.mean((true - plane_through(true, opaque))[opaque] ** 2)
    error = np.mean((true - 1 / metres)[opaque] ** 2)
    return max(0.0, float(1 - error / relief)) if relief else 0.0


def _terms(layer: DepthMap, glass: Array, background: Array) -> dict[str, float] | None:
    layer = layer.resized((glass.shape[1], glass.shape[0]), average=layer.values.size > glass.size)
    metres = dense.opaque_aligned(layer, glass, background)
    position = dense.layer_position(metres, glass, background)
    position = position[np.isfinite(position)]
    opaque = dense.opaque(glass, background) & ~layer.holes
    if not position.size or opaque.sum() < 3:
        return None
    terms = {
        "pane": 1 - np.abs(position).clip(max=1).mean(),
        "background": 1 - np.abs(position - 1).clip(max=1).mean(),
        "kept": _scene_kept(layer, metres, glass, opaque),
    }
    return {name: round(float(value), 5) for name, value in terms.items()}


def _read(sample: Sample, prediction: Prediction, twin: Prediction) -> dict[str, Any]:
    truth = _small_truth(sample)
    return {
        "scene": [_terms(layer, *truth) for layer in prediction.layers],
        "twin": [_terms(layer, *truth) for layer in twin.layers],
    }


def _combined(value: dict[str, Any], front: int, back: int) -> dict[str, float]:
    first, second, empty = value["scene"][front], value["scene"][back], value["twin"][front]
    if not (first and second and empty):
        return {}
    terms = {
        "on_pane": first["pane"],
        "behind_pane": second["background"],
        "through_frame": empty["background"],
        "scene_kept": min(first["kept"], second["kept"]),
    }
    found = terms["on_pane"] + min(terms["behind_pane"], terms["through_frame"]) - 1
    terms["glass_score"] = terms["scene_kept"] * max(0, found)
    return {name: 100 * term for name, term in terms.items()}


def _rows(outcome: Outcome) -> pd.DataFrame:
    values = [_combined(value, *outcome.front_and_back) for value in outcome.values]
    return image_rows(outcome.samples, values)


SCORE = Score(
    {"glass_score": Metric("percent", "higher")},
    Readout("glass", _read, ("layers", "twin"), version=1),
    _rows,
    outputs=("front", "back"),
    lacking="no opaque pixel or no glass",
)
