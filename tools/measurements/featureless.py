"""Why do pictures with little left in them score so well? Sweep a blur, and take Eq. 4 apart.

python tools/measurements/featureless.py GDD

It writes DPT's rows to `data/measured/gdd-pairs-featureless`, which the book reads.
"""

import sys

import numpy as np
from measure import store

import mdnb.notebook as nb
from mdnb.core.depthmap import Prediction
from mdnb.methods.base import Method, beside_rgb
from mdnb.methods.controls import flattened
from mdnb.methods.prompts import PROMPTS, Prompt

PHOTOGRAPHS = 30
BLURS = ["gaussian", "gaussian:sigma=8", "gaussian:sigma=20", "control-frosted"]


def faded(image):
    """The photograph itself, with the brightness and the faint contrast of its Eq. 4 picture."""
    eq4, channels = PROMPTS["lvp-minmax"](image), (0, 1)
    scores = (image - image.mean(channels)) / image.std(channels).clip(min=1)
    return np.uint8(np.rint(eq4.mean(channels) + eq4.std(channels) * scores).clip(0, 255))


def plane_of_eq4(passes):
    return beside_rgb(Prediction((flattened(passes.map("lvp-minmax")),)), passes)


def main(gdd):
    plane = Method("eq4-plane", plane_of_eq4, ("lvp-minmax",), paired=True)
    methods = [*BLURS, "lvp-minmax", plane, Prompt("faded", {"source": "faded"}, faded)]
    study = nb.Study({"models": ["dpt"]})
    found = study.measure(nb.Need(methods, f"gdd-pairs:{gdd}", PHOTOGRAPHS))
    store(nb.bundled("data/measured/gdd-pairs-featureless/dpt"), found, study)


if __name__ == "__main__":
    main(sys.argv[1])
