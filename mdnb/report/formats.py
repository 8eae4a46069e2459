"""The tidy table as text. A name stays text in every format, whatever it holds."""

import re
from typing import Any

import pandas as pd

from mdnb.scores import METRICS

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
_LATEX |= {character: f"\\{character}" for character in "&%$#_{}"}
# After a row's closing \\, a bracket or a star would be read as its argument.
_LATEX |= {"[": "{[}", "*": "{*}"}


def latex_text(text: str) -> str:
    """The text with nothing in it that LaTeX would take for a command."""
    return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))


def markdown_text(text: str) -> str:
    """Character references mean themselves in Markdown and in HTML."""
    return re.sub(r"[\\`*_{}\[\]<>|&$~#\"'\n]", lambda match: f"&#{ord(match[0])};", text)


def _spreadsheet_text(text: str) -> str:
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def number(value: float, metric: str = "", digits: int | None = None) -> str:
    if digits is None:
        digits = 3 if metric in METRICS and METRICS[metric].unit == "ratio" else 1
    return f"{value:z.{digits}f}"


def with_interval(row: Any, digits: int | None = None) -> str:
    """`value [low, high]` of a row of a table."""
    metric = getattr(row, "metric", "")
    value, low, high = (number(each, metric, digits) for each in (row.value, row.low, row.high))
    return value if pd.isna(row.low) else f"{value} [{low}, {high}]"


def _wide(table: pd.DataFrame) -> list[list[str]]:
    """A header and one line for each model, prompt and metric, with subsets side by side."""
    subsets = list(table["subset"].unique())
    lines = [["model", "prompt", "metric", *subsets, "n"]]
    for keys, rows in table.groupby(["model", "prompt", "metric"], sort=False):
        cells = {row.subset: _with_baseline(row) for row in rows.itertuples()}
        lines.append([*map(str, keys), *(cells.get(s, "") for s in subsets), str(rows["n"].max())])
    return lines


def _with_baseline(row: Any) -> str:
    return f"{with_interval(row)} ({number(row.blind, row.metric)})"


def render(table: pd.DataFrame, form: str) -> str:
    if form == "json":
        return table.to_json(orient="records", indent=1, double_precision=15)
    if form == "csv":
        names = {
            c: table[c].map(_spreadsheet_text) for c in ("dataset", "model", "prompt", "subset")
        }
        return table.assign(**names).to_csv(index=False, lineterminator="\n").rstrip("\n")
    title = f"Measured on {table['dataset'].iloc[0]}: value [95% interval] (the best blind map)"
    header, *body = _wide(table)
    if form == "latex":
        top, *rest = (" & ".join(map(latex_text, line)) + r" \\" for line in (header, *body))
        opening = rf"\begin{{tabular}}{{lll{'r' * (len(header) - 3)}}}"
        return "\n".join(
            [f"% {latex_text(title)}", opening, top, r"\hline", *rest, r"\end{tabular}"]
        )
    if form == "markdown":
        safe = [
            [c if re.fullmatch(r"\w+|[-\d., \[\]()]*", c) else markdown_text(c) for c in line]
            for line in (header, *body)
        ]
        safe.insert(1, ["---"] * len(header))
        return "\n".join([markdown_text(title), "", *(f"| {' | '.join(line)} |" for line in safe)])
    return f"{title}\n{columns([header, *body])}"


def columns(lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
