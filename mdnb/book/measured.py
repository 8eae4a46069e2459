"""Scored rows that come with the book, for datasets whose pictures cannot."""

import json
from pathlib import Path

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


def _models_in(name: str) -> list[Path]:
    folder = bundled("data/measured") / name
    if not folder.is_dir():
        raise unknown("stored measurement", name, sorted(f.name for f in folder.parent.iterdir()))
    return sorted(file.parent for file in folder.glob("*/about.json"))


def stored(name: str, *more: str) -> Results:
    """What the reference models scored on real pictures: a folder of `data/measured`.

    `more` names folders with further methods on the same pictures, or on some of them.
    """
    folders, methods = [each for part in (name, *more) for each in _models_in(part)], list[str]()
    for file in (folder / "about.json" for folder in folders):
        about = json.loads(file.read_bytes())
        if about["format"] > FORMAT:
            raise MdnbError(f"{file} is from a newer mdnb.")
        methods += [method for method in about["methods"] if method not in methods]
    scored = {}
    for score in SCORES:
        if files := [file for each in folders if (file := each / file_name(score)).exists()]:
            rows = pd.concat(pd.read_csv(file, dtype=dict.fromkeys(NAMES, str)) for file in files)
            keys = [column for column in (*NAMES, "pair") if column in rows]
            scored[score] = rows.drop_duplicates(keys, ignore_index=True)
    return Results(name, methods, scored)
