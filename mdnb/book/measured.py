"""Scored rows that come with the book, for datasets whose pictures cannot.

`python -m mdnb.book.measured NAME DATASET MODEL...` measures a dataset, and stores it as NAME.
"""

import json
import sys
from datetime import date
from pathlib import Path

import pandas as pd

from mdnb.book.chapter import Measurement, Need, Study
from mdnb.core.errors import MdnbError, unknown
from mdnb.engine.store import software
from mdnb.io.files import bundled, write_atomically
from mdnb.scores import SCORES
from mdnb.scores.base import Score
from mdnb.scores.results import Results

FORMAT = 1
_TEXT = dict.fromkeys(("model", "prompt", "image", "scene", "subset"), str)


def _file(name: str, score: Score) -> Path:
    """Named after the score's first metric."""
    return bundled("data/measured") / name / f"{next(iter(score.metrics))}.csv"


def stored(name: str) -> Results:
    """What the reference models scored on real pictures: a folder of `data/measured`."""
    folder = bundled("data/measured") / name
    if not folder.is_dir():
        raise unknown("stored measurement", name, sorted(f.name for f in folder.parent.iterdir()))
    about = json.loads((folder / "about.json").read_bytes())
    if about["format"] > FORMAT:
        raise MdnbError(f"{folder} is from a newer mdnb.")
    files = {score: _file(name, score) for score in SCORES}
    scored = {score: pd.read_csv(f, dtype=_TEXT) for score, f in files.items() if f.exists()}
    return Results(name, about["methods"], scored)


def _store(name: str, found: Measurement, study: Study) -> None:
    folder = bundled("data/measured") / name
    for score, rows in found.scored.items():
        where = [column for column in (*_TEXT, "pair") if column in rows]
        content = rows[[*where, *score.metrics]].to_csv(index=False, float_format="%.5g")
        write_atomically(_file(name, score), content.encode())
    fingerprints = found.dataset.fingerprints
    about = {
        "format": FORMAT,
        "date": str(date.today()),
        "methods": found.methods,
        "models": {model.name: model.identity for model in study.models},
        "resize": study.options.resize,
        "precision": study.options.precision,
        "crop": found.dataset.crop,
        "software": software(),
        "images": {s.name: fingerprints.digest(s.image) for s in found.dataset.samples},
    }
    write_atomically(folder / "about.json", f"{json.dumps(about, indent=1)}\n".encode())


def measure(name: str, dataset: str, *models: str) -> None:
    study = Study({"models": list(models), "dataset": dataset}, takes=["pairs", "depth", "twin"])
    methods = ["lvp", "all", "controls"] if study.dataset.has("pairs") else ["lvp"]
    found = study.measure(Need(methods))
    _store(name, found, study)
    if study.dataset.has("twin"):
        _store(f"{name}-twins", found.twins, study)


if __name__ == "__main__":
    measure(*sys.argv[1:])
