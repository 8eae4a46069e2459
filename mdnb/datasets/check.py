"""Find every problem of a dataset before any model runs, and skip them on request."""

import contextlib
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from mdnb.core.errors import MdnbError, warn
from mdnb.datasets.sample import LABELS, Dataset, Sample, listing
from mdnb.datasets.truth import DepthFile
from mdnb.io.fingerprints import Fingerprints
from mdnb.io.images import read_image


def _check_depth(depth: DepthFile, size: tuple[int, int]) -> None:
    if not depth.read(size).any():
        raise MdnbError(f"{depth.path} has no valid depth.")


def _faults(sample: Sample, fingerprints: Fingerprints) -> list[str]:
    """What decoding its files finds. A file that has passed before is not decoded again."""
    problems: list[str] = []

    def check(path: Path, name: str, read: Callable[..., object], *arguments: object) -> None:
        with listing(problems):
            fingerprints.fact(path, f"passed {name}", lambda _: read(*arguments) is not None)

    for image in filter(None, (sample.image, sample.twin)):
        check(image, "image", read_image, image)
    if sample.mask:
        check(sample.mask, f"mask {fingerprints.frame(sample.image)}", sample.glass)
    for depth in filter(None, dict.fromkeys([sample.depth, *(sample.layers or ())])):
        check(depth.path, f"{depth} {sample.size}", _check_depth, depth, sample.size)
    return problems


def find_problems(dataset: Dataset) -> list[str]:
    """What reading the annotations found, and what decoding every file finds."""
    problems = list(dataset.problems)
    for sample in tqdm(dataset.samples, "Checking", unit="image", delay=2):
        problems += _faults(sample, dataset.fingerprints)
        if dataset.has("mask") and not sample.mask:
            with listing(problems):
                sample.glass()
    return problems


def without_bad_records(dataset: Dataset) -> Dataset:
    """What is left once all that has a problem is skipped. Its name says that it is partial."""
    problems, sound = list(dataset.problems), []
    for sample in tqdm(dataset.samples, "Checking", unit="image", delay=2):
        if faults := _faults(sample, dataset.fingerprints):
            problems += faults
        else:
            sound.append(sample)
    dataset.fingerprints.save()
    if not (problems and sound):
        return replace(dataset, problems=problems)
    warn(
        f"The result on {dataset.name} is partial, and does not compare with one on all of it. "
        f"Problems skipped: {len(problems):,}; images left: {len(sound):,}. "
        + " ".join(f"{problem.rstrip('.')}." for problem in problems[:3])
        + " `mdnb data check` lists them all."
    )
    return replace(dataset, name=f"{dataset.name}-partial", samples=tuple(sound), problems=[])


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
