"""Scores as compact LaTeX, with the columns of the paper's tables in the paper's order."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import pandas as pd

from mdnb.core.errors import MdnbError
from mdnb.report.formats import number
from mdnb_tools.tables import tabular

# A column is its headings, from the top down, and the prompt, subset and metric that fill it.
Column = tuple[tuple[str, ...], tuple[str, ...]]
_INPUTS = {"rgb": "RGB", "lvp": "LVP"}
TABLE_1: list[Column] = [
    *(
        ((subset.title(), title, f"SRA({layer})"), (prompt, subset, f"sra{layer}"))
        for subset in ("overall", "reverse")
        for prompt, title in _INPUTS.items()
        for layer in (1, 2)
    ),
    *((("Same", title, "SRA"), (prompt, "same", "sra1")) for prompt, title in _INPUTS.items()),
    *(
        (("One layer", title, "SRA"), (prompt, "overall", "sra"))
        for prompt, title in _INPUTS.items()
    ),
]
_ML_SRA: list[Column] = [
    (("ML-SRA", subset.title()), (subset, "ml_sra")) for subset in ("overall", "reverse", "same")
]
_DENSE: list[Column] = [
    (("AbsRel",), ("overall", "absrel")),
    *(((rf"$\delta_{power}$",), ("overall", f"delta{power}")) for power in (1, 2, 3)),
]
_TUPLES: list[Column] = [
    ((title, size.title()), (size, metric))
    for metric, title in (("tuples_first", "First layer"), ("tuples_all", "All layers"))
    for size in ("pairs", "triplets", "quadruplets")
]
_NAMES = {"model": "Model", "prompt": "Input", "group": "Group"}


def _headings(names: Sequence[str], columns: Sequence[Column]) -> Iterator[list[str]]:
    levels = len(columns[0][0])
    for level in range(1, levels + 1):
        cells = [_NAMES[name] if level == levels else "" for name in names]
        for path, alike in groupby(headings[:level] for headings, _ in columns):
            span = len(list(alike))
            cells.append(rf"\multicolumn{{{span}}}{{c}}{{{path[-1]}}}" if span > 1 else path[-1])
        yield cells


def _filled(table: pd.DataFrame, title: str, columns: Sequence[Column]) -> str:
    """Empty if no row has any of the columns."""
    keys = ["prompt", "subset", "metric"][-len(columns[0][1]) :]
    names = [name for name in _NAMES if name in table and name not in keys]
    body = []
    for labels, rows in table.groupby(names, sort=False):
        values = rows.set_index(keys)["value"].to_dict()
        if any(key in values for _, key in columns):
            cells = [number(values[key], key[-1]) if key in values else "--" for _, key in columns]
            body.append([*map(str, labels), *cells])
    if not body:
        return ""
    title = f"{title}. Measured on {table['dataset'].iloc[0]}."
    return tabular(title, list(_headings(names, columns)), body, len(names))


def paper_tables(table: pd.DataFrame) -> str:
    """Each of the tables that the scores fill, without intervals."""
    tabulars = [
        _filled(table, "SRA in percent, in the columns of the paper's Table 1", TABLE_1),
        _filled(table, "ML-SRA in percent", _ML_SRA),
        _filled(table, "Dense errors, in the columns of the paper's Table B", _DENSE),
        _filled(table, "LayeredDepth's tuples that are right, in percent", _TUPLES),
    ]
    if not any(tabulars):
        raise MdnbError("None of these scores is in the paper's tables. Use --format latex.")
    return "\n\n".join(filter(None, tabulars))
