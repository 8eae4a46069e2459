"""Scored rows, and the tidy table that sums them up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from mdnb.core.errors import unknown
from mdnb.engine.tuples import SIZES
from mdnb.scores import METRICS
from mdnb.scores.base import Score
from mdnb.scores.intervals import summarise

COLUMNS = ["source", "dataset", "model", "prompt", "subset", "metric", "value", "low", "high", "n"]
BASELINE = ["blind", "blind_map"]
_KEYS = ["model", "prompt", "subset", "metric"]


def with_overall(rows: pd.DataFrame) -> pd.DataFrame:
    """Every row under `overall`, and again under its own subset if it has one."""
    overall = rows.assign(subset="overall")
    if "subset" not in rows:
        return overall
    own = rows.sort_values("subset", ascending=False, kind="stable")
    # Tuples go by their size, and other subsets stay as they are.
    sizes = {name: size for size, name in SIZES.items()}
    own = own.sort_values("subset", key=lambda names: names.map(sizes), kind="stable")
    return pd.concat([overall, own], ignore_index=True)


def _means(long: pd.DataFrame) -> pd.Series:
    value = long["value"].astype(float)
    weight = long["weight"].where(value.notna(), 0)
    groups = long.assign(value=value * weight, weight=weight).groupby(_KEYS, sort=False)
    return groups["value"].sum() / groups["weight"].sum()


@dataclass(frozen=True, eq=False)
class Results:
    """What some models scored on one dataset.

    Attributes:
        name: The dataset's.
        methods: The names of those that were asked for, RGB first.
        scored: For each score, a row for each model, method and image or pair.
    """

    name: str
    methods: Sequence[str]
    scored: dict[Score, pd.DataFrame]

    def score_of(self, metric: str) -> Score | None:
        """The score that gives a metric, if the dataset and the methods allow it."""
        if metric not in METRICS:
            raise unknown("metric", metric, METRICS)
        return next((score for score in self.scored if metric in score.metrics), None)

    def rows(self, metric: str, blind: bool = False) -> pd.DataFrame:
        """A row for each model, method and image or pair. With `blind`, the blind maps' too.

        It has no rows if the dataset lacks the labels for this metric.
        """
        if not (score := self.score_of(metric)):
            return pd.DataFrame(columns=["model", "prompt", "image", "scene", "subset", metric])
        rows = self.scored[score]
        return rows if blind else rows[rows["prompt"].isin(self.methods)]

    def ordinary_pairs(self) -> pd.DataFrame:
        """RGB's rows for the pairs that have one right order, which `sra2` scores."""
        if self.score_of("sra"):
            return self.rows("sra").query("prompt == 'rgb'")
        return self.rows("sra2").query("prompt == 'rgb' and subset == 'same'")

    def _summary(self, score: Score) -> pd.DataFrame:
        rows = self.scored[score]
        where = [column for column in ("model", "prompt", "scene", "subset") if column in rows]
        wide = rows[[*where, *score.metrics]].assign(weight=rows.get("weight", 1))
        long = with_overall(wide).melt(
            ["model", "prompt", "scene", "subset", "weight"], var_name="metric"
        )
        blind = _means(long[long["prompt"].isin(score.blind)])
        best = blind.reset_index(name="blind").rename(columns={"prompt": "blind_map"})
        sign = [-1 if score.metrics[name].better == "higher" else 1 for name in best["metric"]]
        best = best.iloc[(best["blind"] * sign).argsort(kind="stable")]
        on = ["model", "subset", "metric"]
        asked = summarise(long[long["prompt"].isin(self.methods)], _KEYS)
        return asked.merge(best.drop_duplicates(on), how="left", on=on)

    @cached_property
    def table(self) -> pd.DataFrame:
        """Every score with its 95% interval, beside the best that a `blind` map gets."""
        if not self.scored:
            return pd.DataFrame(columns=[*COLUMNS, *BASELINE, "scenes"])
        table = pd.concat(map(self._summary, self.scored), ignore_index=True)
        # Models, and methods within them, keep the order in which they were asked for.
        places = {"model": list(table["model"].unique()), "prompt": list(self.methods)}
        table = table.sort_values(list(places), key=lambda c: c.map(places[str(c.name)].index))
        table = table.assign(source="measured", dataset=self.name)
        return table[[*COLUMNS, *BASELINE, "scenes"]].reset_index(drop=True)
