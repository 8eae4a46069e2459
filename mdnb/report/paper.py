"""The paper's published figures, in the tidy table's form."""

import numpy as np
import pandas as pd

from mdnb.datasets import MD3K_PAIRS
from mdnb.io.files import bundled
from mdnb.scores.results import COLUMNS

PAIRS = MD3K_PAIRS | {"overall": sum(MD3K_PAIRS.values())}


def published() -> pd.DataFrame:
    """Every figure of the paper's tables, as printed, with the `table` that it stands in.

    The paper gives no intervals, so `low` and `high` are empty. `n` is filled for MD-3K.
    """
    table = pd.read_csv(bundled("data/published.csv"), dtype={"table": str})
    n = table["subset"].map(PAIRS).where(table["dataset"] == "md3k").astype("Int64")
    return table.assign(source="published", low=np.nan, high=np.nan, n=n)[[*COLUMNS, "table"]]


def published_with_overall() -> pd.DataFrame:
    """`mdnb.published`, plus Overall ML-SRA where the paper prints only Same and Reverse."""
    table = published()
    keys = ["source", "dataset", "model", "prompt", "metric"]
    wide = table.query("metric == 'ml_sra'").pivot(index=keys, columns="subset", values="value")
    wide = wide[wide["overall"].isna()]
    right = wide["same"] * PAIRS["same"] + wide["reverse"] * PAIRS["reverse"]
    derived = (right / PAIRS["overall"]).dropna().round(1).reset_index(name="value")
    derived = derived.assign(subset="overall", n=PAIRS["overall"], table="derived")
    return pd.concat([table, derived], ignore_index=True)
