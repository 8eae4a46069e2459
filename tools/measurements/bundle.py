"""Store what the book reads from the reference passes, and delete the maps that no page opens.

python tools/measurements/bundle.py

It runs any pass that `data/results` lacks. Every pass keeps its numbers.
"""

import contextlib
import io
import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import matplotlib.pyplot as plt

import mdnb
from mdnb.book.chapter import REFERENCES
from mdnb.datasets import DATASETS, load_dataset
from mdnb.engine.store import Store
from mdnb.io.files import bundled
from mdnb_tools.site import explorer
from mdnb_tools.site.execution import read_notebook
from mdnb_tools.site.pages import Request, plan_pages


def score_every_dataset():
    """So that `mdnb eval --controls` needs neither a model nor its maps."""
    for name, source in DATASETS.items():
        if isinstance(source.origin, Path) and load_dataset(name).labels:
            for model in REFERENCES:
                mdnb.evaluate(model, name, controls=True)


def run_every_page():
    *chapters, scenes = plan_pages(Request([], [], [], {"limit": None}, {}))[0]
    with contextlib.redirect_stdout(io.StringIO()), mock.patch.object(plt, "show", plt.close):
        for page in chapters:
            cells = read_notebook(page.source).cells
            exec("\n".join(cell.source for cell in cells if cell.cell_type == "code"), {})
    with tempfile.TemporaryDirectory() as folder:
        explorer.write_data(Path(folder), scenes.study())


def opened_by(work):
    """Prompts and pictures, of either model: some figures draw whichever is the first."""
    with mock.patch.object(Store, "attachment", autospec=True, side_effect=Store.attachment) as spy:
        work()
    return {call.args[1].partition("/")[2] for call in spy.call_args_list}


if __name__ == "__main__":
    os.environ["MDNB_HOME"] = str(bundled("data"))
    score_every_dataset()
    run_every_page()  # first, since a readout that is not stored yet opens its maps too
    needed = opened_by(run_every_page)
    for file in bundled("data/results").glob("*/*/*.png"):
        if f"{file.parent.name}/{file.name.rpartition('-')[0]}" not in needed:
            file.unlink()
    shutil.rmtree(bundled("data/fingerprints"))
