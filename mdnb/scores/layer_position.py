"""Where one map lies between the two true layers, and its error against each."""

from typing import Any

from mdnb.core.prediction import Prediction
from mdnb.datasets.sample import Sample
from mdnb.engine.readouts import Readout, layer_errors
from mdnb.scores.base import Metric, Score


def _read(sample: Sample, prediction: Prediction) -> Any:
    return prediction.exact.get("layers") or layer_errors(sample, prediction)


_METRICS = ("layer_position", "absrel_layer1", "absrel_layer2", "absrel_opaque")
SCORE = Score(
    dict.fromkeys(_METRICS, Metric("ratio", "lower")),
    Readout("layers", _read, ("layers",), version=1),
    lacking="no opaque pixel or no glass",
)
