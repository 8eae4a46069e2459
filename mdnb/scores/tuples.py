"""LayeredDepth's score: the share of tuples that are right, pooled over all images."""

from typing import Any

import numpy as np
import pandas as pd

from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap
from mdnb.engine.layers import stacked_depths
from mdnb.engine.passes import StoredMap
from mdnb.engine.run import Trial
from mdnb.engine.trials import Readout
from mdnb.engine.tuples import count_right
from mdnb.scores.base import Metric, Outcome, Score, image_rows

_METRICS = dict.fromkeys(("tuples_first", "tuples_all"), Metric("percent", "higher"))


def _own_layers(trial: Trial) -> tuple[DepthMap, ...]:
    """A paired method's two maps have unrelated scales, so RGB's is left out."""
    return trial.prediction.layers[:1] if trial.method.paired else trial.prediction.layers


def layered_depths(trial: Trial, points: Array | None = None) -> tuple[Array, bool]:
    """Each layer's depths at [x, y] points or at every pixel, and whether they are metres.

    Larger is farther. Where the method finds no glass, the layers after the first are NaN.
    """
    return stacked_depths(_own_layers(trial), trial.prediction.glass, trial.sample.size, points)


def _read(trial: Trial) -> Any:
    first, *others = _own_layers(trial)
    if isinstance(first, StoredMap) and not others:
        return first.ticket["tuples"]
    if isinstance(first, StoredMap) and trial.method.native:
        return first.ticket["own tuples"]
    assert trial.sample.tuples
    depths, metres = layered_depths(trial, trial.sample.tuple_points)
    return count_right(trial.sample.tuples, depths, metres=metres)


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
