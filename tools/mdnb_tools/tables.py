"""Tables as the commands print them."""

import re
from typing import Any

import pandas as pd

from mdnb.io.files import bundled
from mdnb.report.formats import csv_text, latex_text, markdown_text, number, with_interval

# An underscore means itself in Markdown only between two letters or digits.
_PLAIN = r"[^\W_]+(_[^\W_]+)*|[-\d., \[\]()]*"
TIDY = ("csv", "json")


def _wide(table: pd.DataFrame) -> list[list[str]]:
    """A header and one line for each model, prompt and metric, with subsets side by side."""
    subsets, names = list(table["subset"].unique()), ["model", "prompt", "metric"]
    if "group" in table:  # the groups of one score stand together
        table = table.iloc[table.groupby(names, sort=False).ngroup().argsort(kind="stable")]
        names.append("group")
    lines = [[*names, *subsets, "n"]]
    for keys, rows in table.groupby(names, sort=False):
        cells = {row.subset: _with_baseline(row) for row in rows.itertuples()}
        lines.append([*map(str, keys), *(cells.get(s, "") for s in subsets), str(rows["n"].max())])
    return lines


def _with_baseline(row: Any) -> str:
    return f"{with_interval(row)} ({number(row.blind, row.metric)})"


def tidy_text(table: pd.DataFrame, form: str) -> str:
    """In one of `TIDY`."""
    if form == "json":
        return table.to_json(orient="records", indent=1, double_precision=15)
    return csv_text(table)


def tabular(title: str, headings: list[list[str]], lines: list[list[str]], names: int) -> str:
    """The cells are LaTeX already. The first columns hold `names`."""
    rows = [" & ".join(cells) + r" \\" for cells in (*headings, *lines)]
    rows.insert(len(headings), r"\hline")
    opening = rf"\begin{{tabular}}{{{'l' * names}{'r' * (len(headings[-1]) - names)}}}"
    return "\n".join([f"% {latex_text(title)}", opening, *rows, r"\end{tabular}"])


def titled(title: str, lines: list[list[str]], form: str, names: int) -> str:
    """A header and its lines as `table`, `markdown` or `latex`. The first columns hold `names`."""
    if form == "latex":
        heading, *body = (list(map(latex_text, line)) for line in lines)
        return tabular(title, [heading], body, names)
    if form == "markdown":
        safe = [
            [c if re.fullmatch(_PLAIN, c) else markdown_text(c) for c in line] for line in lines
        ]
        safe.insert(1, ["---"] * len(lines[0]))
        return "\n".join([markdown_text(title), "", *(f"| {' | '.join(line)} |" for line in safe)])
    return f"{title}\n{columns(lines)}"


def render(table: pd.DataFrame, form: str) -> str:
    if form in TIDY:
        return tidy_text(table, form)
    blocks = []
    for name, own in table.groupby("dataset", sort=False):
        title = f"Measured on {name}: value [95% interval] (the best blind map)"
        blocks.append(titled(title, _wide(own), form, names=4 if "group" in table else 3))
    return "\n\n".join(blocks)


def columns(lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def published_on_layereddepth() -> str:
    """A text table of the figures as printed, each with who published it."""
    table = pd.read_csv(bundled("data/published-layereddepth.csv"), dtype=str)
    table["source"] = "published: " + table["source"]
    table = table[["model", "prompt", "metric", "subset", "value", "source"]]
    title = "Published on layereddepth, not measured here; only the validation split compares"
    return f"{title}\n{columns([list(table.columns), *table.to_numpy().tolist()])}"
