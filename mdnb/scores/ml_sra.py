"""ML-SRA: the share of pairs where each of two maps gets its own layer right."""

import pandas as pd

from mdnb.scores.base import BLIND_MAPS, Metric, Outcome, Score
from mdnb.scores.pairs import ORDERS, both_right


def _rows(outcome: Outcome) -> pd.DataFrame:
    right = both_right(outcome.values, outcome.pairs, *outcome.front_and_back)
    return outcome.pairs.assign(ml_sra=right, rgb_layer=outcome.rgb_layer)


SCORE = Score(
    {"ml_sra": Metric("percent", "higher")},
    ORDERS,
    _rows,
    outputs=("front", "back"),
    blind=(*BLIND_MAPS, "control-rgb"),
)
