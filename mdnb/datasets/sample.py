"""What every dataset is read into."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from mdnb.arrays import Array
from mdnb.datasets.truth import DepthFile
from mdnb.errors import MdnbError
from mdnb.files import digest, folded
from mdnb.fingerprints import Fingerprints
from mdnb.images import read_mask


class Pair(NamedTuple):
    """Two [x, y] pixels. In each layer, +1 means that the first is nearer and -1 the second."""

    first: tuple[int, int]
    second: tuple[int, int]
    layer1: int
    layer2: int

    @property
    def subset(self) -> str:
        return "same" if self.layer1 == self.layer2 else "reverse"


@dataclass(frozen=True)
class Sample:
    """One image. Its mask, points and maps are in the stored frame: EXIF rotation is ignored."""

    name: str
    image: Path
    size: tuple[int, int]
    pairs: tuple[Pair, ...] = ()
    group: str = ""
    mask: Path | None = None
    depth: DepthFile | None = None
    layers: tuple[DepthFile, DepthFile] | None = None
    twin: Path | None = None

    @property
    def points(self) -> Array:
        """Indexed by pair, point, and x or y."""
        return np.array([(pair.first, pair.second) for pair in self.pairs])

    def glass(self) -> Array:
        if self.mask is None:
            raise MdnbError(
                f"{self.image.name} has no glass mask: add masks/{self.image.stem}.png."
            )
        return read_mask(self.mask, self.size)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Samples in an order whose every prefix is a stratified sample."""

    name: str
    samples: tuple[Sample, ...]
    fingerprints: Fingerprints
    two_layers: bool = False
    crop: str = "none"
    unsure: int = 0
    problems: list[str] = field(default_factory=list)

    def limited(self, limit: int | None) -> "Dataset":
        if limit is not None and (type(limit) is not int or limit < 1):
            raise MdnbError(f"limit must be a whole number of images, at least 1, not {limit!r}.")
        return replace(self, samples=self.samples[:limit])

    def __getitem__(self, name: str) -> Sample:
        return {sample.name: sample for sample in self.samples}[name]

    def has(self, part: str) -> bool:
        """Whether every sample has this field of `Sample`."""
        return all(getattr(sample, part) for sample in self.samples)


def stratified(samples: Iterable[Sample]) -> tuple[Sample, ...]:
    """A seeded order that depends on names and strata, never on the order of records."""
    strata = defaultdict(list)
    for sample in samples:
        stratum = sample.group, frozenset(pair.subset for pair in sample.pairs)
        strata[stratum].append((digest("order", sample.name), sample))
    ranked = [
        (rank / len(members), ticket, sample)
        for members in strata.values()
        for rank, (ticket, sample) in enumerate(sorted(members, key=lambda member: member[0]))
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
