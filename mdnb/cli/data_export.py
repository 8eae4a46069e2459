"""`mdnb data export`."""

from argparse import Namespace
from typing import Any

from mdnb.cli import flags
from mdnb.cli.shared import note


def add_to(actions: Any) -> None:
    summary = "Write prompted images, for a model that runs elsewhere."
    parser = flags.command(
        actions, "export", run, summary, "--out", "--prompt", "--limit", "--resize"
    )
    parser.add_argument("--book", action="store_true", help="export all that `mdnb build` asks for")
    parser.add_argument("dataset", metavar="D", help=flags.DATASET)


def run(given: Namespace) -> None:
    from mdnb.datasets import load_dataset
    from mdnb_tools.export import export_images

    parts: list[Any] = []
    if given.book:
        from mdnb.book.planning import needed_images
        from mdnb.book.pages import Request

        parts += needed_images(Request([], [given.dataset], [], {"limit": given.limit}, {}))
    if given.prompt or not given.book:
        parts.append((load_dataset(given.dataset, given.limit), given.prompt or ["rgb", "lvp"]))
    note(f"Wrote {export_images(parts, given.out, given.resize):,} images.")
    print(given.out)
