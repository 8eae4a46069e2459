"""Errors against dense depth: over the whole image, on the glass, and against both layers.

A negative scale is no fit. A map that would need one is scored as a constant, which is the best
fit whose scale is not negative, and its row is marked `reversed`.
"""

from typing import Any

import numpy as np
import pandas as pd

from mdnb.core import dense
from mdnb.core.depthmap import DepthMap, Prediction
from mdnb.datasets.sample import Sample
from mdnb.engine.readouts import Readout, dense_errors, layer_errors
from mdnb.scores.base import Metric, Outcome, Score, image_rows

_CONSTANT = Prediction((DepthMap(np.ones((2, 2)), "disparity"),))


def _marked(errors: dict[str, Any]) -> dict[str, Any]:
    return errors | {"reversed": True} if errors else {}


def _read_everywhere(sample: Sample, prediction: Prediction) -> dict[str, Any]:
    assert sample.depth
    truth = sample.depth.read(sample.size)
    if dense.is_reversed(prediction.layers[0], truth, truth > 0):
        return {key: _marked(errors) for key, errors in dense_errors(sample, _CONSTANT).items()}
    return prediction.exact.get("errors") or dense_errors(sample, prediction)


def _rows_everywhere(outcome: Outcome) -> pd.DataFrame:
    space = outcome.scoring.align or dense.natural_alignment(outcome.kind)
    key = f"{outcome.scoring.crop} {space}"
    return image_rows(outcome.samples, [value.get(key) for value in outcome.values])


def _read_on_glass(sample: Sample, prediction: Prediction) -> dict[str, Any]:
    assert sample.depth
    truth, glass, rules = sample.depth.read(sample.size), sample.glass(), sample.depth.protocol
    first, outside = prediction.layers[0].resized(sample.size), (truth > 0) & ~glass
    if dense.is_reversed(first, truth, outside):
        return _marked(_read_on_glass(sample, _CONSTANT))
    inside = (truth > 0) & glass & ~first.holes
    if not (inside.any() and (outside & ~first.holes).any()):
        return {}
    space, limits = dense.natural_alignment(first.kind), (rules.nearest, rules.farthest)
    metres = dense.aligned(first, truth, outside, space, limits)
    return {"absrel_glass": dense.absrel(metres[inside], truth[inside])}


def _rows_on_glass(outcome: Outcome) -> pd.DataFrame:
    """The truth is the first surface, so the map that stands for layer 1 is scored."""
    values = outcome.rgb if outcome.swapped and outcome.rgb else outcome.values
    return image_rows(outcome.samples, values)


def _read_between_layers(sample: Sample, prediction: Prediction) -> dict[str, Any]:
    assert sample.layers
    glass, background = (layer.read(sample.size) for layer in sample.layers)
    if dense.is_reversed(prediction.layers[0], glass, dense.opaque(glass, background)):
        errors = _marked(layer_errors(sample, _CONSTANT))
    else:
        errors = prediction.exact.get("layers") or layer_errors(sample, prediction)
    if errors and prediction.one_scale and len(prediction.layers) > 1:
        last = _read_between_layers(sample, Prediction(prediction.layers[-1:]))
        return errors | {"absrel_layer2": last.get("absrel_layer2")}
    return errors


def _rows_between_layers(outcome: Outcome) -> pd.DataFrame:
    """Each layer's error is that of the map that stands for it, which may be the RGB map."""
    values, of_rgb = outcome.values, f"absrel_layer{outcome.rgb_layer}"
    if outcome.rgb:
        values = [
            own | {of_rgb: rgb.get(of_rgb)} if own else {}
            for own, rgb in zip(values, outcome.rgb, strict=True)
        ]
    return image_rows(outcome.samples, values)


_ERROR = Metric("ratio", "lower")
_DELTAS = {f"delta{power}": Metric("percent", "higher") for power in (1, 2, 3)}
_LAYER_ERRORS = dict.fromkeys(("absrel_layer1", "absrel_layer2", "absrel_opaque"), _ERROR)

EVERYWHERE = Score(
    {"absrel": _ERROR, **_DELTAS},
    Readout("errors", _read_everywhere, ("depth",), version=2),
    _rows_everywhere,
    lacking="no valid depth inside the crop",
)
ON_GLASS = Score(
    {"absrel_glass": _ERROR},
    Readout("glass-error", _read_on_glass, ("depth", "mask"), version=2),
    _rows_on_glass,
    lacking="no true depth on the glass, or none off it",
)
BETWEEN_LAYERS = Score(
    {"layer_position": Metric("position", "lower", ideal=(0, 1)), **_LAYER_ERRORS},
    Readout("layers", _read_between_layers, ("layers",), version=2),
    _rows_between_layers,
    lacking="no opaque pixel or no glass",
)
