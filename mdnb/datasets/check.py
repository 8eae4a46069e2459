"""Find every problem of a dataset before any model runs."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator

from PIL import ExifTags
from tqdm import tqdm

from mdnb.core.errors import MdnbError
from mdnb.datasets.sample import LABELS, Dataset, Sample
from mdnb.io.images import opened, read_image


def _unreadable(sample: Sample, masked: bool) -> Iterator[str]:
    checks: list[Callable[[], object]] = [lambda: read_image(sample.image)]
    if masked:
        checks.append(sample.glass)
    for check in checks:
        try:
            check()
        except MdnbError as error:
            yield str(error)
    for depth in {sample.depth, *(sample.layers or ())}:
        try:
            if depth and not depth.read(sample.size).any():
                yield f"{depth.path} has no valid depth."
        except MdnbError as error:
            yield str(error)


def find_problems(dataset: Dataset) -> list[str]:
    """What reading the annotations found, and what decoding every file finds."""
    masked = dataset.has("mask")
    samples = tqdm(dataset.samples, "Checking", unit="image", delay=2)
    return dataset.problems + [text for sample in samples for text in _unreadable(sample, masked)]


def off_glass(dataset: Dataset) -> list[str]:
    """The points that a mask puts beside the glass, where a pair has no second layer."""
    found = []
    for sample in dataset.with_labels("pairs", "mask"):
        with contextlib.suppress(MdnbError):  # `find_problems` reports a bad mask
            glass = sample.glass()
            points = dict.fromkeys(p for pair in sample.pairs for p in (pair.first, pair.second))
            found += [f"{sample.name} [{x}, {y}]" for x, y in points if not glass[y, x]]
    return sorted(found)


def rotated_images(dataset: Dataset) -> list[str]:
    """Images that a viewer turns, so that points clicked in it are in another frame."""
    names = []
    for sample in dataset.samples:
        with contextlib.suppress(MdnbError), opened(sample.image) as image:
            if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
                names.append(sample.image.name)
    return names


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
