"""Scored rows that come with the book, for datasets whose pictures cannot."""

import json

import pandas as pd

from mdnb.core.errors import MdnbError, unknown
from mdnb.io.files import bundled
from mdnb.scores import SCORES
from mdnb.scores.base import Score
from mdnb.scores.results import Results

FORMAT = 1
NAMES = ("model", "prompt", "image", "scene", "subset")  # the columns that hold text


def file_name(score: Score) -> str:
    first_metric, *_ = score.metrics
    return f"{first_metric}.csv"


def stored(name: str) -> Results:
    """What the reference models scored on real pictures: a folder of `data/measured`."""
    folder, methods = bundled("data/measured") / name, list[str]()
    if not folder.is_dir():
        raise unknown("stored measurement", name, sorted(f.name for f in folder.parent.iterdir()))
    for file in sorted(folder.glob("*/about.json")):
        about = json.loads(file.read_bytes())
        if about["format"] > FORMAT:
            raise MdnbError(f"{file} is from a newer mdnb.")
        methods += [method for method in about["methods"] if method not in methods]
    scored = {}
    for score in SCORES:
        if files := sorted(folder.glob(f"*/{file_name(score)}")):
            rows = (pd.read_csv(file, dtype=dict.fromkeys(NAMES, str)) for file in files)
            scored[score] = pd.concat(rows, ignore_index=True)
    return Results(name, methods, scored)
