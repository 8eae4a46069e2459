"""`mdnb build`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from mdnb.cli import flags
from mdnb.cli.shared import RUNNING, fail_if_any, picked


def add_to(commands: Any) -> None:
    summary = "Execute the notebooks and build the book."
    shared = "--limit", "--figures", "--notebooks"
    parser = flags.command(commands, "build", run, summary, *shared, *flags.MANY_PASSES)
    flags.model_flag(parser, "dpt and zoedepth", repeatable=True)
    add = parser.add_argument
    add("--dataset", metavar="D", action="append", help=f"{flags.DATASET}; repeatable")
    add(
        "--chapter",
        metavar="C",
        action="append",
        help="execute only this notebook, named as its file is, or the explorer; repeatable",
    )
    add(
        "--set",
        metavar="NAME=VALUE",
        action="append",
        type=flags.name_and_value,
        help="a notebook parameter, with lists written a,b; repeatable",
    )
    add(
        "--full",
        action="store_true",
        help="run every scene and prompt; without it, a new model costs at most 450 passes",
    )
    out = Path("_build/html")
    add(
        "--out",
        metavar="DIR",
        type=flags.path,
        default=out,
        help="where to write (default: _build/html)",
    )


def run(given: Namespace) -> None:
    from mdnb.book.builder import build_book
    from mdnb.book.pages import Request

    shared = picked(given, "limit", "larger", "trust_remote_code", "figures", *RUNNING)
    request = Request(
        given.model or [],
        given.dataset or [],
        given.chapter or [],
        shared,
        dict(given.set or []),
        given.full,
    )
    failures = build_book(request, given.out, given.notebooks)
    print(given.out / "index.html")
    fail_if_any(failures)
