"""What `mdnb data check` says of a dataset."""

import contextlib
from collections import Counter

from tqdm import tqdm

from mdnb.core.errors import MdnbError
from mdnb.datasets.check import faults_of
from mdnb.datasets.sample import LABELS, Dataset, listing


def find_problems(dataset: Dataset) -> list[str]:
    """What reading the annotations found, and what decoding every file finds."""
    problems = list(dataset.problems)
    for sample in tqdm(dataset.samples, "Checking", unit="image", delay=2):
        problems += faults_of(sample, dataset.fingerprints)
        if dataset.has("mask") and not sample.mask:
            with listing(problems):
                sample.glass()
    return problems


def off_glass(dataset: Dataset) -> list[str]:
    """The points that a mask puts beside the glass, where a pair has no second layer."""
    found = []
    for sample in dataset.with_labels("pairs", "mask"):
        with contextlib.suppress(MdnbError):  # `find_problems` reports a bad mask
            glass = sample.glass()
            points = dict.fromkeys(p for pair in sample.pairs for p in (pair.first, pair.second))
            found += [f"{sample.name} [{x}, {y}]" for x, y in points if not glass[y, x]]
    return sorted(found)


def describe(dataset: Dataset) -> str:
    """Its size and its labels, in one line."""
    subsets = Counter(pair.subset for sample in dataset.samples for pair in sample.pairs)
    text = f"{dataset.name}: {len(dataset.samples):,} images"
    if subsets:
        text += f", {subsets.total():,} pairs"
    if dataset.two_layers:
        text += f" ({subsets['same']:,} Same, {subsets['reverse']:,} Reverse, "
        text += f"{dataset.unsure} unsure left out)"
    others = [
        words for name, words in LABELS.items() if name in dataset.labels - {"pairs", "orders"}
    ]
    return f"{text}, with {', '.join(others)}" if others else text
