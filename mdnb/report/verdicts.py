"""The one place where intervals become words."""

from typing import Any, NamedTuple

import pandas as pd

from mdnb.datasets.sample import LABELS
from mdnb.methods import METHODS, controls
from mdnb.report.formats import with_interval
from mdnb.report.names import title
from mdnb.scores.intervals import difference, summarise
from mdnb.scores.results import Results, own_layer

FEWEST_SCENES = 10  # the fewest for which the intervals have been checked
LEAST_DETAIL = 10  # the percent of `detail` that a map must clearly have to show the scene
TOO_FEW = "Too few scenes to tell."
_ANSWERS = {
    "both": "Yes, it sees the glass",
    "blind only": "It beats the blind maps, but is not shown to need the glass",
    "no twins": "It beats the blind maps; without twins, whether it needs the glass is untested",
    "glass only": "It responds to the glass, but is not shown to beat every baseline",
    "neither": "There is no evidence that it finds the glass",
}


class Lead(NamedTuple):
    """A method's paired lead over the baseline that it is least sure to beat."""

    row: Any
    clear: bool
    on_all: bool  # whether that baseline was run on all the method's scenes

    def __str__(self) -> str:
        where = "" if self.on_all else f", on the {self.row.scenes} scenes that have both,"
        return f"lead over {title(self.row.prompt)}{where} is {with_interval(self.row)}"


def side(row: Any, above: str, below: str, unclear: str, level: float = 0) -> str:
    """The words that a row's interval supports."""
    if row.low > level:
        return above
    return below if row.high < level else unclear


def _table_row(results: Results, model: str, method: str, metric: str) -> Any:
    keys = results.table[["model", "prompt", "metric", "subset"]]
    found = results.table[(keys == [model, method, metric, "overall"]).all(axis=1)]
    return next(found.itertuples(), None)


def doubt(results: Results, model: str, method: str = "rgb") -> str | None:
    """Why nothing can be claimed for a model under a method, or None if something can."""
    scenes = results.table.loc[results.table["model"] == model, "scenes"]
    if not scenes.max() >= FEWEST_SCENES:
        return TOO_FEW
    ordinary = results.ordinary_pairs()
    right = summarise(ordinary[ordinary["model"] == model], ["model"], "sra2")
    if not (right["low"] > 50).all():
        return "Even on pairs with one right order, it is not clearly better than chance."
    detail = _table_row(results, model, method, "detail")
    if detail and not detail.low > LEAST_DETAIL:
        return "Its second map is not shown to keep the scene's detail, so there is no verdict."
    return None


def lead(results: Results, model: str, method: str, metric: str) -> Lead | None:
    """Over the blind maps, and the frosted picture if it was run. More is better."""
    score, rows = results.score_of(metric), results.rows(metric, blind=True)
    if not score or not (own := _table_row(results, model, method, metric)):
        return None
    compared = [method, *score.blind, controls.FROSTED.name]
    rows = rows[(rows["model"] == model) & rows["prompt"].isin(compared)]
    layer = own_layer(rows[rows["prompt"] == method]).iloc[0]
    # `difference` takes the method from each baseline, which is the lead's opposite.
    rows = rows.assign(**{metric: -score.metrics[metric].merit(rows[metric], layer)})
    leads = difference(rows, "prompt", method, ["model"], metric)
    row: Any = next(leads.assign(metric=metric).sort_values("low").itertuples())
    return Lead(row, bool(row.low > 0 and row.scenes >= FEWEST_SCENES), row.scenes >= own.scenes)


def verdict(results: Results, model: str, method: str) -> str:
    """Does this method get both layers out of this model, because of the glass?"""
    if reason := doubt(results, model, method):
        return reason
    ahead = lead(results, model, method, "ml_sra")
    if not ahead:
        return "Without labelled pairs, there is no verdict."
    evidence = f"its ML-SRA {ahead}"
    if method in METHODS and (peeks := METHODS[method].peeks):
        read = " and ".join(LABELS[label] for label in peeks)
        return f"It is given {read}, so it is no test of seeing glass: {evidence}."
    twins = lead(results, model, method, "due_to_glass")
    if not twins:
        return f"{_ANSWERS['no twins' if ahead.clear else 'neither']}: {evidence}."
    due = _table_row(results, model, method, "due_to_glass")
    needs_glass = due.low > 0 and twins.clear
    if ahead.clear:
        answer = "both" if needs_glass else "blind only"
    else:
        answer = "glass only" if needs_glass else "neither"
    return f"{_ANSWERS[answer]}: {evidence}, and {with_interval(due)} points are due to the pane."


def against_blind(results: Results, model: str, method: str, metric: str) -> str:
    """Whether one score is clearly better than every baseline's."""
    if reason := doubt(results, model, method):
        return reason
    if not (ahead := lead(results, model, method, metric)):
        return "It was not measured."
    words = side(ahead.row, "Better than", "Worse than", "Not told apart from")
    which = "every baseline" if ahead.clear else "the best baseline"
    return f"{words} {which}: its {ahead}."


def claim(
    results: Results, row: Any, above: str, below: str, unclear: str, level: float = 0
) -> str:
    """A sentence for a row of `summarise` or `difference`, unless there is a doubt."""
    if reason := doubt(results, row.model, getattr(row, "prompt", "rgb")):
        return reason
    if pd.isna(row.low) or row.scenes < FEWEST_SCENES:
        return TOO_FEW
    return f"{side(row, above, below, unclear, level)}: {with_interval(row)}."
