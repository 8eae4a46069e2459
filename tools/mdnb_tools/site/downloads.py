"""An executed notebook, its figures and its tables, as files that a reader can take away."""

import base64
import copy
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat

from mdnb.io.files import write_atomically
from mdnb.report.figures import VECTOR_TYPES
from mdnb.report.tables import CSV
from mdnb_tools.site.execution import Notebook

_LINK_IN_BOOK = re.compile(r"\[([^][]*)\]\((?!https?:)[^()\s]*\)")


def _shown(notebook: Notebook, *kinds: str) -> list[tuple[Any, Any]]:
    """Cells with their outputs of these kinds, in the order of the page."""
    return [
        (cell, output)
        for cell in notebook.cells
        if not {"remove-cell", "remove-output"} & set(cell.metadata.get("tags", ()))
        for output in cell.get("outputs", ())
        if output.get("data", {}).keys() & kinds
    ]


def _link_below(cell: Any, output: Any, file: str) -> None:
    """In the caption, if there is one: the page would repeat that for a further output."""
    label = f"Download as {file.rpartition('.')[2].upper()}"
    link = f'<a class="download" href="../{quote(file)}" download>{label}</a>'
    figure = cell.metadata.get("mystnb", {}).get("figure", {})
    if "caption" in figure:
        figure["caption"] += f" {link}"
        return
    place = next(place for place, each in enumerate(cell.outputs) if each is output)
    below = {"text/html": f'<p class="download">{link}</p>'}
    cell.outputs.insert(place + 1, nbformat.v4.new_output("display_data", below))


def write_notebook(notebook: Notebook, name: str, site: Path) -> None:
    """Where the page's download button looks: as it ran, without links that need the book."""
    plain = copy.deepcopy(notebook)
    for cell in (cell for cell in plain.cells if cell.cell_type == "markdown"):
        cell.source = _LINK_IN_BOOK.sub(r"\1", cell.source)
    for _, output in _shown(plain, "text/markdown"):
        output.data["text/markdown"] = _LINK_IN_BOOK.sub(r"\1", output.data["text/markdown"])
    for _, output in _shown(plain, *VECTOR_TYPES.values()):
        output.data = {k: v for k, v in output.data.items() if k not in VECTOR_TYPES.values()}
    write_atomically(site / f"_sources/notebooks/{name}.ipynb", nbformat.writes(plain).encode())


def write_figures(notebook: Notebook, name: str, site: Path, linked: bool = True) -> None:
    """Write `figures/NAME-1.pdf` and so on. The page keeps its pictures."""
    for number, (cell, output) in enumerate(_shown(notebook, "image/png", "image/jpeg"), 1):
        for suffix, kind in VECTOR_TYPES.items():
            if text := output.data.pop(kind, None):
                file = f"figures/{name}-{number}.{suffix}"
                content = text.encode() if suffix == "svg" else base64.b64decode(text)
                write_atomically(site / file, content)
                if linked:
                    _link_below(cell, output, file)


def write_tables(notebook: Notebook, name: str, site: Path) -> None:
    for number, (cell, output) in enumerate(_shown(notebook, CSV), 1):
        subject = re.sub(r"\W+", "-", output.metadata.get("caption", "").lower(), flags=re.ASCII)
        file = f"tables/{name}-{number}-{subject[:80]}".rstrip("-") + ".csv"
        write_atomically(site / file, f"{output.data.pop(CSV)}\n".encode())
        _link_below(cell, output, file)
