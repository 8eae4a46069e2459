"""Renew the notebooks' outputs, which nbval compares against.

python tools/measurements/refresh.py NOTEBOOK...
"""

import base64
import sys
from pathlib import Path

import nbformat

from mdnb.io.files import bundled
from mdnb_tools.site.execution import execute, own_kernel

if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        print(path, file=sys.stderr)
        with own_kernel():
            notebook = execute(path, {})
        nbformat.write(notebook, path)
        if path.stem == "overview":  # the README shows the front page's picture
            shown = (out.data for cell in notebook.cells for out in cell.get("outputs", ()))
            picture = next(data["image/jpeg"] for data in shown if "image/jpeg" in data)
            bundled("book/front.jpg").write_bytes(base64.b64decode(picture))
