"""The scores of labelled pairs: SRA and alpha of one map, and ML-SRA and the twin test of two."""

from dataclasses import replace

import pandas as pd

from mdnb.core.depthmap import Prediction
from mdnb.datasets.sample import Sample
from mdnb.engine.readouts import Readout
from mdnb.scores.base import BLIND_MAPS, Metric, Outcome, Score
from mdnb.scores.pairs import ORDERS, Orders, both_right, hits, read_orders, ties


def _sra(outcome: Outcome) -> pd.DataFrame:
    """Of the method's own map, which is its first, as in the paper's Table 1."""
    pairs = outcome.pairs
    sra1, sra2 = (hits(outcome.values, 0, pairs[layer]) for layer in ("order1", "order2"))
    return pairs.assign(sra1=sra1, sra2=sra2, alpha=sra2 - sra1, ties=ties(outcome.values, 0))


def _sra_by_kind(outcome: Outcome) -> pd.DataFrame:
    rows = _sra(outcome)
    return rows.assign(sra=rows["sra2"], subset=rows["kind"])


def _ml_sra(outcome: Outcome) -> pd.DataFrame:
    right = both_right(outcome.values, outcome.pairs, *outcome.front_and_back)
    return outcome.pairs.assign(ml_sra=right, rgb_layer=outcome.rgb_layer)


def _read_twins(sample: Sample, prediction: Prediction, twin: Prediction) -> dict[str, Orders]:
    return {"pane": read_orders(sample, prediction), "frame": read_orders(sample, twin)}


def _due_to_glass(outcome: Outcome) -> pd.DataFrame:
    """How much more often layer 1 follows the pane than layer 2, less that in the empty frame."""
    pairs, (front, back) = outcome.pairs, outcome.front_and_back
    pane, frame = ([value[scene] for value in outcome.values] for scene in ("pane", "frame"))
    with_pane, with_frame = (
        hits(orders, front, pairs["order1"]) - hits(orders, back, pairs["order1"])
        for orders in (pane, frame)
    )
    due = with_pane - with_frame
    if outcome.rgb_layer == 1:
        # The pane moves such an RGB map whatever stands beside it, even a constant. So a gain
        # counts only if the other map follows the background, and is a loss if it follows the pane.
        alpha = hits(pane, back, pairs["order2"]) - hits(pane, back, pairs["order1"])
        due[due > 0] *= alpha[due > 0] / 100
    rows = pairs.assign(lead_with_pane=with_pane, lead_with_frame=with_frame, due_to_glass=due)
    rows["rgb_layer"] = outcome.rgb_layer
    return rows[rows["subset"] == "reverse"].drop(columns="subset")


_RIGHT, _TIES = Metric("percent", "higher"), Metric("percent", "lower")
_ALPHA = Metric("points", "lower", ideal=(-100, 100))
_BOTH = "front", "back"

TWO_LAYERS = Score({"sra1": _RIGHT, "sra2": _RIGHT, "alpha": _ALPHA, "ties": _TIES}, ORDERS, _sra)
ONE_LAYER = Score({"sra": _RIGHT, "ties": _TIES}, replace(ORDERS, labels=("orders",)), _sra_by_kind)
ML_SRA = Score({"ml_sra": _RIGHT}, ORDERS, _ml_sra, _BOTH, blind=(*BLIND_MAPS, "control-rgb"))
DUE_TO_GLASS = Score(
    {"due_to_glass": Metric("points", "higher")},
    Readout("twin-orders", _read_twins, ("pairs", "twin"), version=1),
    _due_to_glass,
    _BOTH,
    lacking="no Reverse pair",
)
