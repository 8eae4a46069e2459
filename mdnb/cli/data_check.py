"""`mdnb data check`."""

from argparse import Namespace
from typing import Any

from mdnb.cli import flags
from mdnb.cli.shared import note
from mdnb.core.errors import some, warn


def add_to(actions: Any) -> None:
    parser = flags.command(actions, "check", run, "Report every problem of a dataset.")
    parser.add_argument("dataset", metavar="D", help=flags.DATASET)
    parser.add_argument(
        "--draw", metavar="DIR", type=flags.path, help="draw the pairs on their images, into DIR"
    )


def run(given: Namespace) -> int:
    from mdnb.datasets import read_dataset
    from mdnb.datasets.check import describe, find_problems, off_glass

    dataset = read_dataset(given.dataset)
    problems = find_problems(dataset)
    if points := off_glass(dataset):
        warn(f"{len(points):,} points are off the glass of their masks: {some(points, 20)}.")
    for text in (*dataset.notes, *dataset.gaps()):
        note(text)
    print("\n".join([*problems, f"{describe(dataset)}; problems: {len(problems)}"]))
    if given.draw:
        from mdnb_tools.drawpairs import draw_pairs

        note(f"Drew the pairs of {draw_pairs(dataset, given.draw):,} images in {given.draw}.")
    return int(bool(problems))
