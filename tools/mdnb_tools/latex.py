"""Scores as compact LaTeX, with the columns of the paper's tables in the paper's order."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

import pandas as pd

from mdnb.core.errors import MdnbError
from mdnb.datasets import is_full_md3k
from mdnb.datasets.sample import Dataset
from mdnb.report.formats import latex_text, number
from mdnb.report.names import origin, title
from mdnb.report.paper import published_with_overall
from mdnb_tools.tables import tabular

# A column is its headings, from the top down, and the prompt, subset and metric that fill it.
Column = tuple[tuple[str, ...], tuple[str, ...]]
_INPUTS = {"rgb": "RGB", "lvp": "LVP"}
TABLE_1: list[Column] = [
    *(
        ((subset.title(), name, f"SRA({layer})"), (prompt, subset, f"sra{layer}"))
        for subset in ("overall", "reverse")
        for prompt, name in _INPUTS.items()
        for layer in (1, 2)
    ),
    *((("Same", name, "SRA"), (prompt, "same", "sra1")) for prompt, name in _INPUTS.items()),
    *((("One layer", name, "SRA"), (prompt, "overall", "sra")) for prompt, name in _INPUTS.items()),
]
_ML_SRA: list[Column] = [
    (("ML-SRA", subset.title()), (subset, "ml_sra")) for subset in ("overall", "reverse", "same")
]
_DENSE: list[Column] = [
    (("AbsRel",), ("overall", "absrel")),
    *(((rf"$\delta_{power}$",), ("overall", f"delta{power}")) for power in (1, 2, 3)),
]
_TUPLES: list[Column] = [
    ((name, size.title()), (size, metric))
    for metric, name in (("tuples_first", "First layer"), ("tuples_all", "All layers"))
    for size in ("pairs", "triplets", "quadruplets")
]
_NAMES = {"model": "Model", "prompt": "Input", "group": "Group"}
_DA2K_IMAGES = 1033  # by third parties' counts


def _headings(names: Sequence[str], columns: Sequence[Column]) -> Iterator[list[str]]:
    levels = len(columns[0][0])
    for level in range(1, levels + 1):
        cells = [_NAMES[name] if level == levels else "" for name in names]
        for path, alike in groupby(headings[:level] for headings, _ in columns):
            span = len(list(alike))
            cells.append(rf"\multicolumn{{{span}}}{{c}}{{{path[-1]}}}" if span > 1 else path[-1])
        yield cells


def _filled(table: pd.DataFrame, caption: str, columns: Sequence[Column]) -> str:
    """A block of rows for each source and dataset. Empty if no row has any of the columns."""
    keys = ["prompt", "subset", "metric"][-len(columns[0][1]) :]
    names = [name for name in _NAMES if name in table and name not in keys]
    table = table[table.set_index(keys).index.isin([key for _, key in columns])]
    body, width = [], len(names) + len(columns)
    for (source, dataset), block in table.groupby(["source", "dataset"], sort=False):
        heading = latex_text(origin(str(source), str(dataset)))
        body.append([rf"\multicolumn{{{width}}}{{l}}{{\textit{{{heading}}}}}"])
        for labels, rows in block.groupby(names, sort=False):
            values = rows.set_index(keys)["text"].to_dict()
            cells = [values.get(key, "--") for _, key in columns]
            body.append([*(latex_text(title(label)) for label in labels), *cells])
    if not body:
        return ""
    if table["text"].str.contains("dagger").any():
        caption += ". A dagger marks the weighted mean of the published Same and Reverse"
    return tabular(caption, list(_headings(names, columns)), body, len(names))


def _side_by_side(table: pd.DataFrame) -> pd.DataFrame:
    """As in Table 1, where one row holds a dataset with two layers and a dataset with one."""
    table = table.copy()
    for _, own in table.groupby("source"):
        names = [own.loc[own["metric"] == metric, "dataset"].unique() for metric in ("sra1", "sra")]
        if all(len(each) == 1 for each in names):
            two, one = (title(each[0]) for each in names)
            table.loc[own.index, "dataset"] = f"{two}; one layer: {one}"
    return table


def comparable(dataset: Dataset, resize: str) -> bool:
    """Whether the paper has rows for these very images, under this protocol.

    Table B never compares, since the paper does not say how it aligned its maps.
    """
    is_full_da2k = dataset.name == "da2k" and len(dataset.samples) == _DA2K_IMAGES
    return resize == "640x480" and (is_full_md3k(dataset) or is_full_da2k)


def paper_tables(measured: pd.DataFrame, published_on: Collection[str] = ()) -> str:
    """Each table that the scores fill. The paper's rows follow for the datasets that are named."""
    paper = published_with_overall()
    paper = paper[paper["dataset"].isin(published_on) & paper["prompt"].isin(measured["prompt"])]
    if "group" in measured:
        paper = paper.assign(group="all")
    table = pd.concat([measured, paper], ignore_index=True)
    table["text"] = list(map(number, table["value"], table["metric"]))
    table.loc[table["table"] == "derived", "text"] += r"$^\dagger$"
    tabulars = [
        _filled(_side_by_side(table), "SRA in percent, in the columns of Table 1", TABLE_1),
        _filled(table, "ML-SRA in percent", _ML_SRA),
        _filled(table, "Dense errors, in the columns of Table B", _DENSE),
        _filled(table, "LayeredDepth's tuples that are right, in percent", _TUPLES),
    ]
    if not any(tabulars):
        raise MdnbError("None of these scores is in the paper's tables. Use --format latex.")
    return "\n\n".join(filter(None, tabulars))
