"""How a prediction orders the labelled pairs. Every ordinal score starts here."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mdnb.core.arrays import Array
from mdnb.core.depthmap import nearness
from mdnb.core.prediction import Prediction
from mdnb.datasets.sample import Sample
from mdnb.engine.readouts import Readout

# For each layer, a character a pair: which point is nearer, a tie, or a fair coin.
Orders = list[str]
_FIRST, _SECOND, _TIE, _COIN = b"12=?"


def pair_table(samples: Sequence[Sample]) -> pd.DataFrame:
    """One row for each labelled pair. An order is +1 if the first point is nearer, else -1."""
    rows = [
        (
            s.name,
            s.scene or s.name,
            s.group,
            number,
            pair.subset,
            *pair.first,
            *pair.second,
            *pair[2:],
        )
        for s in samples
        for number, pair in enumerate(s.pairs)
    ]
    where = ["image", "scene", "kind", "pair", "subset"]
    return pd.DataFrame(rows, columns=[*where, "x1", "y1", "x2", "y2", "order1", "order2"])


def read_orders(sample: Sample, prediction: Prediction) -> Orders:
    orders = []
    for layer in prediction.layers:
        first, second = nearness(layer.at(sample.points, sample.size), layer.kind).T
        marks = np.full(len(first), _COIN, np.uint8)
        marks[first > second], marks[first < second], marks[first == second] = _FIRST, _SECOND, _TIE
        orders.append(marks.tobytes().decode())
    return orders


ORDERS = Readout("orders", read_orders, ("pairs",), version=1)


def _of_layer(orders: Sequence[Orders], layer: int) -> Array:
    return np.frombuffer("".join(each[layer] for each in orders).encode(), np.uint8)


def hits(orders: Sequence[Orders], layer: int, truth: pd.Series) -> Array:
    """100 where that layer has the true order and 0 where not. A tie is wrong; a coin gets 50."""
    given = _of_layer(orders, layer)
    return np.where(given == _COIN, 50.0, 100.0 * (given == np.where(truth > 0, _FIRST, _SECOND)))


def ties(orders: Sequence[Orders], layer: int) -> Array:
    return np.asarray(100.0 * (_of_layer(orders, layer) == _TIE))


def both_right(orders: Sequence[Orders], pairs: pd.DataFrame, front: int, back: int) -> Array:
    first, second = hits(orders, front, pairs["order1"]), hits(orders, back, pairs["order2"])
    return np.asarray(first * second / 100)


def rgb_is_glass(orders: Sequence[Orders], pairs: pd.DataFrame, assignment: str) -> bool:
    """For a second map paired with RGB, which comes last. Decided once for a whole dataset."""
    if assignment == "alpha":
        lead = hits(orders, -1, pairs["order1"]) - hits(orders, -1, pairs["order2"])
    else:
        lead = both_right(orders, pairs, -1, 0) - both_right(orders, pairs, 0, -1)
    return bool(lead.sum() > 0)


def ceiling(pairs: pd.DataFrame) -> float:
    """The best ML-SRA that one map used twice can reach: the share of Same pairs."""
    return float(100 * (pairs["subset"] == "same").mean())
