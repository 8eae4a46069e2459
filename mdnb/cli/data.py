"""`mdnb data`, whose actions other than `fetch` have modules of their own."""

from argparse import Namespace
from typing import Any

from mdnb.cli import data_check, data_export, data_render, data_submit, flags


def add_to(commands: Any) -> None:
    summary = "Fetch, check, export or render a dataset, or write a submission."
    data = flags.command(commands, "data", None, summary)
    actions = data.add_subparsers(required=True, metavar="ACTION")
    parser = flags.command(actions, "fetch", fetch, "Download and unpack a dataset.")
    parser.add_argument("dataset", metavar="D", help=flags.DATASET)
    for action in (data_check, data_export, data_render, data_submit):
        action.add_to(actions)


def fetch(given: Namespace) -> None:
    from mdnb.datasets import load_dataset
    from mdnb.datasets.check import describe

    print(describe(load_dataset(given.dataset)))
