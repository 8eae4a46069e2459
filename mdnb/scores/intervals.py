"""Means with 95% intervals. Pairs of one scene are not independent, so scenes are resampled."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mdnb.core.arrays import Array

RESAMPLES = 2000
_AT_ONCE = 100


def _bounds(sums: Array, counts: Array) -> Array:
    """Percentile bounds of each column's ratio; rows are scenes."""
    scenes, rng, ratios = len(sums), np.random.default_rng(0), []
    with np.errstate(invalid="ignore"), warnings.catch_warnings(action="ignore"):
        for _ in range(RESAMPLES // _AT_ONCE):
            drawn = rng.integers(scenes, size=(_AT_ONCE, scenes))
            weights = np.array([np.bincount(row, minlength=scenes) for row in drawn], float)
            ratios.append((weights @ sums) / (weights @ counts))
        bounds = np.nanpercentile(np.concatenate(ratios), [2.5, 97.5], axis=0)
    # One scene says nothing about how scenes vary.
    return np.where((counts > 0).sum(axis=0) > 1, bounds, np.nan)


def summarise(rows: pd.DataFrame, by: Sequence[str], value: str = "value") -> pd.DataFrame:
    """The mean of `value` in each group, as `value`, `low`, `high`, `n` and `scenes`.

    The interval resamples the rows' `scene` column or, if they have none, their `image` column.
    A row with a `weight` counts as that many rows.
    """
    rows = rows.dropna(subset=[value])
    if rows.empty:
        return pd.DataFrame(columns=[*by, "value", "low", "high", "n", "scenes"])
    groups = rows.groupby(list(by), sort=False, observed=True)
    scene, names = pd.factorize(rows["scene" if "scene" in rows else "image"], sort=True)
    shape = len(names), groups.ngroups
    cell = scene * shape[1] + groups.ngroup().to_numpy()
    weight = rows["weight"].to_numpy(float) if "weight" in rows else np.ones(len(rows))
    sums, counts = (
        np.bincount(cell, weights, shape[0] * shape[1]).reshape(shape).astype(float)
        for weights in (rows[value].to_numpy(float) * weight, weight)
    )
    low, high = _bounds(sums, counts)
    n = counts.sum(axis=0)
    table = groups.size().reset_index()[list(by)]
    table = table.assign(value=sums.sum(axis=0) / n, low=low, high=high, n=n.astype(int))
    return table.assign(scenes=(counts > 0).sum(axis=0))


def changes(
    rows: pd.DataFrame, column: str, baseline: str, by: Sequence[str], value: str = "value"
) -> pd.DataFrame:
    """The rows of each other level of `column`, with `value` less that of the `baseline` row."""
    keys = [*by, "image", *(part for part in ("pair", "tuples") if part in rows)]
    is_baseline = rows[column] == baseline
    base = rows.loc[is_baseline, [*keys, value]].rename(columns={value: "_baseline"})
    paired = rows[~is_baseline].merge(base, on=keys, validate="many_to_one")
    paired[value] = paired[value] - paired.pop("_baseline")
    return paired


def difference(
    rows: pd.DataFrame, column: str, baseline: str, by: Sequence[str], value: str = "value"
) -> pd.DataFrame:
    """Each level of `column` minus its `baseline` on the same pairs, with a paired interval."""
    return summarise(changes(rows, column, baseline, by, value), [*by, column], value)
