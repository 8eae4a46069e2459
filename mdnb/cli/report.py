"""`mdnb report`."""

from argparse import Namespace
from typing import Any

from mdnb.cli import flags
from mdnb.cli.shared import RUNNING, picked


def add_to(commands: Any) -> None:
    summary = "Write a model's report card: one page, from at most 100 passes."
    shared = "--dataset", "--limit", "--assignment", "--figures", "--notebooks", "--out"
    parser = flags.command(commands, "report", run, summary, *shared, *flags.MANY_PASSES)
    flags.model_flag(parser, "dpt", repeatable=True)


def run(given: Namespace) -> None:
    from mdnb.book.card import CHAPTER, write_card
    from mdnb.book.pages import Request

    shared = picked(given, "limit", "larger", "trust_remote_code", "figures", *RUNNING)
    settings = {"assignment": given.assignment}
    request = Request(given.model or ["dpt"], [given.dataset], [CHAPTER], shared, settings)
    print(write_card(request, given.out, given.notebooks))
