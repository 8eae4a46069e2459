"""Numbers and names as text. A name stays text in every format, whatever it holds."""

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
        digits = 3 if metric in METRICS and METRICS[metric].unit in ("ratio", "position") else 1
    return f"{value:z.{digits}f}"


def with_interval(row: Any, digits: int | None = None) -> str:
    """`value [low, high]` of a row of a table."""
    metric = getattr(row, "metric", "")
    value, low, high = (number(each, metric, digits) for each in (row.value, row.low, row.high))
    return value if pd.isna(row.low) else f"{value} [{low}, {high}]"


def csv_text(table: pd.DataFrame) -> str:
    texts = table.select_dtypes(exclude=["number", "bool"])
    safe = {str(name): texts[name].map(_spreadsheet_text, na_action="ignore") for name in texts}
    return table.assign(**safe).to_csv(index=False, lineterminator="\n").rstrip("\n")
