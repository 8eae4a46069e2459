"""Turn executed notebooks and the manual into HTML, with Jupyter Book."""

import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
import yaml

from mdnb.core.errors import MdnbError, warn
from mdnb.io.files import bundled, visible_files
from mdnb.report.formats import markdown_text
from mdnb_tools.site.execution import Notebook


def listed_notebooks() -> list[str]:
    """The names of those in `_toc.yml`, in its order."""
    toc = yaml.safe_load(bundled("_toc.yml").read_bytes())
    files = [toc["root"], *(each["file"] for part in toc["parts"] for each in part["chapters"])]
    return [Path(file).name for file in files if file.startswith("notebooks/")]


def _has_results(cell: Any) -> bool:
    forms = (output.get("data", {}) for output in cell.get("outputs", ()))
    return any(each.keys() - {"text/markdown"} for each in forms)


def shorten_empty_sections(notebook: Notebook) -> None:
    """A section whose cells are tagged `optional` may have no table or figure in this build.

    The page then keeps only its heading, and the sentence that says why.
    """
    sections: list[list[Any]] = []
    for cell in notebook.cells:
        if "optional" in cell.metadata.get("tags", ()):
            if not sections or (cell.cell_type == "markdown" and cell.source.startswith("#")):
                sections.append([])
            sections[-1].append(cell)
    for first, *others in (cells for cells in sections if not any(map(_has_results, cells))):
        first.source = first.source.partition("\n")[0]
        for cell in others:
            cell.metadata.tags = ["remove-input" if cell.get("outputs") else "remove-cell"]


def with_remark(notebook: Notebook, name: str, remark: str) -> Notebook:
    """With a title if it has none, and under that any `remark` on this build."""
    if not (notebook.cells and notebook.cells[0].cell_type == "markdown"):
        notebook.cells.insert(0, nbformat.v4.new_markdown_cell())
    text = notebook.cells[0].source
    titled = text if text.startswith("# ") else f"# {markdown_text(name)}\n\n{text}"
    heading, _, rest = titled.partition("\n")
    note = f"\n:::{{note}}\n{remark.strip()}\n:::\n" if remark else ""
    notebook.cells[0].source = f"{heading}\n{note}{rest}"
    return notebook


def _write_source(notebooks: Mapping[str, Notebook], source: Path) -> None:
    # Copied without their modes: an installation may be read-only.
    for file in ["_config.yml", *(f"book/{file}" for file in visible_files(bundled("book")))]:
        (source / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(bundled(file), source / file)
    (source / "notebooks").mkdir()
    for name, notebook in notebooks.items():
        nbformat.write(notebook, source / f"notebooks/{name}.ipynb")
    toc, listed = yaml.safe_load(bundled("_toc.yml").read_bytes()), listed_notebooks()
    if added := [{"file": f"notebooks/{name}.ipynb"} for name in notebooks if name not in listed]:
        toc["parts"].insert(-1, {"caption": "Your notebooks", "chapters": added})
    (source / "_toc.yml").write_text(yaml.safe_dump(toc), encoding="utf-8")


def render(notebooks: Mapping[str, Notebook], source: Path, strict: bool) -> Path:
    """The folder of the HTML. Unless `strict`, a fault such as a dead link is only a warning."""
    _write_source(notebooks, source)
    launch = "from jupyter_book.cli.main import main; main()"
    command = [sys.executable, "-c", launch, "build", str(source), "--keep-going", "-n", "-q"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    lines = done.stderr.replace(f"{source}/", "").splitlines()
    faults = [line for line in lines if "WARNING" in line or "ERROR" in line]
    if done.returncode or (strict and faults):
        reasons = "\n".join(faults + [line for line in lines if re.match(r"\w*Error", line)])
        raise MdnbError(f"Jupyter Book failed; the previous book is unchanged.\n{reasons}")
    for fault in faults:
        warn(fault)
    return source / "_build/html"
