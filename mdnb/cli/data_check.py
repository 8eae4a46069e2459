"""`mdnb data check`."""

from argparse import Namespace
from typing import Any

from mdnb.cli import flags
from mdnb.cli.shared import note
from mdnb.core.errors import some, warn


def add_to(actions: Any) -> None:
    parser = flags.command(actions, "check", run, "Report every problem of a dataset.")
    parser.add_argument("dataset", metavar="D", help=flags.DATASET)


def run(given: Namespace) -> int:
    from mdnb.datasets import read_dataset
    from mdnb.datasets.check import describe, find_problems, rotated_images

    dataset = read_dataset(given.dataset)
    problems = find_problems(dataset)
    if rotated := rotated_images(dataset):
        warn(f"{some(rotated)}: EXIF rotation is ignored; points must be in the stored frame.")
    for text in (*dataset.notes, *dataset.gaps()):
        note(text)
    print("\n".join([*problems, f"{describe(dataset)}; problems: {len(problems)}"]))
    return int(bool(problems))
