"""Score a model on pictures that cannot come with the book, and store the rows for `nb.stored`.

python tools/measurements/measure.py NAME DATASET MODEL [LIMIT [METHOD ...]] [--precision P]
"""

import argparse
import json
from datetime import date

import mdnb.notebook as nb
from mdnb.book import measured
from mdnb.engine.store import software
from mdnb.io.files import slug, write_atomically


def write_about(folder, **facts):
    """How the files of a folder were made."""
    about = {"format": measured.FORMAT, "date": str(date.today()), **facts, "software": software()}
    write_atomically(folder / "about.json", f"{json.dumps(about, indent=1)}\n".encode())


def store(folder, found, study):
    for score, rows in found.scored.items():
        where = [column for column in (*measured.NAMES, "pair") if column in rows]
        content = rows[[*where, *score.metrics]].to_csv(index=False, float_format="%.5g")
        write_atomically(folder / measured.file_name(score), content.encode())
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


def measure(name, dataset, model, limit=0, methods=(), precision="float32"):
    parameters = {"models": model, "dataset": dataset, "limit": limit or None}
    study = nb.Study(parameters | {"options": {"precision": precision}}, ["pairs", "depth", "twin"])
    usual = ["all"] if study.dataset.has("pairs") else ["lvp"]
    found = study.measure(nb.Need(methods or usual))
    root, own = nb.bundled("data/measured"), slug(study.models[0].name)
    store(root / name / own, found, study)
    if study.dataset.has("twin"):
        store(root / f"{name}-twins" / own, found.twins, study)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for argument in ("name", "dataset", "model"):
        parser.add_argument(argument)
    parser.add_argument("limit", nargs="?", type=int, default=0, help="0 for all images")
    parser.add_argument("methods", nargs="*")
    parser.add_argument("--precision", default="float32")
    measure(**vars(parser.parse_args()))
