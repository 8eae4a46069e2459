"""Scored rows that come with the book, for datasets whose pictures cannot.

`python -m mdnb.book.measured NAME DATASET MODEL [LIMIT [METHOD ...]]` measures and stores.
"""

import json
import sys
from datetime import date
from pathlib import Path

import pandas as pd

from mdnb.book.chapter import Measurement, Need, Study
from mdnb.core.errors import MdnbError, unknown
from mdnb.engine.store import software
from mdnb.io.files import bundled, slug, write_atomically
from mdnb.scores import SCORES
from mdnb.scores.base import Score
from mdnb.scores.results import Results

FORMAT = 1
_TEXT = dict.fromkeys(("model", "prompt", "image", "scene", "subset"), str)


def _file_name(score: Score) -> str:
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
        if files := sorted(folder.glob(f"*/{_file_name(score)}")):
            rows = (pd.read_csv(file, dtype=_TEXT) for file in files)
            scored[score] = pd.concat(rows, ignore_index=True)
    return Results(name, methods, scored)


def write_about(folder: Path, **facts: object) -> None:
    """How the files of a folder were made."""
    about = {"format": FORMAT, "date": str(date.today()), **facts, "software": software()}
    write_atomically(folder / "about.json", f"{json.dumps(about, indent=1)}\n".encode())


def store(folder: Path, found: Measurement, study: Study) -> None:
    for score, rows in found.scored.items():
        where = [column for column in (*_TEXT, "pair") if column in rows]
        content = rows[[*where, *score.metrics]].to_csv(index=False, float_format="%.5g")
        write_atomically(folder / _file_name(score), content.encode())
    fingerprints = found.dataset.fingerprints
    write_about(
        folder,
        methods=found.methods,
        model=study.models[0].identity,
        resize=study.options.resize,
        precision=study.options.precision,
        crop=found.dataset.crop,
        images={s.name: fingerprints.digest(s.image) for s in found.dataset.samples},
    )


def measure(name: str, dataset: str, model: str, limit: str | None = None, *methods: str) -> None:
    parameters = {"models": model, "dataset": dataset, "limit": int(limit) if limit else None}
    study = Study(parameters, takes=["pairs", "depth", "twin"])
    usual = ["all"] if study.dataset.has("pairs") else ["lvp"]
    found = study.measure(Need(list(methods) or usual))
    root, own = bundled("data/measured"), slug(study.models[0].name)
    store(root / name / own, found, study)
    if study.dataset.has("twin"):
        store(root / f"{name}-twins" / own, found.twins, study)


if __name__ == "__main__":
    measure(*sys.argv[1:])
