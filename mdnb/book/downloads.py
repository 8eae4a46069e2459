"""The figures and tables of an executed notebook, as files: PDF or SVG, and CSV."""

import base64
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat

from mdnb.book.execution import Notebook
from mdnb.io.files import write_atomically
from mdnb.report.figures import VECTOR_TYPES
from mdnb.report.tables import CSV

FIGURES, TABLES = "figures", "tables"


def _shown(notebook: Notebook, *kinds: str) -> list[tuple[Any, Any]]:
    """Cells with their outputs of these kinds, in the order of the page."""
    return [
        (cell, output)
        for cell in notebook.cells
        if not {"remove-cell", "remove-output"} & set(cell.metadata.get("tags", ()))
        for output in cell.get("outputs", ())
        if output.get("data", {}).keys() & kinds
    ]


def _link(file: str) -> str:
    form = file.rpartition(".")[2].upper()
    return f'<a class="download" href="../{quote(file)}" download>Download as {form}</a>'


def _link_below(cell: Any, output: Any, file: str) -> None:
    """In the caption, if there is one: the page would repeat that for a further output."""
    figure = cell.metadata.get("mystnb", {}).get("figure", {})
    if "caption" in figure:
        figure["caption"] += f" {_link(file)}"
        return
    link = f'<p class="download">{_link(file)}</p>'
    place = next(place for place, each in enumerate(cell.outputs) if each is output)
    new_output: Any = nbformat.v4.new_output
    cell.outputs.insert(place + 1, new_output("display_data", {"text/html": link}))


def write_figures(notebook: Notebook, name: str, site: Path, linked: bool = True) -> None:
    """Write `figures/NAME-1.pdf` and so on. The page keeps its pictures."""
    for number, (cell, output) in enumerate(_shown(notebook, "image/png", "image/jpeg"), 1):
        for suffix, kind in VECTOR_TYPES.items():
            if text := output.data.pop(kind, None):
                file = f"{FIGURES}/{name}-{number}.{suffix}"
                content = text.encode() if suffix == "svg" else base64.b64decode(text)
                write_atomically(site / file, content)
                if linked:
                    _link_below(cell, output, file)


def write_tables(notebook: Notebook, name: str, site: Path) -> None:
    for number, (cell, output) in enumerate(_shown(notebook, CSV), 1):
        file = f"{TABLES}/{name}-{number}.csv"
        write_atomically(site / file, f"{output.data.pop(CSV)}\n".encode())
        _link_below(cell, output, file)
