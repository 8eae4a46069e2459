"""SRA and alpha: how one map orders the pairs. Of a method with two maps, its first is scored."""

from dataclasses import replace

import pandas as pd

from mdnb.scores.base import Metric, Outcome, Score
from mdnb.scores.pairs import ORDERS, hits, ties


def _rows(outcome: Outcome) -> pd.DataFrame:
    pairs = outcome.pairs
    sra1, sra2 = (hits(outcome.values, 0, pairs[layer]) for layer in ("order1", "order2"))
    return pairs.assign(sra1=sra1, sra2=sra2, alpha=sra2 - sra1, ties=ties(outcome.values, 0))


def _rows_by_kind(outcome: Outcome) -> pd.DataFrame:
    rows = _rows(outcome)
    return rows.assign(sra=rows["sra2"], subset=rows["kind"])


_RIGHT, _TIES = Metric("percent", "higher"), Metric("percent", "lower")
TWO_LAYERS = Score(
    {"sra1": _RIGHT, "sra2": _RIGHT, "alpha": Metric("points", "lower"), "ties": _TIES},
    ORDERS,
    _rows,
)
ONE_LAYER = Score(
    {"sra": _RIGHT, "ties": _TIES}, replace(ORDERS, labels=("orders",)), _rows_by_kind
)
