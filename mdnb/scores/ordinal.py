"""SRA, alpha and ML-SRA."""

from collections.abc import Sequence

import pandas as pd

from mdnb.scores.intervals import summarise

ASSIGNMENTS = ("alpha", "best")
# The mask baselines build layer 1 out of the RGB map, so they need no assignment.
MASK_PROMPTS = ("mask-true", "mask-predicted")
_KEYS = ["model", "image", "pair"]


def with_overall(rows: pd.DataFrame) -> pd.DataFrame:
    """Every row twice: under `overall`, and under its own subset."""
    return pd.concat(
        [rows.assign(subset="overall"), rows.sort_values("subset", ascending=False, kind="stable")],
        ignore_index=True,
    )


def by_subset(rows: pd.DataFrame, metrics: Sequence[str]) -> pd.DataFrame:
    """Means and intervals of per-pair columns, for each model, prompt and subset."""
    keys = ["model", "prompt", "subset"]
    long = with_overall(rows[[*keys, "image", *metrics]])
    tables = [summarise(long, keys, metric).assign(metric=metric) for metric in metrics]
    return pd.concat(tables, ignore_index=True)


def with_alpha(trials: pd.DataFrame) -> pd.DataFrame:
    return trials.assign(alpha=trials["sra2"] - trials["sra1"])


def paired(trials: pd.DataFrame, assignment: str = "alpha") -> pd.DataFrame:
    """Each prompt's trials beside RGB's, with `ml_sra` (0 to 100) and the `rgb_layer` used.

    RGB's layer is chosen once for a model, or under `best` once for a model and prompt.
    """
    rgb = trials.loc[trials["prompt"] == "rgb", [*_KEYS, "sra1", "sra2"]]
    both = trials[trials["prompt"] != "rgb"].merge(rgb, on=_KEYS, suffixes=("", "_rgb"))
    rgb_first = both["sra1_rgb"] * both["sra2"] / 100
    rgb_second = both["sra2_rgb"] * both["sra1"] / 100
    lead = rgb_first - rgb_second if assignment == "best" else both["sra1_rgb"] - both["sra2_rgb"]
    first = lead.groupby([both["model"], both["prompt"]]).transform("sum") > 0
    first &= ~both["prompt"].isin(MASK_PROMPTS)
    return both.assign(ml_sra=rgb_first.where(first, rgb_second), rgb_layer=2 - first.astype(int))


def ceiling(pairs: pd.DataFrame) -> float:
    """The best ML-SRA that one map used twice can reach: the share of Same pairs."""
    return float(100 * (pairs["subset"] == "same").mean())
