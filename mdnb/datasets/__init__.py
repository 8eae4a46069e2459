"""Datasets by name, as `KIND:PATH`, or as the bare path of a folder with `images`."""

import os
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from pathlib import Path

from mdnb.core.errors import MdnbError, unknown, warn
from mdnb.datasets import glassrooms
from mdnb.datasets.check import without_bad_records
from mdnb.datasets.dense import SCALABLE, read_cleargrasp, read_dense
from mdnb.datasets.download import Download, LayeredDepthSplit
from mdnb.datasets.folders import read_folder, read_ordinal
from mdnb.datasets.gdd import read_gdd
from mdnb.datasets.layereddepth import read_layereddepth
from mdnb.datasets.sample import Dataset
from mdnb.datasets.stereo import read_middlebury, read_two_view
from mdnb.io.archives import unpacked
from mdnb.io.files import bundled

DatasetSpec = str | os.PathLike[str] | Dataset
MD3K_PAIRS = {"same": 1783, "reverse": 1378}
_MARIGOLD = "https://share.phys.ethz.ch/~pf/bingkedata/marigold/evaluation_dataset"
_MD3K_SHA256 = "3e9627d3aca6886a4449fd149b7ec791d13943d423fc5ee14f611c986bdecd29"
# From reports of those who have downloaded it.
_DA2K_SHA256 = "ff0e48e7cc53273efd1312610e51f1ec87bea0b8a22daf37125fd81246592b81"
_LAYERED = {s: LayeredDepthSplit(f"princeton-vl/LayeredDepth/{s}") for s in ("validation", "test")}
_SKIP = "#skip-bad"


@dataclass(frozen=True)
class Source:
    """A kind of dataset. Without an `origin`, it is only ever given as `KIND:PATH`."""

    read: Callable[[str, Path], Dataset]
    origin: Download | Path | None = None


DATASETS = {
    "glassrooms": Source(read_ordinal, bundled("data/glassrooms")),
    "glassrooms-twins": Source(glassrooms.read_twins, bundled("data/glassrooms")),
    "glassrooms-cues": Source(glassrooms.read_sweeps, bundled("data/glassrooms-cues")),
    "glassrooms-walk": Source(glassrooms.read_frames, bundled("data/glassrooms-walk")),
    "glassrooms2": Source(read_ordinal, bundled("data/glassrooms2")),
    "glassrooms2-tuples": Source(glassrooms.read_layered, bundled("data/glassrooms2")),
    "glassrooms2-twins": Source(glassrooms.read_twins, bundled("data/glassrooms2")),
    "glassrooms2-cues": Source(glassrooms.read_cues, bundled("data/glassrooms2")),
    "glassrooms2-traps": Source(glassrooms.read_traps, bundled("data/glassrooms2")),
    "middlebury": Source(read_middlebury, Path(str(files("skimage"))) / "data"),
    "md3k": Source(
        read_ordinal, Download("xiaohaox/MultiDepth-3K-Dataset/MD-3K.zip", _MD3K_SHA256)
    ),
    "da2k": Source(
        partial(read_ordinal, da2k=True), Download("depth-anything/DA-2K/DA-2K.zip", _DA2K_SHA256)
    ),
    "nyu": Source(
        partial(read_dense, "nyu"), Download(f"{_MARIGOLD}/nyuv2/nyu_labeled_extracted.tar")
    ),
    "kitti": Source(
        partial(read_dense, "kitti"), Download(f"{_MARIGOLD}/kitti/kitti_eigen_split_test.tar")
    ),
    "eth3d": Source(partial(read_dense, "eth3d"), Download(f"{_MARIGOLD}/eth3d/eth3d.tar")),
    "eth3d-two-view": Source(read_two_view),
    "gdd-pairs": Source(partial(read_gdd, "report")),
    "gdd-pairs-tuning": Source(partial(read_gdd, "tuning")),
    "cleargrasp": Source(read_cleargrasp),
    "layereddepth": Source(partial(read_layereddepth, "validation"), _LAYERED["validation"]),
    "layereddepth-test": Source(partial(read_layereddepth, "test"), _LAYERED["test"]),
}


def is_full_md3k(dataset: Dataset) -> bool:
    """Whether scores on it are like for like with the paper's."""
    subsets = Counter(pair.subset for sample in dataset.samples for pair in sample.pairs)
    return dataset.name == "md3k" and subsets == MD3K_PAIRS


def _locate(spec: str) -> tuple[Source, str, Path]:
    kind, colon, rest = spec.partition(":")
    if kind in DATASETS and not colon:
        origin = DATASETS[kind].origin
        if origin is None:
            raise MdnbError(f"mdnb cannot fetch {kind}. Name your copy, as in {kind}:PATH.")
        return DATASETS[kind], kind, origin.fetch(kind) if isinstance(origin, Download) else origin
    path = Path(os.path.abspath(os.path.expanduser(rest if kind in DATASETS else spec)))
    scaled = re.fullmatch(r"(.+)#(\d+(?:\.\d+)?)", rest)
    if kind in DATASETS and scaled and not path.exists():
        if kind not in SCALABLE or not float(scaled[2]):
            kinds = " and ".join(SCALABLE)
            raise MdnbError(f"{spec}: only {kinds} take a scale, and it must be above 0.")
        path = _locate(f"{kind}:{scaled[1]}")[2]
        return Source(partial(read_dense, kind, per_metre=float(scaled[2]))), kind, path
    if kind in DATASETS:
        if not rest or not path.exists():
            raise MdnbError(f"The {kind} dataset {rest!r} does not exist.")
        return DATASETS[kind], kind, path
    if not spec or not path.exists():
        raise unknown("dataset", spec, DATASETS, ", KIND:PATH, or a folder or zip that exists")
    name = path.stem if path.is_file() else path.name
    return Source(read_folder), f"local-{name}" if name in DATASETS else name, path


def read_dataset(spec: str) -> Dataset:
    """The dataset with its `problems` listed, not raised."""
    spec = spec.removesuffix(_SKIP)
    source, name, path = _locate(spec)
    if path.name == "annotations.json":
        path = path.parent
    is_archive = path.is_file() and path.suffix not in (".parquet", ".mat")
    dataset = source.read(name, unpacked(path) if is_archive else path)
    dataset.fingerprints.save()
    if not dataset.samples and not dataset.problems:
        dataset.problems.append("it has no usable image")
    if name == "md3k" and not dataset.problems and not is_full_md3k(dataset):
        message = "this copy does not have MD-3K's 1,783 Same and 1,378 Reverse pairs"
        if spec == "md3k":
            dataset.problems.append(message)
        else:
            warn(f"{path.name}: {message}, so its scores do not compare with the paper's.")
    return dataset


def load_dataset(spec: DatasetSpec, limit: int | None = None) -> Dataset:
    if isinstance(spec, Dataset):
        return spec.limited(limit)
    spec = os.fspath(spec)
    dataset = read_dataset(spec)
    if spec.endswith(_SKIP):
        dataset = without_bad_records(dataset)
    if problems := dataset.problems:
        lines = [f"Dataset {spec} cannot be used:", *(f"  {problem}" for problem in problems[:5])]
        if len(problems) > 5:
            lines.append(f"`mdnb data check` lists all {len(problems)} problems.")
        if dataset.samples and not spec.endswith(_SKIP):
            lines.append(f"To score the rest, as a partial result, name it '{spec}{_SKIP}'.")
        raise MdnbError("\n".join(lines))
    return dataset.limited(limit)
