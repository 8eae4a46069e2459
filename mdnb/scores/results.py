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


def own_layer(rows: pd.DataFrame) -> pd.Series:
    """The layer that the method's own map stands for. It is 1 in stored rows that do not say."""
    return rows.reindex(columns=["own_layer"], fill_value=1)["own_layer"]


def is_reversed(rows: pd.DataFrame) -> pd.Series:
    """Whether the row's map was scored as a constant, since its fit had a negative scale."""
    return rows.reindex(columns=["reversed"])["reversed"].notna()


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

    def reversed_fits(self) -> pd.Series:
        """For each model, the percent of its RGB maps that fit dense depth only when reversed."""
        rows = pd.concat(self.rows(metric, blind=True) for metric in ("absrel", "layer_position"))
        rows = rows[rows["prompt"] == "rgb"]
        return 100 * is_reversed(rows).groupby(rows["model"].to_numpy()).mean()

    def _summary(self, score: Score) -> pd.DataFrame:
        rows, on = self.scored[score], ["model", "subset", "metric"]
        table = summarise_scores(rows, list(score.metrics))
        layers = own_layer(rows).groupby([rows["model"], rows["prompt"]]).first()
        asked = table[table["prompt"].isin(self.methods)].join(layers, on=["model", "prompt"])
        blind = table.loc[table["prompt"].isin(score.blind), [*on, "prompt", "value"]]
        # Each row beside each blind map, of which the best in that method's place is kept.
        both = asked.merge(blind.set_axis([*on, "blind_map", "blind"], axis=1), "left", on)
        if both.empty:
            return both
        merit = pd.concat(
            score.metrics[str(name)].merit(own["blind"], own["own_layer"])
            for name, own in both.groupby("metric")
        )
        best_first = both.loc[merit.sort_values(ascending=False, kind="stable").index]
        return pd.DataFrame(best_first.drop_duplicates([*on, "prompt"]).sort_index())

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
