"""What every dataset is read into."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from mdnb.core.arrays import Array, resized_mask
from mdnb.core.errors import MdnbError, some
from mdnb.core.mapchecks import STRETCHED, looks_transposed
from mdnb.datasets.truth import DepthFile
from mdnb.datasets.tuples import Tuples
from mdnb.io.files import digest, folded
from mdnb.io.fingerprints import Fingerprints
from mdnb.io.frames import UPRIGHT, Frame
from mdnb.io.images import read_frame
from mdnb.io.masks import read_mask


class Pair(NamedTuple):
    """Two [x, y] pixels. In each layer, +1 means that the first is nearer and -1 the second."""

    first: tuple[int, int]
    second: tuple[int, int]
    layer1: int
    layer2: int

    @property
    def subset(self) -> str:
        return "same" if self.layer1 == self.layer2 else "reverse"


# Every label that a dataset can have, in words. Methods, scores and chapters ask for them by name.
LABELS = {
    "pairs": "pairs labelled in two layers",
    "orders": "pairs labelled in one layer",
    "mask": "glass masks",
    "depth": "dense depth",
    "layers": "dense depth for both layers",
    "twin": "glass-free twins",
    "tuples": "tuples ordered across layers",
}


@dataclass(frozen=True)
class Sample:
    """One image. Its size, points, mask and depth are those of the upright picture."""

    name: str
    image: Path
    size: tuple[int, int]
    pairs: tuple[Pair, ...] = ()
    group: str = ""  # the kind of scene
    mask: Path | None = None
    depth: DepthFile | None = None
    layers: tuple[DepthFile, DepthFile] | None = None
    twin: Path | None = None
    scene: str = ""  # shared by the shots of one scene, which an interval counts as one
    is_twin: bool = False
    tuples: Tuples | None = None
    pixels: Array | None = None  # of a picture that is decoded already, or that has no file

    @cached_property
    def frame(self) -> Frame:
        """How its file is turned to be upright."""
        return read_frame(self.image) if self.image.is_file() else Frame(self.size)

    @property
    def upright_name(self) -> str:
        """What its exported picture is called. A mask or map of that name is upright too."""
        return self.name + UPRIGHT if self.frame.turned else self.name

    def upright(self, values: Array, path: Path) -> Array:
        """The mask or map that another program wrote to `path`, of any resolution, made upright."""
        if not self.frame.turned or self.upright_name in folded(path.as_posix()):
            return values
        if values.shape == STRETCHED != self.size[::-1]:  # a shape that any photo is resized to
            return self.frame.turn(values)
        return self.frame.upright(values)

    @property
    def points(self) -> Array:
        """Indexed by pair, point, and x or y."""
        return np.array([(pair.first, pair.second) for pair in self.pairs])

    def label(self, name: str) -> Any:
        """One of `LABELS`. It is empty or None if this sample lacks it."""
        return getattr(self, "pairs" if name == "orders" else name)

    def glass(self) -> Array:
        if self.is_twin:
            return np.zeros(self.size[::-1], bool)
        if self.mask is None:
            raise MdnbError(
                f"{self.image.name} has no glass mask: add masks/{self.image.stem}.png."
            )
        mask = self.upright(read_mask(self.mask), self.mask)
        if mask.shape[::-1] != self.size:
            raise MdnbError(
                f"Mask {self.mask} is {mask.shape[::-1]} pixels, but its image is {self.size}. "
                "If the photo has been turned or resized, do the same to its mask."
            )
        return mask

    def mask_from(self, path: Path) -> Array:
        """A given mask of any resolution, upright and at this image's size."""
        given = read_mask(path)
        mask, shape = self.upright(given, path), self.size[::-1]
        # The mask of an exported picture is 640x480, whatever the proportions of its photo.
        exported = given.shape == STRETCHED and (self.frame.turned or self.size != STRETCHED)
        if looks_transposed(mask.shape, shape) and not exported:
            raise MdnbError(
                f"Mask {path} is {mask.shape[::-1]} pixels, a transpose of its image's "
                f"{self.size}. If the photo has been turned, turn its mask too."
            )
        return resized_mask(mask, self.size)

    def without_glass(self) -> "Sample":
        """The twin. It keeps the pairs, whose layer 1 is now a surface that does not exist."""
        assert self.twin
        depth = self.layers[1] if self.layers else None
        name = f"{self.name}-twin"
        return Sample(name, self.twin, self.size, self.pairs, self.group, depth=depth, is_twin=True)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Samples in an order whose every prefix is a stratified sample."""

    name: str
    samples: tuple[Sample, ...]
    fingerprints: Fingerprints
    two_layers: bool = False  # whether its pairs are labelled in both layers
    crop: str = "none"
    unsure: int = 0
    problems: list[str] = field(default_factory=list)  # each stops the dataset from being used
    notes: list[str] = field(default_factory=list)  # what was left out, counted and named

    def limited(self, limit: int | None) -> "Dataset":
        if limit is not None and (type(limit) is not int or limit < 1):
            raise MdnbError(f"limit must be a whole number of images, at least 1, not {limit!r}.")
        return replace(self, samples=self.samples[:limit])

    def __getitem__(self, name: str) -> Sample:
        return {sample.name: sample for sample in self.samples}[name]

    @cached_property
    def labels(self) -> frozenset[str]:
        """The labels that at least one sample has."""
        found = {name for name in LABELS if any(sample.label(name) for sample in self.samples)}
        return frozenset(found - {"orders" if self.two_layers else "pairs"})

    def has(self, *labels: str) -> bool:
        return self.labels.issuperset(labels)

    def with_labels(self, *labels: str) -> list[Sample]:
        """The samples that have all of these."""
        return [sample for sample in self.samples if all(map(sample.label, labels))]

    def gaps(self) -> list[str]:
        """A sentence for each label that only some of the samples have."""
        sentences = []
        for label in sorted(self.labels):
            if lacking := [sample.name for sample in self.samples if not sample.label(label)]:
                sentences.append(
                    f"{len(lacking)} of {len(self.samples)} images of {self.name} lack "
                    f"{LABELS[label]}, and are left out of what needs that: {some(lacking)}."
                )
        return sentences


@contextlib.contextmanager
def listing(problems: list[str], where: str = "") -> Iterator[None]:
    """Adds an error to `problems`, so that a reader goes on and finds them all."""
    try:
        yield
    except MdnbError as error:
        problems.append(f"{where}: {error}" if where else str(error))


def stratified(samples: Iterable[Sample]) -> tuple[Sample, ...]:
    """A seeded order that depends on names and strata, never on the order of records."""
    strata = defaultdict(list)
    for sample in samples:
        stratum = sample.group, frozenset(pair.subset for pair in sample.pairs)
        strata[stratum].append((digest("order", sample.name), sample))
    ranked = [
        (rank / len(members), lot, sample)
        for members in strata.values()
        for rank, (lot, sample) in enumerate(sorted(members, key=lambda member: member[0]))
    ]
    return tuple(sample for *_, sample in sorted(ranked, key=lambda entry: entry[:2]))


def unique_names(paths: Sequence[str]) -> list[str]:
    """Each image's stem or, where stems repeat, its path with `__` between the folders."""
    pure = [PurePosixPath(folded(path)) for path in paths]
    stems = Counter(path.stem for path in pure)
    names = [p.stem if stems[p.stem] == 1 else "__".join((*p.parts[:-1], p.stem)) for p in pure]
    counts = Counter(names)
    return [
        name if counts[name] == 1 else f"{name}_{path.suffix[1:]}"
        for name, path in zip(names, pure, strict=True)
    ]
