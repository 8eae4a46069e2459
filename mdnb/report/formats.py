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
# An underscore means itself in Markdown only between two letters or digits.
_PLAIN = r"[^\W_]+(_[^\W_]+)*|[-\d., \[\]()]*"
TIDY = ("csv", "json")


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
        digits = 3 if metric in METRICS and METRICS[metric].unit in ("ratio", "position") else 1
    return f"{value:z.{digits}f}"


def with_interval(row: Any, digits: int | None = None) -> str:
    """`value [low, high]` of a row of a table."""
    metric = getattr(row, "metric", "")
    value, low, high = (number(each, metric, digits) for each in (row.value, row.low, row.high))
    return value if pd.isna(row.low) else f"{value} [{low}, {high}]"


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


def csv_text(table: pd.DataFrame) -> str:
    texts = table.select_dtypes(exclude=["number", "bool"])
    safe = {str(name): texts[name].map(_spreadsheet_text, na_action="ignore") for name in texts}
    return table.assign(**safe).to_csv(index=False, lineterminator="\n").rstrip("\n")


def tidy_text(table: pd.DataFrame, form: str) -> str:
    """In one of `TIDY`."""
    if form == "json":
        return table.to_json(orient="records", indent=1, double_precision=15)
    return csv_text(table)


def tabular(title: str, headings: list[list[str]], lines: list[list[str]], names: int) -> str:
    """The `headings` are LaTeX, and all else is text. The first columns hold `names`."""
    rows = [" & ".join(cells) + r" \\" for cells in headings]
    rows += [r"\hline", *(" & ".join(map(latex_text, line)) + r" \\" for line in lines)]
    opening = rf"\begin{{tabular}}{{{'l' * names}{'r' * (len(lines[0]) - names)}}}"
    return "\n".join([f"% {latex_text(title)}", opening, *rows, r"\end{tabular}"])


def titled(title: str, lines: list[list[str]], form: str, names: int) -> str:
    """A header and its lines as `table`, `markdown` or `latex`. The first columns hold `names`."""
    if form == "latex":
        return tabular(title, [list(map(latex_text, lines[0]))], lines[1:], names)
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
    title = f"Measured on {table['dataset'].iloc[0]}: value [95% interval] (the best blind map)"
    return titled(title, _wide(table), form, names=4 if "group" in table else 3)


def columns(lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
