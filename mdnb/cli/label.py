"""`mdnb label`."""

from argparse import Namespace
from typing import Any

from mdnb.cli import flags
from mdnb.cli.shared import picked


def add_to(commands: Any) -> None:
    parser = flags.command(commands, "label", run, "Label pairs on your own photos, in a browser.")
    add = parser.add_argument
    add("folder", metavar="FOLDER", type=flags.path, help="photos, loose or under images/")
    add(
        "--port",
        type=flags.between(int, 0, 65535),
        default=0,
        help="where to serve the page (default: any free port)",
    )
    add("--no-open", action="store_true", help="print the address, but open no browser")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--second-reading", action="store_true", help="answer the same pairs again, blind")
    add("--agreement", action="store_true", help="print how far the two readings agree")
    add(
        "--keep",
        choices=("agreed", "all"),
        help="mark the pairs whose readings differ as unsure, or give them their labels back",
    )


def run(given: Namespace) -> None:
    from mdnb_tools.labeller.command import label

    label(**picked(given, "folder", "port", "no_open", "second_reading", "agreement", "keep"))
