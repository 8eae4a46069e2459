"""How much of each picture does the glass finder call glass, and how much of the true glass?

It writes a row for each picture to `data/measured/finder`, which the book reads. The finder's
model card has the command.
"""

import argparse
from pathlib import Path

import finder_pictures as pictures
import numpy as np
import pandas as pd
from shared import store_tables
from tqdm import tqdm

from mdnb.core.arrays import resized_mask
from mdnb.datasets import load_dataset
from mdnb.io.images import read_image
from mdnb.models.base import Runtime
from mdnb.models.finder import finder
from mdnb.scores.mask_iou import iou

WINDOWS_COVER = 0.05


def rooms_of(nyu, numbers):
    """The frames that have no window, and those that have much."""
    for number in numbers:
        room = pictures.nyu_frame(nyu, number)
        if not room.opening.any():
            yield "nyu-without-windows", number, room.pixels, None
        elif room.opening.mean() >= WINDOWS_COVER:
            yield "nyu-windows", number, room.pixels, room.opening > 0


def cases(nyu, nyu_test, outdoors):
    """Each picture's set, its name and pixels, its true glass if any, and the pixels that count."""
    for name, limit in (("glassrooms", None), ("glassrooms2", 60)):
        for scene in load_dataset(name, limit).samples:
            yield f"{name}-twins", scene.name, scene.twin, None, scene.glass()
    for scene in load_dataset("glassrooms").samples:
        yield "glassrooms", scene.name, scene.image, scene.glass(), None
    for trap in load_dataset("glassrooms2-traps").samples:
        yield "glassrooms2-traps", trap.name, trap.image, None, None
    for name, number, pixels, windows in rooms_of(nyu, pictures.nyu_part(nyu_test, "report")):
        if windows is not None or number % 2 == 0:  # neighbours show one room
            yield name, number, pixels, windows, None
    for file in sorted(outdoors.glob("*.jpg")):
        yield "bsds500", file.stem, file, None, None


def main(**folders):
    find, rows = finder().load(Runtime()), []
    for name, image, picture, truth, counted in tqdm(cases(**folders), unit="picture"):
        (glass,) = find([read_image(picture, "640x480")])
        row = {"dataset": name, "image": image}
        if truth is None:
            found = glass if counted is None else resized_mask(glass, counted.shape[::-1])[counted]
            rows.append(row | {"called_glass": 100 * np.mean(found)})
        else:
            found = resized_mask(glass, truth.shape[::-1])
            rows.append(row | {"mask_iou": iou(found, truth), "found": 100 * found[truth].mean()})
    store_tables("finder", {"rows": pd.DataFrame(rows)}, model=finder().identity)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("--nyu", "--nyu-test", "--outdoors"):
        parser.add_argument(flag, type=Path, required=True)
    main(**vars(parser.parse_args()))
