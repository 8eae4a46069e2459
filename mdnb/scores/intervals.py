"""Means with 95% intervals. Pairs of one scene are not independent, so scenes are resampled."""

import warnings
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from mdnb.core.arrays import Array

RESAMPLES = 2000
_AT_ONCE = 100


@lru_cache(maxsize=2)
def _draws(scenes: int) -> list[Array]:
    """How often each scene is drawn in each resample, in blocks."""
    rng = np.random.default_rng(0)
    blocks = (rng.integers(scenes, size=(_AT_ONCE, scenes)) for _ in range(RESAMPLES // _AT_ONCE))
    return [np.array([np.bincount(row, minlength=scenes) for row in b], np.uint8) for b in blocks]


def _bounds(sums: Array, counts: Array) -> Array:
    """Percentile bounds of each column's ratio; rows are scenes."""
    with np.errstate(invalid="ignore"), warnings.catch_warnings(action="ignore"):
        ratios = [(drawn @ sums) / (drawn @ counts) for drawn in _draws(len(sums))]
        bounds = np.nanpercentile(np.concatenate(ratios), [2.5, 97.5], axis=0)
    # One scene says nothing about how scenes vary.
    return np.where((counts > 0).sum(axis=0) > 1, bounds, np.nan)


def summarise_columns(
    rows: pd.DataFrame, by: Sequence[str], columns: Sequence[str]
) -> pd.DataFrame:
    """`summarise` for several columns at once, which the table names under `_column`."""
    groups = rows.groupby(list(by), sort=False, observed=True)
    scene, names = pd.factorize(rows["scene" if "scene" in rows else "image"], sort=True)
    shape = len(names), groups.ngroups
    cell = scene * shape[1] + groups.ngroup().to_numpy()
    weight = rows["weight"].to_numpy(float) if "weight" in rows else np.ones(len(rows))
    sums, counts = (np.empty((shape[0], len(columns) * shape[1])) for _ in range(2))
    for place, column in enumerate(columns):
        values = rows[column].to_numpy(float)
        known = ~np.isnan(values)
        for totals, addends in ((sums, values * weight), (counts, weight)):
            total = np.bincount(cell[known], addends[known], shape[0] * shape[1])
            totals[:, place * shape[1] : (place + 1) * shape[1]] = total.reshape(shape)
    if not (scored := counts.any(axis=1)).all():
        sums, counts = sums[scored], counts[scored]
    low, high = _bounds(sums, counts) if scored.any() else (np.nan, np.nan)
    n = counts.sum(axis=0)
    keys = groups.size().reset_index()[list(by)]
    table = pd.concat([keys.assign(_column=column) for column in columns], ignore_index=True)
    means = sums.sum(axis=0) / np.where(n > 0, n, np.nan)
    table = table.assign(value=means, low=low, high=high, n=n.astype(int))
    return table.assign(scenes=(counts > 0).sum(axis=0)).query("n > 0")


def summarise(rows: pd.DataFrame, by: Sequence[str], value: str = "value") -> pd.DataFrame:
    """The mean of `value` in each group, as `value`, `low`, `high`, `n` and `scenes`.

    The interval resamples the rows' `scene` column or, if they have none, their `image` column.
    A row with a `weight` counts as that many rows.
    """
    rows = rows.dropna(subset=[value])
    if rows.empty:
        return pd.DataFrame(columns=[*by, "value", "low", "high", "n", "scenes"])
    return summarise_columns(rows, by, [value]).drop(columns="_column")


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
