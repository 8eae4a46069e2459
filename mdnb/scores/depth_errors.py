"""AbsRel and delta 1 to 3 of one map against dense depth."""

from typing import Any

import pandas as pd

from mdnb.core.dense import natural_alignment
from mdnb.core.prediction import Prediction
from mdnb.datasets.sample import Sample
from mdnb.engine.readouts import Readout, dense_errors
from mdnb.scores.base import Metric, Outcome, Score, image_rows


def _read(sample: Sample, prediction: Prediction) -> Any:
    return prediction.exact.get("errors") or dense_errors(sample, prediction)


def _rows(outcome: Outcome) -> pd.DataFrame:
    key = f"{outcome.scoring.crop} {outcome.scoring.align or natural_alignment(outcome.kind)}"
    return image_rows(outcome.samples, [value.get(key) for value in outcome.values])


_DELTAS = {f"delta{power}": Metric("percent", "higher") for power in (1, 2, 3)}
SCORE = Score(
    {"absrel": Metric("ratio", "lower"), **_DELTAS},
    Readout("errors", _read, ("depth",), version=1),
    _rows,
    lacking="no valid depth inside the crop",
)
