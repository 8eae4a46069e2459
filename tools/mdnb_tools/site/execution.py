"""Run notebooks with the interpreter that mdnb runs in."""

import ast
import contextlib
import json
import logging
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import nbformat

from mdnb.book.parameters import Parameters
from mdnb.core.errors import MdnbError, require
from mdnb.io.files import bundled

Notebook = Any


def read_notebook(path: Path) -> Notebook:
    try:
        return nbformat.read(path, 4)
    except (OSError, ValueError) as error:
        raise MdnbError(f"Cannot read the notebook {path}: {error}") from error


def _has_tag(cell: Any, tag: str) -> bool:
    return tag in cell.metadata.get("tags", ())


def tagged_source(notebook: Notebook, tag: str) -> str:
    return "\n".join(cell.source for cell in notebook.cells if _has_tag(cell, tag))


@contextlib.contextmanager
def own_kernel(environment: Mapping[str, str] = {}) -> Iterator[None]:
    """Make `python3` mean this interpreter, whatever kernels the user has registered.

    The kernel gets the variables of `environment`, besides ours.
    """
    before = os.environ.get("JUPYTER_PATH")
    with tempfile.TemporaryDirectory(prefix="mdnb-") as folder:
        command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        spec = {
            "argv": [*command, "--log-level=CRITICAL"],
            "display_name": "Python 3",
            "language": "python",
            "env": dict(environment),
        }
        Path(folder, "kernels/python3").mkdir(parents=True)
        Path(folder, "kernels/python3/kernel.json").write_text(json.dumps(spec))
        os.environ["JUPYTER_PATH"] = os.pathsep.join(filter(None, (folder, before)))
        try:
            yield
        finally:
            del os.environ["JUPYTER_PATH"]
            if before:
                os.environ["JUPYTER_PATH"] = before


def _tidied(notebook: Notebook) -> Notebook:
    """Without timings and progress bars, so that equal results give equal files."""
    notebook.metadata.pop("papermill", None)
    notebook.metadata["language_info"] = {"name": "python"}
    for cell in notebook.cells:
        for key in ("papermill", "execution"):
            cell.metadata.pop(key, None)
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook


def with_values(source: str, values: Parameters) -> str:
    """A parameters cell that assigns these values, and keeps its comments."""
    lines = source.encode().splitlines(keepends=True)  # the parser counts columns in bytes
    for line in reversed(ast.parse(source).body):
        if isinstance(line, ast.Assign) and (name := ast.unparse(line.targets[0])) in values:
            first, last = line.lineno - 1, (line.end_lineno or line.lineno) - 1
            before, after = lines[first][: line.col_offset], lines[last][line.end_col_offset :]
            lines[first : last + 1] = [before + f"{name} = {values[name]!r}".encode() + after]
    return b"".join(lines).decode()


def _set_parameters(notebook: Notebook, parameters: Parameters) -> None:
    """In its own parameters cell, where a reader or papermill can change them again.

    A cell that papermill injected earlier would override them, so it goes.
    """
    notebook.cells = [c for c in notebook.cells if not _has_tag(c, "injected-parameters")]
    for cell in notebook.cells:
        if _has_tag(cell, "parameters"):
            cell.source = with_values(cell.source, parameters)


def execute(source: Path, parameters: Parameters) -> Notebook:
    """The executed notebook, with other values for some parameters. Call it inside `own_kernel`."""
    import papermill

    notebook = read_notebook(source)
    if parameters:
        _set_parameters(notebook, parameters)
    logging.getLogger("papermill").setLevel(logging.ERROR)
    try:
        executed = papermill.execute_notebook(
            notebook,
            None,
            kernel_name="python3",
            progress_bar=False,
            log_output=True,
            stderr_file=sys.stderr,
        )
    except papermill.PapermillExecutionError as error:
        code = "\n".join(f"    {line}" for line in error.source.splitlines()[:6])
        raise MdnbError(
            f"Chapter {source.stem} failed in cell {error.exec_count}:\n{code}\n"
            f"{error.ename}: {error.evalue}\nWhat was published before is unchanged."
        ) from error
    except RuntimeError as error:
        raise MdnbError(
            f"Chapter {source.stem} lost its kernel, often a lack of memory: {error}"
        ) from error
    # Papermill answers Ctrl-C by returning what has run so far.
    if any(
        c.cell_type == "code" and c.source.strip() and not c.execution_count for c in executed.cells
    ):
        raise KeyboardInterrupt
    return _tidied(executed)


def copy_notebooks(folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    new = [
        path for path in bundled("notebooks").glob("*.ipynb") if not (folder / path.name).exists()
    ]
    for path in new:
        shutil.copyfile(path, folder / path.name)
    return len(new)


def open_lab(folder: Path) -> int:
    require("jupyterlab", extra="lab")
    # JupyterLab would otherwise fetch news and look for updates.
    quiet = [
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with own_kernel():
        return subprocess.run(
            [sys.executable, "-m", "jupyterlab", *quiet, str(folder)], check=False
        ).returncode
