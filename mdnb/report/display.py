"""Computed sentences. They are text, so nbval checks every number in them."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import pandas as pd
from IPython.display import display

from mdnb.report import verdicts
from mdnb.report.names import named
from mdnb.scores.results import Results


def say(text: str | Iterable[str]) -> None:
    """Show Markdown. Several texts become a list."""
    body = text if isinstance(text, str) else "\n".join(f"- {line}" for line in dict.fromkeys(text))
    if body:
        display({"text/markdown": body}, raw=True)


def _subject(row: Any, about: Sequence[str]) -> str:
    return ", ".join(named(str(getattr(row, column))) for column in ("model", *about))


def say_claims(
    results: Results,
    rows: pd.DataFrame,
    above: str,
    below: str,
    unclear: str = "No clear difference",
    about: Sequence[str] = (),
) -> None:
    """For each row of `summarise` or `difference`, the words that its interval supports.

    The interval is compared with zero. `about` names the columns that tell a model's rows apart.
    """
    say(
        f"{_subject(row, about)}: {verdicts.claim(results, row, above, below, unclear)}"
        for row in rows.itertuples()
    )


def say_verdicts(
    results: Results, method: str = "lvp", metric: str | None = None, models: Sequence[str] = ()
) -> None:
    """For each model: does this method find the glass? With a `metric`: does it beat blind maps?

    `models` names those to speak of; by default, all that have the method.
    """
    for_model = partial(verdicts.against_blind, metric=metric) if metric else verdicts.verdict
    names = models or results.table.loc[results.table["prompt"] == method, "model"].unique()
    say(f"{named(model)}: {for_model(results, model, method)}" for model in names)
