"""The twin test: how much of the difference between two layers needs the glass to be there.

On Reverse pairs, layer 1 should follow the pane more often than layer 2 does. The score is that
lead with the pane, less the same lead in the empty frame.
"""

import pandas as pd

from mdnb.core.prediction import Prediction
from mdnb.datasets.sample import Sample
from mdnb.engine.readouts import Readout
from mdnb.scores.base import Metric, Outcome, Score
from mdnb.scores.pairs import Orders, hits, read_orders


def _read(sample: Sample, prediction: Prediction, twin: Prediction) -> dict[str, Orders]:
    return {"pane": read_orders(sample, prediction), "frame": read_orders(sample, twin)}


def _rows(outcome: Outcome) -> pd.DataFrame:
    rows, leads = outcome.pairs, {}
    for scene in ("pane", "frame"):
        orders = [value[scene] for value in outcome.values]
        front, back = (hits(orders, layer, rows["order1"]) for layer in outcome.front_and_back)
        leads[f"lead_with_{scene}"] = front - back
    rows = rows.assign(**leads, due_to_glass=leads["lead_with_pane"] - leads["lead_with_frame"])
    rows["rgb_layer"] = outcome.rgb_layer
    return rows[rows["subset"] == "reverse"].drop(columns="subset")


SCORE = Score(
    {"due_to_glass": Metric("points", "higher")},
    Readout("twin-orders", _read, ("pairs", "twin"), version=1),
    _rows,
    outputs=("front", "back"),
    lacking="no Reverse pair",
)
