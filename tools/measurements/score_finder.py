"""How much of each picture does the glass finder call glass, where there is none?

    python tools/measurements/score_finder.py PHOTOGRAPHS

PHOTOGRAPHS is a folder of photographs that were taken with no pane in front of the camera. It
writes a row for each picture to `data/measured/finder`, which the book reads.
"""

import sys
from pathlib import Path

import pandas as pd
from shared import store_tables

from mdnb.datasets import load_dataset
from mdnb.io.images import read_image
from mdnb.models.base import Runtime
from mdnb.models.finder import finder


def without_glass(photographs):
    """Each picture's set, its file, and the opening where a pane would be, if it has one."""
    for name, limit in (("glassrooms", None), ("glassrooms2", 60)):
        for scene in load_dataset(name, limit).samples:
            yield f"{name}-twins", scene.twin, scene.glass()
    for trap in load_dataset("glassrooms2-traps").samples:
        yield "glassrooms2-traps", trap.image, None
    for file in sorted(photographs.glob("*.jpg")):
        yield "real-panes-twins", file, None


def main(photographs):
    find, rows = finder().load(Runtime()), []
    for name, file, opening in without_glass(photographs):
        (glass,) = find([read_image(file, "640x480" if opening is None else "native")])
        rows.append((name, file.stem, 100 * (glass if opening is None else glass[opening]).mean()))
    table = pd.DataFrame(rows, columns=["dataset", "image", "called_glass"])
    store_tables("finder", {"rows": table}, model=finder().identity)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
