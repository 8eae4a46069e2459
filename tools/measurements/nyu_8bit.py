"""Lay out NYUv2's test frames from the two 8-bit copies that the book's stored rows are of.

Usage: nyu_8bit.py FINE COARSE TEST_FRAMES OUT. Then `mdnb eval --dataset nyu:OUT`.

FINE holds `00000.jpg` and `00000.png`, whose values are floor(255 d / max d) of the filled depth.
COARSE holds `0.png`, at 25.5 to the metre, which gives each frame's scale. TEST_FRAMES lists the
numbers of the 654 test frames, from 0.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
from PIL import Image


def main(fine, coarse, test_frames, out):
    (out / "test").mkdir(parents=True)
    for number in map(int, test_frames.read_text().split()):
        shares = np.asarray(Image.open(fine / f"{number:05}.png")) + 0.5
        metres = (np.asarray(Image.open(coarse / f"{number}.png")) + 0.5) / 25.5
        millimetres = np.rint(1000 * shares * metres.mean() / shares.mean()).astype(np.uint16)
        Image.fromarray(millimetres).save(out / f"test/depth_{number + 1:04}.png")
        shutil.copyfile(fine / f"{number:05}.jpg", out / f"test/rgb_{number + 1:04}.jpg")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
