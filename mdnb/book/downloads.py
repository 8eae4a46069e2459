"""The figures of an executed notebook, as PDF or SVG files."""

import base64
from pathlib import Path

from mdnb.book.execution import Notebook
from mdnb.io.files import write_atomically
from mdnb.report.figures import VECTOR_TYPES

FOLDER = "figures"


def move_out(notebook: Notebook, name: str, folder: Path) -> None:
    """Write `NAME-1.pdf` and so on, in the order of the page, which keeps its pictures."""
    shown = (out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", ()))
    figures = (data for data in shown if {"image/png", "image/jpeg"} & data.keys())
    for number, data in enumerate(figures, 1):
        for suffix, kind in VECTOR_TYPES.items():
            if text := data.pop(kind, None):
                content = text.encode() if suffix == "svg" else base64.b64decode(text)
                write_atomically(folder / f"{name}-{number}.{suffix}", content)
