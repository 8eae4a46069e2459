"""Score `paint` and `auto` on our pairs on GDD, and store the rows that the book reads.

python tools/measurements/painted_photographs.py GDD MODEL PRECISION [LIMIT]
"""

import sys

import mdnb.notebook as nb
from mdnb.book.measured import store


def main(photographs, model, precision, limit=None):
    study = nb.Study({"models": [model], "options": {"precision": precision}})
    found = study.measure(nb.Need(["paint", "auto"], f"gdd-pairs:{photographs}", int(limit or 0)))
    store(nb.bundled("data/measured/gdd-pairs-painted") / model, found, study)


if __name__ == "__main__":
    main(*sys.argv[1:])
