"""Computed sentences and tables. Both are text, so nbval checks every number in them."""

import html
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
from IPython.display import display

from mdnb.datasets.sample import Dataset
from mdnb.report.formats import markdown_text, with_interval

TITLES = {"md3k": "MD-3K", "da2k": "DA-2K", "nyu": "NYUv2", "kitti": "KITTI", "eth3d": "ETH3D"}
TITLES |= {
    "glassrooms": "GlassRooms",
    "glassrooms-twins": "GlassRooms twins",
    "middlebury": "Middlebury",
}
TITLES |= {"glassrooms-cues": "GlassRooms cue sweep", "glassrooms-walk": "the GlassRooms walk"}
WORDS = {"sra1": "SRA(1)", "sra2": "SRA(2)", "ml_sra": "ML-SRA", "sra": "SRA", "absrel": "AbsRel"}
WORDS |= {"overall": "Overall", "same": "Same", "reverse": "Reverse", "rgb": "RGB", "lvp": "LVP"}


def origin(source: str, dataset: str) -> str:
    return f"{source.capitalize()} on {TITLES.get(dataset, dataset)}"


def named(name: str) -> str:
    """A model's or dataset's name, safe inside a sentence."""
    return TITLES.get(name) or f"**{markdown_text(name)}**"


def say(text: str | Iterable[str]) -> None:
    """Show Markdown. Several texts become a list."""
    body = text if isinstance(text, str) else "\n".join(f"- {line}" for line in text)
    if body:
        display({"text/markdown": body}, raw=True)


def one(rows: pd.DataFrame, **keys: str) -> Any:
    """The row with these values, or one full of NaN if the dataset has no such subset."""
    found = rows.loc[(rows[list(keys)] == pd.Series(keys)).all(axis=1)]
    if len(found) > 1:
        raise ValueError(f"{keys} picks {len(found)} rows")
    return next(found.reset_index(drop=True).reindex([0]).itertuples())


def verdict(
    row: Any,
    above: str = "better than",
    below: str = "worse than",
    unclear: str = "not told apart from",
    level: float = 0,
) -> str:
    """The words that a row's interval supports."""
    return above if row.low > level else below if row.high < level else unclear


def _cells(tag: str, texts: Iterable[Any]) -> str:
    return "".join(f"<{tag}>{html.escape(str(text))}</{tag}>" for text in texts)


def _score_cell(text: str) -> str:
    """The interval is set apart, so that it can drop below its value in a wide table."""
    value, bracket, interval = text.partition(" [")
    return f"<td>{value} <small>[{interval}</small></td>" if bracket else f"<td>{value}</td>"


def show(
    rows: pd.DataFrame,
    index: Sequence[str],
    columns: Sequence[str] = (),
    dataset: Dataset | None = None,
    digits: int | None = None,
) -> None:
    """A table of `value [low, high]`, in blocks that say what is published and what is measured.

    Rows without a `source` are taken as measured on `dataset`.
    """
    if rows.empty:
        return say("There is nothing to show for this dataset.")
    rows = labelled(rows, dataset).reset_index(drop=True)
    rows = rows.reindex(columns=rows.columns.union(["low", "high"], sort=False))
    heads = [
        " ".join(WORDS.get(str(v), str(v)) for v in key) or "value"
        for key in rows[list(columns)].to_numpy()
    ]
    rows = rows.assign(_head=heads, _text=[with_interval(row, digits) for row in rows.itertuples()])
    order = list(dict.fromkeys(heads))
    parts = [f"<thead><tr>{_cells('th', [*index, *order])}</tr></thead>"]
    for (source, name), block in rows.groupby(["source", "dataset"], sort=False):
        title = html.escape(origin(str(source), str(name)))
        parts.append(
            f'<tbody class="{source}"><tr><th colspan="{len(index) + len(order)}">{title}</th></tr>'
        )
        for keys, line in block.groupby(list(index), sort=False):
            texts = line.set_index("_head")["_text"].reindex(order, fill_value="")
            parts.append(f"<tr>{_cells('td', keys)}{''.join(map(_score_cell, texts))}</tr>")
        parts.append("</tbody>")
    table = "\n".join(parts)
    display(
        {"text/html": f'<div class="mdnb-table" tabindex="0"><table>{table}</table></div>'},
        raw=True,
    )


def labelled(rows: pd.DataFrame, dataset: Dataset | None) -> pd.DataFrame:
    """Mark rows as measured on a dataset."""
    return rows.assign(source="measured", dataset=dataset.name) if dataset else rows
