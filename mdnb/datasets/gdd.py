"""Our model-labelled pairs on GDD's photographs, laid over a user's own copy of those."""

import csv
from collections import defaultdict
from pathlib import Path

from mdnb.core.errors import some
from mdnb.datasets.sample import Dataset, Pair, Sample, stratified
from mdnb.io.files import bundled, visible_files
from mdnb.io.fingerprints import Fingerprints

_ORDERS = {"1": 1, "2": -1}  # from the point that is nearer


def _rows(name: str) -> list[dict[str, str]]:
    with bundled(f"data/gdd-pairs/{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _pairs(part: str) -> dict[str, list[Pair]]:
    pairs = defaultdict(list)
    for row in _rows("readings"):
        if row["part"] == part and row["kept"] == "1":
            first, second = ((int(row[f"x{end}"]), int(row[f"y{end}"])) for end in "12")
            pairs[row["image"]].append(
                Pair(first, second, _ORDERS[row["glass"]], _ORDERS[row["behind"]])
            )
    return pairs


def read_gdd(part: str, name: str, folder: Path) -> Dataset:
    """Photographs are found by name anywhere under `folder`, and must be the very same files."""
    candidates = defaultdict(list)
    for path in map(folder.joinpath, visible_files(folder)):
        candidates[path.name.lower()].append(path)
    digests = {row["image"]: row["sha256"] for row in _rows("images")}
    fingerprints, samples = Fingerprints(folder), []
    missing, different = list[str](), list[str]()
    for image, pairs in _pairs(part).items():
        same = [f for f in candidates[image] if digests[image].startswith(fingerprints.checksum(f))]
        if not same:
            (different if candidates[image] else missing).append(image)
            continue
        file = same[0]
        masks = (file.parents[1] / each / f"{file.stem}.png" for each in ("mask", "masks"))
        mask = next(filter(Path.is_file, masks), None)
        samples.append(Sample(file.stem, file, fingerprints.size(file), tuple(pairs), mask=mask))
    problems = []
    if missing:
        problems.append(f"{len(missing)} of GDD's photographs are not in {folder}: {some(missing)}")
    if different:
        problems.append(
            f"{len(different)} photographs differ from those that were labelled, so the points "
            f"may not fit: {some(different)}. Use GDD's own files, neither resized nor saved again"
        )
    return Dataset(name, stratified(samples), fingerprints, two_layers=True, problems=problems)
