"""How a prediction orders the labelled pairs. Every ordinal score starts here."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap, Prediction, nearness
from mdnb.datasets.sample import Sample
from mdnb.engine.readouts import Readout

# For each layer, a text with one of these marks a pair.
Orders = list[str]
_FIRST_NEARER, _SECOND_NEARER, _TIE, _COIN = "1", "2", "=", "?"


def pair_table(samples: Sequence[Sample]) -> pd.DataFrame:
    """One row for each labelled pair. An order is +1 if the first point is nearer, else -1."""
    rows = []
    for sample in samples:
        image = sample.name, sample.scene or sample.name, sample.group
        for number, pair in enumerate(sample.pairs):
            rows.append((*image, number, pair.subset, *pair.first, *pair.second, *pair[2:]))
    where = ["image", "scene", "kind", "pair", "subset"]
    return pd.DataFrame(rows, columns=[*where, "x1", "y1", "x2", "y2", "order1", "order2"])


def read_orders(sample: Sample, prediction: Prediction) -> Orders:
    orders = []
    for layer in prediction.layers:
        at_points = DepthMap(layer.at(sample.points, sample.size), layer.kind)
        first, second = nearness(at_points.values, layer.kind).T
        # A pair with a point that has no prediction has no order, and is wrong as a tie is.
        tied = (first == second) | at_points.holes.any(axis=1)
        marks = [_TIE, _FIRST_NEARER, _SECOND_NEARER]
        orders.append("".join(np.select([tied, first > second, first < second], marks, _COIN)))
    return orders


ORDERS = Readout("orders", read_orders, ("pairs",), version=1)


def _of_layer(orders: Sequence[Orders], layer: int) -> Array:
    return np.array([mark for each in orders for mark in each[layer]], "U1")


def hits(orders: Sequence[Orders], layer: int, truth: pd.Series) -> Array:
    """100 where that layer has the true order and 0 where not. A tie is wrong; a coin gets 50."""
    given, true = _of_layer(orders, layer), np.where(truth > 0, _FIRST_NEARER, _SECOND_NEARER)
    return np.where(given == _COIN, 50.0, 100.0 * (given == true))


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
