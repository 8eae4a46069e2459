"""A toy score: how much of the glass is in the nearer half of a method's map."""

import numpy as np

from mdnb.core.depthmap import Prediction
from mdnb.datasets.sample import Sample
from mdnb.engine.readouts import Readout
from mdnb.scores.base import Metric, Score


def read(sample: Sample, prediction: Prediction) -> dict[str, float]:
    disparity = prediction.layers[0].resized(sample.size).disparity()
    near = disparity > np.median(disparity)
    return {"near_glass": 100 * float(near[sample.glass()].mean())}


SCORE = Score({"near_glass": Metric("percent", "higher")}, Readout("near", read, labels=("mask",)))
