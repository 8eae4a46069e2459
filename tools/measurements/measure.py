"""Score a model on pictures that cannot come with the book, and store the rows for `nb.stored`.

python tools/measurements/measure.py NAME DATASET MODEL [LIMIT [METHOD ...]] [--precision P]

With `--extend`, it runs only the images that have no rows yet, so a long run can be made in parts.
"""

import argparse
import json
from dataclasses import replace
from datetime import date

import pandas as pd

import mdnb.notebook as nb
from mdnb.book import measured
from mdnb.engine.store import software
from mdnb.io.files import slug, write_atomically


def write_about(folder, **facts):
    """How the files of a folder were made."""
    about = {"format": measured.FORMAT, "date": str(date.today()), **facts, "software": software()}
    write_atomically(folder / "about.json", f"{json.dumps(about, indent=1)}\n".encode())


def store(folder, found, study, earlier=None):
    """`earlier` is the `about.json` of the rows that these are added to."""
    settings = {
        "methods": found.methods,
        "model": study.models[0].identity,
        "resize": study.options.resize,
        "precision": study.options.precision,
        "crop": found.dataset.crop,
    }
    if earlier and (other := [name for name in settings if settings[name] != earlier[name]]):
        raise SystemExit(f"The rows in {folder} differ in their {other[0]}.")
    for score, rows in found.scored.items():
        file = folder / measured.file_name(score)
        where = [column for column in (*measured.NAMES, "pair") if column in rows]
        rows = rows[[*where, *score.metrics]]
        if earlier:
            before = pd.read_csv(file, dtype=dict.fromkeys(measured.NAMES, str))
            rows = pd.concat([before[before["image"].isin(earlier["images"])], rows])
        write_atomically(file, rows.to_csv(index=False, float_format="%.5g").encode())
    images = {s.name: found.dataset.fingerprints.digest(s.image) for s in found.dataset.samples}
    write_about(folder, **settings, images=(earlier["images"] if earlier else {}) | images)


def measure(name, dataset, model, limit=0, methods=(), extend=False, **options):
    parameters = {"models": model, "dataset": dataset, "limit": limit or None}
    study = nb.Study(parameters | {"options": options}, ["pairs", "depth", "twin"])
    root, own = nb.bundled("data/measured"), slug(study.models[0].name)
    folder, data = root / name / own, study.dataset
    if extend and data.has("twin"):
        raise SystemExit("--extend would leave out the new images' twins. Measure it whole.")
    earlier = json.loads((folder / "about.json").read_bytes()) if extend else None
    if earlier:
        left = (sample for sample in data.samples if sample.name not in earlier["images"])
        data = replace(data, samples=tuple(left))
    if not data.samples:
        return
    usual = ["all"] if data.has("pairs") else ["lvp"]
    # Every part must agree on which layer RGB is, so it is not left to each part's own pairs.
    scoring = {"assignment": _assignment(folder)} if earlier and data.has("pairs") else {}
    found = study.measure(nb.Need(methods or usual, data), **scoring)
    store(folder, found, study, earlier)
    if found.dataset.has("twin"):
        store(root / f"{name}-twins" / own, found.twins, study)


def _assignment(folder):
    rgb = pd.read_csv(folder / "sra1.csv").query("prompt == 'rgb' and subset == 'reverse'")
    return "1" if rgb["alpha"].mean() < 0 else "2"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for argument in ("name", "dataset", "model"):
        parser.add_argument(argument)
    parser.add_argument("limit", nargs="?", type=int, default=0, help="0 for all images")
    parser.add_argument("methods", nargs="*")
    parser.add_argument("--precision", default="float32")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--extend", action="store_true")
    measure(**vars(parser.parse_args()))
