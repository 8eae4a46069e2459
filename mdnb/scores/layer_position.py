"""Where one map lies between the two true layers, and its error against each."""

from typing import Any

from mdnb.engine.passes import StoredMap
from mdnb.engine.readouts import layer_errors
from mdnb.engine.run import Trial
from mdnb.engine.trials import Readout
from mdnb.scores.base import Metric, Score


def _read(trial: Trial) -> Any:
    first = trial.prediction.layers[0]
    if isinstance(first, StoredMap):
        return first.ticket["layers"]
    return layer_errors(trial.sample, first)


_METRICS = ("layer_position", "absrel_layer1", "absrel_layer2", "absrel_opaque")
SCORE = Score(
    dict.fromkeys(_METRICS, Metric("ratio", "lower")),
    Readout("layers", _read, ("layers",), version=1),
    lacking="no opaque pixel or no glass",
)
