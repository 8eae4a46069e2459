"""Choose the glass finder's two thresholds, on pictures that it is neither trained nor scored on.

The best pair has the highest mean IoU on GDD and on windows, weighted nine to one, less the
percentages of false glass in rooms and outdoors. The finder's model card has the command.
"""

import argparse
from pathlib import Path

import finder_pictures as pictures
import numpy as np
import pandas as pd
from score_finder import rooms_of
from shared import combinations
from tqdm import tqdm

from mdnb.core.arrays import resized_mask
from mdnb.io.images import read_image
from mdnb.io.masks import read_mask
from mdnb.models.base import Runtime
from mdnb.models.findernet import Finder, decide
from mdnb.scores.mask_iou import iou

SIZE = 160, 120
GRID = {"evidence": np.arange(-2, 1.1, 0.25), "windows": (0, 1, 1.5, 2)}


def cases(gdd, nyu, nyu_test, outdoors):
    """Each picture's set, its pixels, and its true glass if it has any."""
    for file in sorted((gdd / "mask").glob("*.png")):
        if int(file.stem) % 8 == 0 and (photo := gdd / f"image/{file.stem}.jpg").exists():
            yield "gdd", photo, read_mask(file)
    for name, _, pixels, windows in rooms_of(nyu, pictures.nyu_part(nyu_test, "tuning")):
        yield name, pixels, windows
    for file in sorted(outdoors.glob("*.jpg")):
        yield "outdoors", file, None


def main(**folders):
    finder, rows = Finder(Runtime()), []
    for name, picture, truth in tqdm(cases(**folders), unit="picture"):
        logits = finder.logits(read_image(picture, "640x480"))
        for settings in combinations(GRID):
            found = decide(logits, SIZE, settings)
            score = 100 * found.mean() if truth is None else iou(found, resized_mask(truth, SIZE))
            rows.append(settings | {"set": name, "score": score})
    table = pd.DataFrame(rows).pivot_table("score", list(GRID), "set")
    table["total"] = 0.9 * table["gdd"] + 0.1 * table["nyu-windows"]
    table["total"] -= table["nyu-without-windows"] + table["outdoors"]
    print(table.sort_values("total", ascending=False).round(1).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("--gdd", "--nyu", "--nyu-test", "--outdoors"):
        parser.add_argument(flag, type=Path, required=True)
    main(**vars(parser.parse_args()))
