"""Means with 95% intervals. The pairs of one scene are not independent, so scenes are the units.

The interval is Wilson's, on an effective number of trials that follows from how much the scenes
vary. `tools/measurements/coverage.py` measures how often it holds the truth.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from mdnb.core.arrays import Array
from mdnb.scores import METRICS

Limits = tuple[float, float]

_SCALES = {"percent": (0, 100), "points": (-100, 100), "ratio": (0, np.inf)}
# Scenes that agree do not show that all scenes would. So this much variance, in squares of the
# score's range, is added to theirs.
_UNSEEN_VARIANCE = 0.15
_UNSEEN_RANGES = 1.5  # how far beyond its scenes a score without a limit is taken to reach


def limits_of(rows: pd.DataFrame, column: str) -> Limits:
    """The ends of a column's scale, where they are known. Rows from `changes` are signed."""
    values = rows[column].dropna()
    unit = METRICS[column].unit if column in METRICS else ""
    if not unit and values.abs().isin([0, 100]).all():
        unit = "percent"
    bottom, top = _SCALES.get(unit, (-np.inf, np.inf))
    is_signed = "minus" in rows or (values < 0).any()
    return -top if is_signed else bottom, top


def _wilson_low(share: Array, trials: Array, quantile: Array) -> Array:
    """The lower end of Wilson's interval, with the continuity correction of half a trial."""
    share, pull = (share - 0.5 / trials).clip(min=0), quantile**2 / trials
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return np.asarray((share + pull / 2 - half) / (1 + pull))


def interval(sums: Array, counts: Array, limits: Limits) -> tuple[Array, Array]:
    """Of the mean of each column, from the sum and the count of its values in each scene (row).

    It is NaN for one scene, and where the scenes agree on a score that has no limits.
    """
    scenes, total = (counts > 0).sum(axis=0), counts.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean, scene_means = sums.sum(axis=0) / total, sums / counts
        least, most = np.nanmin(scene_means, axis=0), np.nanmax(scene_means, axis=0)
        reach = _UNSEEN_RANGES * (most - least)
        bottom = np.minimum(least, limits[0]) if np.isfinite(limits[0]) else least - reach
        top = np.maximum(most, limits[1]) if np.isfinite(limits[1]) else most + reach
        span = top - bottom
        share = ((mean - bottom) / span).clip(0, 1)

        # The jackknife: how far the mean moves without each scene. It allows for unequal scenes.
        moves = (sums - mean * counts) / (total - counts) / span
        squares = scenes * (scenes - 1) * (moves**2).sum(axis=0)
        binomial = scenes * share * (1 - share)
        trials = scenes * (binomial + _UNSEEN_VARIANCE) / (squares + _UNSEEN_VARIANCE)

        quantile = stdtrit(scenes - 1, 0.975)
        low = bottom + span * _wilson_low(share, trials, quantile)
        high = top - span * _wilson_low(1 - share, trials, quantile)
    known = (scenes > 1) & ((most > least) | np.isfinite(limits[1]))
    return np.where(known, low, np.nan), np.where(known, high, np.nan)


def summarise(
    rows: pd.DataFrame, by: Sequence[str], value: str = "value", limits: Limits | None = None
) -> pd.DataFrame:
    """The mean of `value` in each group, as `value`, `low`, `high`, `n` and `scenes`.

    The scenes are the rows' `scene` column or, if they have none, their `image` column. A row with
    a `weight` counts as that many rows. `limits` are the ends of the scale; they are known for a
    metric, and for a column that holds only 0 and 100.
    """
    rows = rows.dropna(subset=[value, *by])
    if rows.empty:
        return pd.DataFrame(columns=[*by, "value", "low", "high", "n", "scenes"])
    groups = rows.groupby(list(by), sort=False, observed=True)
    scene, names = pd.factorize(rows["scene" if "scene" in rows else "image"], sort=True)
    cell = scene, groups.ngroup().to_numpy()
    weight = rows["weight"].to_numpy(float) if "weight" in rows else 1.0
    sums, counts = np.zeros((2, len(names), groups.ngroups))
    np.add.at(sums, cell, weight * rows[value].to_numpy(float))
    np.add.at(counts, cell, weight)
    low, high = interval(sums, counts, limits or limits_of(rows, value))
    n, scenes = counts.sum(axis=0), (counts > 0).sum(axis=0)
    keys = groups.size().index.to_frame(index=False)
    return keys.assign(
        value=sums.sum(axis=0) / n, low=low, high=high, n=n.astype(int), scenes=scenes
    )


def changes(
    rows: pd.DataFrame, column: str, baseline: str, by: Sequence[str], value: str = "value"
) -> pd.DataFrame:
    """The rows of each other level of `column`, with `value` less that of the `baseline` row.

    A new column, `minus`, holds what was taken away.
    """
    keys = [*by, "image", *(part for part in ("pair", "tuples") if part in rows)]
    rows = rows.drop(columns="minus", errors="ignore")
    is_baseline = rows[column] == baseline
    base = rows.loc[is_baseline, [*keys, value]].rename(columns={value: "minus"})
    paired = rows[~is_baseline].merge(base, on=keys, validate="many_to_one")
    paired[value] = paired[value] - paired["minus"]
    return paired


def difference(
    rows: pd.DataFrame, column: str, baseline: str, by: Sequence[str], value: str = "value"
) -> pd.DataFrame:
    """Each level of `column` minus its `baseline` on the same pairs, with a paired interval."""
    return summarise(changes(rows, column, baseline, by, value), [*by, column], value)
