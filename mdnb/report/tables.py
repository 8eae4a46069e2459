"""A table on a page. It is text, so nbval checks every number in it."""

import html
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import pandas as pd
from IPython.display import display

from mdnb.datasets.sample import Dataset
from mdnb.report.formats import csv_text, number, with_interval
from mdnb.report.names import origin, title
from mdnb.scores.results import Results

CSV = "text/csv"
_NUMBERS = ["value", "low", "high", "blind"]
_INDEX_HEADINGS = {"prompt": "Method", "metric": "Score"}
Head = tuple[str, ...]


def labelled(rows: pd.DataFrame, dataset: Dataset | Results | None) -> pd.DataFrame:
    """Mark rows as measured on a dataset."""
    return rows.assign(source="measured", dataset=dataset.name) if dataset else rows


def _text(name: object) -> str:
    return html.escape(title(name))


def _name_cells(tag: str, names: Sequence[object]) -> str:
    """On a phone, the style sheet shows all of a row's names in its first cell."""
    first, *more = map(_text, names)
    others = "".join(f'<{tag} class="name">{name}</{tag}>' for name in more)
    return f'<{tag} data-more="{", ".join(filter(None, more))}">{first}</{tag}>{others}'


def _score_cell(row: Any) -> str:
    """The interval and the baseline are set apart, so that they can drop below the value."""
    value, bracket, interval = with_interval(row, row.digits).partition(" [")
    parts = [value]
    if bracket:
        parts.append(f"<small>[{interval}</small>")
    if pd.notna(row.blind):
        baseline = number(row.blind, row.metric, row.digits)
        parts.append(f'<small class="blind">blind {baseline}</small>')
    if row.table == "derived":
        parts.append("<small>derived</small>")
    return f"<td>{' '.join(parts)}</td>"


def _grouped(heads: Sequence[Head]) -> list[Head]:
    """In order of appearance, but with those under one upper heading side by side."""
    first: dict[Head, int] = {}
    for head in heads:
        for level in range(len(head)):
            first.setdefault(head[: level + 1], len(first))
    return sorted(set(heads), key=lambda head: [first[head[: n + 1]] for n in range(len(head))])


def _heading_rows(index: Sequence[str], heads: Sequence[Head]) -> Iterator[str]:
    levels = len(heads[0])
    for level in range(1, levels):
        groups = groupby(head[:level] for head in heads)
        cells = (f'<th colspan="{len(list(own))}">{_text(path[-1])}</th>' for path, own in groups)
        yield f"<tr>{_name_cells('td', [''] * len(index))}{''.join(cells)}</tr>"
    names = [_INDEX_HEADINGS.get(name, name.replace("_", " ").capitalize()) for name in index]
    cells = (f"<th>{_text(head[-1])}</th>" for head in heads)
    yield f"<tr>{_name_cells('th', names)}{''.join(cells)}</tr>"


def _csv(rows: pd.DataFrame, names: Sequence[str]) -> str:
    """One line for each cell, rounded as it is shown."""
    tidy = rows[list(dict.fromkeys(["source", "dataset", *names, "metric"]))].copy()
    tidy.loc[rows["table"] == "derived", "source"] = "derived"
    for column in _NUMBERS:
        cells = zip(rows[column], rows["metric"], rows["digits"], strict=True)
        tidy[column] = [float(number(*cell)) for cell in cells]
    return csv_text(tidy.dropna(axis="columns", how="all"))


def show(
    rows: pd.DataFrame,
    index: Sequence[str],
    columns: Sequence[str] = (),
    dataset: Dataset | Results | None = None,
    digits: int | Mapping[str, int] | None = None,
    caption: str = "",
) -> None:
    """A table of `value [low, high]`, in blocks that say what is published and what is measured.

    A `blind` column is shown under each value. With `dataset`, all rows count as measured on it.
    `digits` is a number of decimals, or one for each metric. `caption` says what the values are.
    """
    if rows.empty:
        return
    rows = labelled(rows, dataset).reset_index(drop=True).infer_objects()
    rows = rows.reindex(columns=rows.columns.union([*_NUMBERS, "metric", "table"], sort=False))
    each = [digits.get(m) if isinstance(digits, Mapping) else digits for m in rows["metric"]]
    rows["digits"] = pd.Series(each, dtype=object)
    heads = [tuple(map(str, key)) or ("Value",) for key in rows[list(columns)].to_numpy(object)]
    cells, order = [_score_cell(row) for row in rows.itertuples()], _grouped(heads)

    parts = [f"<caption><span>{html.escape(caption)}</span></caption>"] if caption else []
    parts.append(f"<thead>{''.join(_heading_rows(index, order))}</thead>")
    for (source, name), block in rows.groupby(["source", "dataset"], sort=False):
        heading = f"<span>{html.escape(origin(str(source), str(name)))}</span>"
        span = len(index) + len(order)
        parts.append(f'<tbody class="{source}"><tr><th colspan="{span}">{heading}</th></tr>')
        for keys, line in block.groupby(list(index), sort=False):
            own = {heads[at]: cells[at] for at in line.index}
            if len(own) < len(line):
                raise ValueError(f"{keys} has several rows for one cell; name more columns")
            names = _name_cells("td", keys)
            parts.append(f"<tr>{names}{''.join(own.get(h, '<td></td>') for h in order)}</tr>")
        parts.append("</tbody>")
    table = "\n".join(parts)
    page = f'<div class="mdnb-table" tabindex="0"><table>{table}</table></div>'
    forms = {"text/html": page, CSV: _csv(rows, [*index, *columns])}
    display(forms, metadata={"caption": caption}, raw=True)
