"""The contributor page's three examples, each added to a copy of the package as it says."""

import io
import os
import shutil
import subprocess

import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from helpers import MDNB, RAMP, ROOT, Function, save, texture, value

# The file, the package that it goes into, the start of that package's registry, and the new line.
EXAMPLES = [
    ("mirror", "methods", "_REGISTERED = [", "mirror.METHOD,"),
    ("flat", "datasets", "DATASETS = {", '"flat": Source(flat.read),'),
    ("near_glass", "scores", "SCORES = [", "near_glass.SCORE,"),
]


@pytest.fixture
def extended(tmp_path):
    copy = tmp_path / "copy"
    shutil.copytree(ROOT / "mdnb", copy / "mdnb")
    for name in ("_config.yml", "_toc.yml", "book", "data", "notebooks"):
        (copy / name).symlink_to(ROOT / name)
    for name, package, registry, line in EXAMPLES:
        shutil.copy(ROOT / f"book/examples/{name}.py", copy / "mdnb" / package)
        file = copy / "mdnb" / package / "__init__.py"
        added = f"from mdnb.{package} import {name}\n{registry}{line}"
        file.write_text(file.read_text().replace(registry, added))
    for number in range(2):
        save(tmp_path / f"photos/{number}.jpg", texture(number))
        save(tmp_path / f"photos/{number}-glass.png", 255 * (RAMP < 16).astype(np.uint8))
    model = Function(tmp_path / "ramp.py", "np.tile(np.arange(64.0), (48, 1))")

    def run(*arguments):
        command = [*MDNB, *arguments, "--model", model.spec, "--dataset=flat:photos"]
        environment = os.environ | {"PYTHONPATH": str(copy)}
        return subprocess.check_output(command, env=environment, text=True)

    return run


def test_the_page_gives_each_registration():
    page = (ROOT / "book/contributing.md").read_text()
    for name, package, _, line in EXAMPLES:
        assert f"mdnb/{package}/{name}.py" in page
        assert line in page


def test_they_appear_in_eval(extended):
    table = pd.read_csv(io.StringIO(extended("eval", "--method=mirror", "--format=csv")))
    assert set(table["dataset"]) == {"flat"}
    # The glass is on the left, and the ramp is nearer on the right until it is mirrored.
    assert [value(table, "near_glass", method) for method in ("rgb", "mirror")] == [0, 100]


def test_they_appear_in_the_book_and_so_does_an_added_notebook(extended, tmp_path):
    (tmp_path / "mine").mkdir()
    added = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("print(6 * 7)")])
    nbformat.write(added, tmp_path / "mine/extra.ipynb")
    extended("build", "--notebooks=mine", "--chapter=your-model", "--chapter=extra", "--out=book")

    def page(name):
        return BeautifulSoup((tmp_path / f"book/notebooks/{name}.html").read_text(), "html.parser")

    table = page("your-model").select(".mdnb-table")[-1]
    assert "Measured on flat" in table.get_text()
    heads = [head.get_text() for head in table.select("thead th")]
    (cells,) = (r.select("td") for r in table.select("tr") if "near_glass" in r.get_text())
    assert cells[heads.index("mirror")].get_text().startswith("100.0")
    assert page("extra").select_one(".cell_output").get_text().strip() == "42"
    assert page("overview").select("a[href='extra.html']")
