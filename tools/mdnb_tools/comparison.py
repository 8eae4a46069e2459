"""Two models on the same pairs and images: what changed, where, and whether that is worse."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from mdnb.core.errors import MdnbError, some, unknown
from mdnb.report import verdicts
from mdnb.report.formats import number, with_interval
from mdnb.scores import METRICS
from mdnb.scores.base import Score
from mdnb.scores.groups import ALL
from mdnb.scores.results import Results, is_reversed, own_layer, summarise_scores, with_overall

_KEYS = ["prompt", "subset", "metric"]
_COLUMNS = ["a", "b", "value", "low", "high", "n", "scenes", "change"]
_HEADLINES = ("ml_sra", "sra1", "sra", "tuples_all", "tuples_first", "absrel", "mask_iou")
_SHOWN = 5
_ROUNDING = 1e-6  # float32 maps that differ in their last bits move a score by less
WORSE = "worse"


def change(row: Any) -> str:
    """For a paired gain in merit: `better`, `worse`, `unclear`, or `too few scenes`."""
    if row.scenes < verdicts.FEWEST_SCENES:
        return "too few scenes"
    if abs(row.value) <= _ROUNDING:
        return "unclear"
    return verdicts.side(row, "better", WORSE, "unclear")


class Gate(NamedTuple):
    """A metric to watch, under one method or under each."""

    method: str | None
    metric: str
    subset: str

    @classmethod
    def read(cls, text: str) -> "Gate":
        """`[METHOD/]METRIC[/SUBSET]`."""
        parts = text.split("/")
        if not (places := [place for place, part in enumerate(parts) if part in METRICS]):
            raise unknown("metric", parts[min(1, len(parts) - 1)], METRICS)
        method, subset = "/".join(parts[: places[0]]), "/".join(parts[places[0] + 1 :])
        return cls(method or None, parts[places[0]], subset or "overall")

    def rows(self, table: pd.DataFrame) -> pd.DataFrame:
        """Its rows of a comparison. A gate that could never close is a mistake."""
        table = table[table["group"] == ALL] if "group" in table else table
        own = table[table["metric"] == self.metric]
        found = own[own["subset"] == self.subset]
        found = found[found["prompt"] == self.method] if self.method else found
        if found.empty:
            others = map(_key, own.itertuples()) if len(own) else table["metric"].unique()
            raise MdnbError(
                f"{'/'.join(filter(None, self))} was not measured for both models. "
                f"These were: {some(list(others), 20)}."
            )
        if found["scenes"].min() < verdicts.FEWEST_SCENES:
            raise MdnbError(
                f"{self.metric} has {found['scenes'].min()} scenes, and --fail-if-worse needs "
                f"{verdicts.FEWEST_SCENES}: fewer are too few to tell."
            )
        return found


def _key(row: Any) -> str:
    return f"{row.prompt}/{row.metric}/{row.subset}".removesuffix("/overall")


def _aligned(a: Results, b: Results, score: Score) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that both have, in one order."""
    first, second = (
        rows[rows["prompt"].isin(own.methods)].set_index(
            [column for column in ("prompt", "image", "pair", "tuples") if column in rows]
        )
        for own, rows in ((a, a.scored[score]), (b, b.scored[score]))
    )
    shared = first.index[first.index.isin(second.index)]
    return first.loc[shared].reset_index(), second.loc[shared].reset_index()


def _gains(first: pd.DataFrame, second: pd.DataFrame, metric: str) -> pd.Series:
    """How much better each row of the second is."""
    before, after = (
        METRICS[metric].merit(rows[metric], own_layer(rows)) for rows in (first, second)
    )
    # A constant may lie near a pane, but a map that is scored as one for being reversed has lost.
    mended = is_reversed(first).astype(int) - is_reversed(second)
    return (after - before).where(mended == 0, mended * (after - before).abs())


def _summary(a: Results, b: Results, score: Score) -> pd.DataFrame:
    first, second = _aligned(a, b, score)
    if first.empty:
        return pd.DataFrame()
    metrics, paired = list(score.metrics), second.assign(minus="A")  # which marks differences
    gaps = paired.assign(**{metric: second[metric] - first[metric] for metric in metrics})
    gains = paired.assign(**{metric: _gains(first, second, metric) for metric in metrics})
    table, gained, before, after = (
        summarise_scores(rows, metrics).set_index(_KEYS) for rows in (gaps, gains, first, second)
    )
    words = [change(row) for row in gained.itertuples()]
    return table.assign(a=before["value"], b=after["value"], change=words).reset_index()


def differences(a: Results, b: Results, groups: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """For each score that both have: `a`, `b`, and B less A as `value`, with a paired interval."""
    parts, others = a.split(groups), b.split(groups)
    tables = [
        _summary(part, others[group], score).assign(group=group)
        for group, part in parts.items()
        for score in part.scored
        if group in others and score in others[group].scored
    ]
    if not (tables := [table for table in tables if len(table)]):
        raise MdnbError(f"The two models have no score in common on {a.name}.")
    table = pd.concat(tables, ignore_index=True)
    table = table.sort_values("prompt", key=lambda c: c.map(list(a.methods).index), kind="stable")
    return table[[*_KEYS, *(["group"] if groups else []), *_COLUMNS]].reset_index(drop=True)


def as_lines(table: pd.DataFrame) -> list[list[str]]:
    """A header, and a line for each row. Those of one metric stand together."""
    names = ["prompt", "metric", "subset", *(["group"] if "group" in table else [])]
    order = table.groupby(["prompt", "metric"], sort=False).ngroup().argsort(kind="stable")
    lines = [[*names, "A", "B", "B - A", "n", "change"]]
    row: Any
    for row in table.iloc[order].itertuples():
        values = [number(row.a, row.metric), number(row.b, row.metric), with_interval(row)]
        lines.append([*(getattr(row, name) for name in names), *values, str(row.n), row.change])
    return lines


def headline(table: pd.DataFrame) -> Any:
    """The row whose scenes are listed if no gate names one: a model's own layers come first."""
    rows = table[table["metric"].isin(_HEADLINES) & (table["subset"] == "overall")]
    rank = 2 * rows["metric"].map(_HEADLINES.index) + (rows["prompt"] != "native")
    return next((rows.loc[[rank.idxmin()]] if len(rows) else table).itertuples())


def scene_lines(a: Results, b: Results, row: Any) -> list[list[str]]:
    """A header, and the scenes where a row's score worsened most and improved most."""
    score = a.score_of(row.metric)
    assert score
    first, second = _aligned(a, b, score)
    before, after = first[row.metric], second[row.metric]
    rows = second.assign(a=before, b=after, gap=after - before)
    rows = with_overall(rows.assign(gain=_gains(first, second, row.metric)))
    rows = rows[(rows["prompt"] == row.prompt) & (rows["subset"] == row.subset)]
    rows = rows.dropna(subset="gap")
    weight = rows["weight"] if "weight" in rows else pd.Series(1, rows.index)
    sums = rows[["a", "b", "gap", "gain"]].mul(weight, axis=0).groupby(rows["scene"]).sum()
    scenes = sums.div(weight.groupby(rows["scene"]).sum(), axis=0)
    gain = scenes.pop("gain")
    ends = {
        WORSE: gain[gain < 0].nsmallest(_SHOWN),
        "better": gain[gain > 0].nlargest(_SHOWN),
    }
    return [["scene", "change", "A", "B", "B - A"]] + [
        [str(scene), word, *(number(value, row.metric) for value in scenes.loc[scene])]
        for word, end in ends.items()
        for scene in end.index
    ]


def gate_lines(watched: pd.DataFrame) -> Iterator[str]:
    row: Any
    for row in watched.itertuples():
        outcome = "FAILED" if row.change == WORSE else "passed"
        yield f"Gate {outcome}: {_key(row)} changed by {with_interval(row)}."
