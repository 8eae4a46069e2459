"""Folders in MD-3K's layout, with whichever of its labels they hold, and in DA-2K's."""

import posixpath
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from mdnb.core.errors import MdnbError, some
from mdnb.datasets.annotations import read_annotations, read_pair
from mdnb.datasets.sample import Dataset, Sample, stratified, unique_names
from mdnb.datasets.truth import MILLIMETRES, DepthFile
from mdnb.io import images
from mdnb.io.files import folded, inside_path, passed_over, visible_files
from mdnb.io.fingerprints import Fingerprints

ANNOTATIONS = "annotations.json"
_OLDER_FOLDERS = {"image": "images", "mask": "masks"}


def _loose(path: str) -> str:
    """A path without what older copies vary: the suffix, and the top folder's plural."""
    top, slash, rest = posixpath.splitext(path)[0].partition("/")
    return _OLDER_FOLDERS.get(top, top) + slash + rest


def _root(folder: Path, files: list[str], annotated: bool) -> str:
    """The prefix of the files that belong to the dataset, which may lie in a subfolder."""
    if annotated:
        found = {f.removesuffix(ANNOTATIONS) for f in files if _is_annotations(f)}
    else:
        found = {match[1] for f in files if (match := re.match(r"((?:[^/]+/)*?)images?/", f))}
    if "" in found or len(found) == 1:
        return min(found)
    if found:
        raise MdnbError(f"{folder} holds several datasets: {some(sorted(found))}. Name one.")
    wanted = f"no {ANNOTATIONS}" if annotated else f"neither {ANNOTATIONS} nor an images folder"
    raise MdnbError(f"{folder} holds {wanted}.")


def _is_annotations(file: str) -> bool:
    return posixpath.basename(file) == ANNOTATIONS


class Pictures:
    """The pictures of a dataset, found by their path whatever their suffix."""

    def __init__(self, folder: Path, files: list[str], prefix: str = "") -> None:
        self.root = folder / prefix
        self._files: dict[str, list[str]] = defaultdict(list)
        self.others: list[str] = []  # files among the images that are no pictures
        for file in (file[len(prefix) :] for file in files if file.startswith(prefix)):
            if file.lower().endswith(images.SUFFIXES):
                self._files[_loose(folded(file))].append(file)
            elif _loose(file).startswith("images/"):
                self.others.append(file)

    @classmethod
    def of_dataset(cls, folder: Path, annotated: bool) -> "Pictures":
        files = visible_files(folder)
        return cls(folder, files, _root(folder, files, annotated))

    def photos(self) -> list[str]:
        """Those that lie loose in the folder or under `images`."""
        loose = [file for key, files in self._files.items() if "/" not in key for file in files]
        return loose + self.under("images")

    def named_by(self, key: str) -> str | None:
        """The file that a key of the annotations means."""
        return self.find(inside_path(key.strip()))

    def under(self, top: str) -> list[str]:
        groups = (files for key, files in self._files.items() if key.startswith(f"{top}/"))
        return [file for files in groups for file in files]

    def find(self, path: str) -> str | None:
        found = self._files.get(_loose(path), [])
        if len(found) > 1:
            exact = [file for file in found if folded(file) == path]
            if not exact:
                raise MdnbError(f"{path} could be any of {some(found)}")
            return exact[0]
        return found[0] if found else None

    def beside(self, image: str, folder: str, ending: str = ".png") -> Path | None:
        stem = posixpath.splitext(folded(image))[0].split("/", 1)[-1]
        found = self.find(f"{folder}/{stem}{ending}")
        return self.root / found if found else None


def _with_truth(sample: Sample, file: str, folder: Pictures) -> Sample:
    first, second = folder.beside(file, "layer1"), folder.beside(file, "layer2")
    layers = None
    if first and second:
        turn = sample.frame.orientation
        layers = DepthFile(first, MILLIMETRES, turn), DepthFile(second, MILLIMETRES, turn)
    return replace(
        sample,
        group=sample.name.rpartition("-")[0] if layers else "",
        mask=folder.beside(file, "masks"),
        layers=layers,
        twin=folder.beside(file, "twins", "-twin.jpg"),
    )


def read_ordinal(name: str, path: Path, da2k: bool = False) -> Dataset:
    """Reads on past a bad record, so that `problems` lists them all."""
    folder = Pictures.of_dataset(path, annotated=True)
    annotations = read_annotations(folder.root / ANNOTATIONS)
    fingerprints = Fingerprints(folder.root)
    problems = [f"{key}: duplicate key" for key in annotations.repeated]
    samples: dict[str, Sample] = {}
    keys: dict[str, str] = {}
    unsure = 0
    for key, records in annotations.items():
        if key in annotations.repeated:
            continue  # which of its records were meant cannot be told
        try:
            file = folder.named_by(key)
            if file is None:
                raise MdnbError("the image is missing")
            if keys.setdefault(file, key) != key:
                raise MdnbError(f"duplicate key; {keys[file]} names the same image")
            image = folder.root / file
            size = fingerprints.size(image)
        except MdnbError as error:
            problems.append(f"{key}: {error}")
            continue
        pairs = []
        for number, record in enumerate(records if isinstance(records, list) else [records], 1):
            try:
                pairs.append(read_pair(record, image, fingerprints, da2k))
            except MdnbError as error:
                problems.append(f"{key}, pair {number}: {error}")
        unsure += pairs.count(None)
        if any(pairs):
            samples[file] = Sample("", image, size, tuple(filter(None, pairs)))
    named = [
        replace(sample, name=unique, group=sample.image.parent.name)
        if da2k
        else _with_truth(replace(sample, name=unique), file, folder)
        for (file, sample), unique in zip(samples.items(), unique_names(list(samples)), strict=True)
    ]
    notes = passed_over(folder.others, "images")
    if not problems and (bare := [file for file in folder.photos() if file not in samples]):
        notes.append(f"{len(bare)} images have no sure pair, and are left out: {some(bare)}.")
    return Dataset(name, stratified(named), fingerprints, not da2k, "none", unsure, problems, notes)


def _read_unannotated(name: str, path: Path) -> Dataset:
    folder = Pictures.of_dataset(path, annotated=False)
    fingerprints = Fingerprints(folder.root)
    files = folder.under("images")
    samples, strays, problems = [], [], []
    for file, unique in zip(files, unique_names(files), strict=True):
        image = folder.root / file
        try:
            sample = _with_truth(Sample(unique, image, fingerprints.size(image)), file, folder)
        except MdnbError as error:
            problems.append(str(error))
            continue
        if sample.mask and fingerprints.digest(sample.mask) == fingerprints.digest(image):
            strays.append(file)
        else:
            samples.append(sample)
    used = {sample.mask for sample in samples}
    spare = [file for file in folder.under("masks") if folder.root / file not in used]
    left_out = {"files among the images are copies of masks": strays, "masks have no image": spare}
    notes = [
        f"{len(found)} {what}, and are left out: {some(found)}."
        for what, found in left_out.items()
        if found
    ]
    notes += passed_over(folder.others, "images")
    return Dataset(name, stratified(samples), fingerprints, problems=problems, notes=notes)


def read_folder(name: str, path: Path) -> Dataset:
    """Images with whatever lies beside them: annotated pairs, masks, layers and twins."""
    if any(map(_is_annotations, visible_files(path))):
        return read_ordinal(name, path)
    return _read_unannotated(name, path)


def read_sweeps(name: str, path: Path) -> Dataset:
    """In the order of their names, so that a limit keeps each scene's variants together."""
    dataset = read_ordinal(name, path)
    shots = (replace(shot, scene=shot.name.rsplit("-", 2)[0]) for shot in dataset.samples)
    return replace(dataset, samples=tuple(sorted(shots, key=lambda shot: shot.name)))


def read_twins(name: str, path: Path) -> Dataset:
    """The scenes without their panes. Layer 2 is now the only depth."""
    scenes = read_ordinal(name, path)
    twins, problems = [], scenes.problems
    for scene in scenes.samples:
        if scene.twin and scene.layers:
            twins.append(scene.without_glass())
        else:
            problems.append(f"{scene.name}: it has no twin or no dense layers")
    return replace(scenes, samples=tuple(twins), two_layers=False)
