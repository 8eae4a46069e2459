"""A toy score: how much of the glass is in the nearer half of a method's map."""

import numpy as np

from mdnb.engine.run import Trial
from mdnb.engine.trials import Readout
from mdnb.scores.base import Metric, Score


def read(trial: Trial) -> dict[str, float]:
    disparity = trial.prediction.layers[0].resized(trial.sample.size).disparity()
    near = disparity > np.median(disparity)
    return {"near_glass": 100 * float(near[trial.sample.glass()].mean())}


SCORE = Score({"near_glass": Metric("percent", "higher")}, Readout("near", read, labels=("mask",)))
