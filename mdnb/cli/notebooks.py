"""`mdnb notebooks`."""

from argparse import Namespace
from typing import Any

from mdnb.cli import flags
from mdnb.cli.shared import note


def add_to(commands: Any) -> None:
    summary = "Make editable copies of the notebooks."
    parser = flags.command(commands, "notebooks", run, summary, "--out")
    parser.add_argument("--open", action="store_true", help="open them in JupyterLab")


def run(given: Namespace) -> int:
    from mdnb.book.execution import copy_notebooks, open_lab

    note(f"Copied {copy_notebooks(given.out)} notebooks to {given.out}; none was overwritten.")
    return open_lab(given.out) if given.open else 0
