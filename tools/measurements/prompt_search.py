"""Is there a filter that makes a frozen model find glass? Try some on the training split.

mdnb data render --part train --scenes 100 --width 448 --out renders
python tools/measurements/prompt_search.py renders

It writes DPT's rows to `data/measured/prompt-search`, which the book reads.
"""

import sys

import cv2
import numpy as np
from measure import store

import mdnb.notebook as nb

SCENES = 10
ONLY_COLOUR, GREY = np.uint8([0, 1, 1]), np.uint8([140, 0, 0])


def veil(image):
    """The dark channel: a reflection lifts the darkest value near each pixel."""
    return np.dstack([cv2.erode(image.min(axis=2), np.ones((15, 15), np.uint8))] * 3)


def haze(image):
    """An eighth of the contrast, so that faint things fade first."""
    return 112 + image // 8


def median(image):
    """Small things go, and large edges stay."""
    return cv2.medianBlur(image, 41)


def colours(image):
    """Hue and saturation at one brightness, where a tint stands out."""
    lab = cv2.cvtColor(image, cv2.COLOR_RGB2LAB)
    return cv2.cvtColor(lab * ONLY_COLOUR + GREY, cv2.COLOR_LAB2RGB)


def main(renders):
    study = nb.Study({"models": ["dpt"], "options": {"precision": "bfloat16"}})
    methods = ["lvp", "canny-1", "gaussian:sigma=8", veil, haze, median, colours, "paint"]
    found = study.measure(nb.Need(methods, f"glassrooms2:{renders}", SCENES))
    store(nb.bundled("data/measured/prompt-search/dpt"), found, study)


if __name__ == "__main__":
    main(sys.argv[1])
