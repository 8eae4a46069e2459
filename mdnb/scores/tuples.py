"""LayeredDepth's score: the share of tuples that are right, pooled over all images."""

from typing import Any

import numpy as np
import pandas as pd

from mdnb.core.depthmap import Prediction
from mdnb.datasets.sample import Sample
from mdnb.engine.readouts import Readout
from mdnb.engine.tuples import count_right
from mdnb.scores.base import Metric, Outcome, Score, image_rows

_METRICS = dict.fromkeys(("tuples_first", "tuples_all"), Metric("percent", "higher"))


def _read(sample: Sample, prediction: Prediction) -> Any:
    return prediction.exact.get("tuples") or count_right(sample, prediction)


def _rows(outcome: Outcome) -> pd.DataFrame:
    """A row for each image, protocol and size. Its `weight` is its number of tuples."""
    samples, rows = [], []
    for sample, counts in zip(outcome.samples, outcome.values, strict=True):
        for name, (right, count) in counts.items():
            protocol, subset = name.split()
            shares = dict.fromkeys(_METRICS, np.nan) | {f"tuples_{protocol}": 100 * right / count}
            samples.append(sample)
            rows.append({"tuples": name, "subset": subset, "weight": count, **shares})
    return image_rows(samples, rows)


SCORE = Score(_METRICS, Readout("tuples", _read, ("tuples",), version=1), _rows)
