"""Scored rows, and the tidy table that sums them up."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from mdnb.core.errors import unknown
from mdnb.engine.tuples import SIZES
from mdnb.scores import METRICS
from mdnb.scores.base import Score
from mdnb.scores.groups import ALL
from mdnb.scores.intervals import summarise

COLUMNS = ["source", "dataset", "model", "prompt", "subset", "metric", "value", "low", "high", "n"]
BASELINE = ["blind", "blind_map"]
_KEYS = ["model", "prompt", "subset"]


def with_overall(rows: pd.DataFrame) -> pd.DataFrame:
    """Every row under `overall`, and again under its own subset if it has one."""
    overall = rows.assign(subset="overall")
    if "subset" not in rows:
        return overall
    # Tuples go by their size, and other subsets from Same to Reverse.
    names = sorted(rows["subset"].dropna().unique(), reverse=True)
    order = pd.Index(dict.fromkeys([*SIZES.values(), *names]))
    own = rows.iloc[order.get_indexer(pd.Index(rows["subset"])).argsort(kind="stable")]
    return pd.concat([overall, own], ignore_index=True)


def summarise_scores(rows: pd.DataFrame, metrics: Sequence[str]) -> pd.DataFrame:
    """A row for each metric, model, method and subset of scored rows."""
    # As categories, the names of a million rows take a few bytes each.
    names = {name: pd.Categorical(rows[name]) for name in ("model", "prompt", "scene")}
    kept = [name for name in ("subset", "weight", "minus", *metrics) if name in rows]
    rows = with_overall(rows[kept].assign(**names)).astype({"subset": "category"})
    tables = [summarise(rows, _KEYS, metric).assign(metric=metric) for metric in metrics]
    table = pd.concat([table for table in tables if len(table)], ignore_index=True)
    return table.astype(dict.fromkeys(_KEYS, str))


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

    def only(self, images: Collection[str]) -> "Results":
        """The results on these images. RGB keeps the layer that it has on the whole dataset."""
        scored = {score: rows[rows["image"].isin(images)] for score, rows in self.scored.items()}
        return Results(self.name, self.methods, {s: r for s, r in scored.items() if len(r)})

    def split(self, groups: Mapping[str, Collection[str]]) -> dict[str, "Results"]:
        """The whole, as `all`, and then each group of images that has any score."""
        parts = {ALL: self} | {group: self.only(images) for group, images in groups.items()}
        return {group: part for group, part in parts.items() if part.scored}

    def ordinary_pairs(self) -> pd.DataFrame:
        """RGB's rows for the pairs that have one right order, which `sra2` scores."""
        if self.score_of("sra"):
            return self.rows("sra", blind=True).query("prompt == 'rgb'")
        return self.rows("sra2", blind=True).query("prompt == 'rgb' and subset == 'same'")

    def _summary(self, score: Score) -> pd.DataFrame:
        table = summarise_scores(self.scored[score], list(score.metrics))
        best = table.loc[table["prompt"].isin(score.blind), [*_KEYS, "metric", "value"]]
        best = best.rename(columns={"prompt": "blind_map", "value": "blind"})
        sign = [-1 if score.metrics[name].better == "higher" else 1 for name in best["metric"]]
        best = best.iloc[(best["blind"] * sign).argsort(kind="stable")]
        on = ["model", "subset", "metric"]
        asked = table[table["prompt"].isin(self.methods)]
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
