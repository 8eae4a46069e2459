"""How well a method's glass mask overlaps the true one."""

import numpy as np

from mdnb.core.arrays import Array, resized_mask
from mdnb.core.depthmap import Prediction
from mdnb.datasets.sample import Sample
from mdnb.engine.readouts import Readout
from mdnb.scores.base import Metric, Score


def iou(predicted: Array, true: Array) -> float:
    """In percent. Two empty masks agree."""
    union = (predicted | true).sum()
    return float(100 * (predicted & true).sum() / union) if union else 100.0


def _read(sample: Sample, prediction: Prediction) -> dict[str, float]:
    found = prediction.glass
    if found is None:  # a model that gives a mask for some images found no glass in this one
        found = np.zeros((1, 1), bool)
    return {"mask_iou": iou(resized_mask(found, sample.size), sample.glass())}


SCORE = Score(
    {"mask_iou": Metric("percent", "higher")},
    Readout("overlap", _read, ("mask",), version=1),
    outputs=("glass",),
    blind=("control-all-glass",),
)
