"""Computed sentences and tables. Both are text, so nbval checks every number in them."""

import html
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import pandas as pd
from IPython.display import display

from mdnb.datasets.sample import Dataset
from mdnb.report import verdicts
from mdnb.report.formats import markdown_text, number, with_interval
from mdnb.scores.results import Results

TITLES = {"md3k": "MD-3K", "da2k": "DA-2K", "nyu": "NYUv2", "kitti": "KITTI", "eth3d": "ETH3D"}
TITLES |= {
    "glassrooms": "GlassRooms",
    "glassrooms-twins": "GlassRooms twins",
    "middlebury": "Middlebury",
}
TITLES |= {"glassrooms-cues": "GlassRooms cue sweep", "glassrooms-walk": "the GlassRooms walk"}
TITLES |= {"glassrooms2": "GlassRooms 2", "glassrooms2-twins": "GlassRooms 2 twins"}
TITLES |= {"glassrooms2-cues": "GlassRooms 2 cue sweep", "glassrooms2-traps": "GlassRooms 2 traps"}
TITLES |= {"glassrooms2-tuples": "GlassRooms 2 tuples"}
TITLES |= {"gdd": "GDD", "gdd-pairs": "GDD (model-labelled pairs)", "cleargrasp": "ClearGrasp"}
TITLES |= {"kitti-sample": "a KITTI sample", "nyu-sample": "an NYUv2 sample"}
TITLES |= {"cleargrasp-sample": "a ClearGrasp sample", "real-panes": "real panes"}
TITLES |= {"gdd-pairs-painted": TITLES["gdd-pairs"], "prompt-search": "tuning renders"}
TITLES |= {"real-panes-twins": "photographs taken without a pane"}
WORDS = {"glass_score": "Glass score", "due_to_glass": "Due to the glass", "detail": "Detail"}
WORDS |= {"sra1": "SRA(1)", "sra2": "SRA(2)", "ml_sra": "ML-SRA", "sra": "SRA", "absrel": "AbsRel"}
WORDS |= {"overall": "Overall", "same": "Same", "reverse": "Reverse", "rgb": "RGB", "lvp": "LVP"}


def origin(source: str, dataset: str) -> str:
    return f"{source.capitalize()} on {TITLES.get(dataset, dataset)}"


def named(name: str) -> str:
    """A model's or dataset's name, safe inside a sentence."""
    return TITLES.get(name) or f"**{markdown_text(name)}**"


def say(text: str | Iterable[str]) -> None:
    """Show Markdown. Several texts become a list."""
    body = text if isinstance(text, str) else "\n".join(f"- {line}" for line in dict.fromkeys(text))
    if body:
        display({"text/markdown": body}, raw=True)


def _cells(tag: str, texts: Iterable[Any]) -> str:
    return "".join(f"<{tag}>{html.escape(str(text))}</{tag}>" for text in texts)


def _score_cell(row: Any, digits: int | None) -> str:
    """The interval and the baseline are set apart, so that they can drop below the value."""
    value, bracket, interval = with_interval(row, digits).partition(" [")
    parts = [value]
    if bracket:
        parts.append(f"<small>[{interval}</small>")
    if pd.notna(row.blind):
        baseline = number(row.blind, getattr(row, "metric", ""), digits)
        parts.append(f'<small class="blind">blind {baseline}</small>')
    return f"<td>{' '.join(parts)}</td>"


def show(
    rows: pd.DataFrame,
    index: Sequence[str],
    columns: Sequence[str] = (),
    dataset: Dataset | Results | None = None,
    digits: int | None = None,
) -> None:
    """A table of `value [low, high]`, in blocks that say what is published and what is measured.

    A `blind` column is shown under each value. With `dataset`, all rows count as measured on it.
    """
    if rows.empty:
        return
    rows = labelled(rows, dataset).reset_index(drop=True)
    rows = rows.reindex(columns=rows.columns.union(["low", "high", "blind"], sort=False))
    heads = [
        " ".join(WORDS.get(str(v), str(v)) for v in key) or "value"
        for key in rows[list(columns)].to_numpy()
    ]
    rows = rows.assign(_head=heads, _text=[_score_cell(row, digits) for row in rows.itertuples()])
    order = list(dict.fromkeys(heads))
    parts = [f"<thead><tr>{_cells('th', [*index, *order])}</tr></thead>"]
    for (source, name), block in rows.groupby(["source", "dataset"], sort=False):
        title = html.escape(origin(str(source), str(name)))
        parts.append(
            f'<tbody class="{source}"><tr><th colspan="{len(index) + len(order)}">{title}</th></tr>'
        )
        for keys, line in block.groupby(list(index), sort=False):
            texts = line.set_index("_head")["_text"].reindex(order, fill_value="<td></td>")
            parts.append(f"<tr>{_cells('td', keys)}{''.join(texts)}</tr>")
        parts.append("</tbody>")
    table = "\n".join(parts)
    display(
        {"text/html": f'<div class="mdnb-table" tabindex="0"><table>{table}</table></div>'},
        raw=True,
    )


def labelled(rows: pd.DataFrame, dataset: Dataset | Results | None) -> pd.DataFrame:
    """Mark rows as measured on a dataset."""
    return rows.assign(source="measured", dataset=dataset.name) if dataset else rows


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
