"""`python -m mdnb.book.refresh [NOTEBOOK...]` renews the outputs that nbval compares against."""

import base64
import sys
from pathlib import Path

import nbformat

from mdnb.book.execution import execute
from mdnb.files import bundled

if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        print(path, file=sys.stderr)
        notebook = execute(path, {})
        nbformat.write(notebook, path)
        if path.stem == "overview":  # the README shows the front page's picture
            figure = next(cell for cell in notebook.cells if "mystnb" in cell.metadata).outputs[0]
            bundled("book/front.jpg").write_bytes(base64.b64decode(figure.data["image/jpeg"]))
