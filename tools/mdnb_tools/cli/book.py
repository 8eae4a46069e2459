"""The commands that execute notebooks."""

from pathlib import Path
from typing import Any

from click import Choice, command, option

from mdnb.core.errors import note
from mdnb_tools.cli import flags

_pages = flags.together(
    flags.limit,
    option(
        "--figures",
        type=Choice(["pdf", "svg"]),
        help="write each figure to DIR/figures in this format; a book has PDFs by default",
    ),
    option(
        "--notebooks",
        metavar="DIR",
        type=flags.path,
        help="use your edited copies of the notebooks; a book also takes any that you added",
    ),
    flags.many_passes,
)


@command()
@option("--model", metavar="M", multiple=True, help=f"{flags.MODEL}; dpt and zoedepth by default")
@option("--dataset", metavar="D", multiple=True, help=flags.DATASET)
@option("--chapter", metavar="C", multiple=True, help="execute only this notebook, or the explorer")
@option(
    "--set",
    "settings",
    metavar="NAME=VALUE",
    multiple=True,
    type=flags.name_and_value,
    help="a notebook parameter, with lists written a,b",
)
@option("--full", is_flag=True, help="run it all; without this, a model costs at most 450 passes")
@option("--out", metavar="DIR", type=flags.path, default="_build/html", help="where to write")
@_pages
def build(out: Path, notebooks: Path | None, full: bool, **given: Any) -> None:
    """Execute the notebooks and build the book."""
    from mdnb_tools.site.builder import build_book
    from mdnb_tools.site.pages import Request

    models, datasets, chapters = (list(given.pop(name)) for name in ("model", "dataset", "chapter"))
    settings = dict(given.pop("settings"))
    failures = build_book(
        Request(models, datasets, chapters, given, settings, full), out, notebooks
    )
    print(out / "index.html")
    flags.fail_if_any(failures)


@command()
@flags.together(flags.models, flags.dataset, flags.assignment, flags.out, _pages)
def report(
    models: list[str], dataset: str, out: Path, notebooks: Path | None, **given: Any
) -> None:
    """Write a model's report card: one page, from at most 100 passes."""
    from mdnb_tools.site.card import CHAPTER, write_card
    from mdnb_tools.site.pages import Request

    settings = {"assignment": given.pop("assignment")}
    print(write_card(Request(list(models), [dataset], [CHAPTER], given, settings), out, notebooks))


@command()
@flags.out
@option("--open", "in_lab", is_flag=True, help="open them in JupyterLab")
def notebooks(out: Path, in_lab: bool) -> int:
    """Make editable copies of the notebooks."""
    from mdnb_tools.site.execution import copy_notebooks, open_lab

    note(f"Copied {copy_notebooks(out)} notebooks to {out}; none was overwritten.")
    return open_lab(out) if in_lab else 0


COMMANDS = [build, report, notebooks]
