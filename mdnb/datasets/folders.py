"""Folders in MD-3K's layout, with whichever of its labels they hold, and in DA-2K's."""

import posixpath
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from mdnb.core.errors import MdnbError, some, warn
from mdnb.datasets.annotations import read_annotations, read_pair
from mdnb.datasets.labelled import labelled_frame
from mdnb.datasets.sample import Dataset, Pair, Sample, listing, stratified, unique_names
from mdnb.datasets.truth import MILLIMETRES, DepthFile
from mdnb.io import images
from mdnb.io.files import folded, inside_path, passed_over, visible_files
from mdnb.io.fingerprints import Fingerprints
from mdnb.io.frames import UPRIGHT

ANNOTATIONS = "annotations.json"
_OLDER_FOLDERS = {"image": "images", "mask": "masks"}
_MASK_ENDINGS = (".png", "_mask.png", "-mask.png", f"{UPRIGHT}.png")
_OTHER_SCALES = {100: "percentages", 1000: "thousandths"}  # that labelling tools give points in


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

    def beside(self, image: str, folder: str, *endings: str) -> Path | None:
        """The image's file in another folder, with the first of `endings` that is there."""
        stem = posixpath.splitext(folded(image))[0].split("/", 1)[-1]
        found = (self.find(f"{folder}/{stem}{ending}") for ending in endings)
        return next((self.root / file for file in found if file), None)


def _with_truth(name: str, file: str, folder: Pictures, fingerprints: Fingerprints) -> Sample:
    frame = fingerprints.frame(folder.root / file)
    first, second = (folder.beside(file, layer, ".png") for layer in ("layer1", "layer2"))
    layers = None
    if first and second:
        turn = frame.orientation
        layers = DepthFile(first, MILLIMETRES, turn), DepthFile(second, MILLIMETRES, turn)
    twin = folder.beside(file, "twins", "-twin.jpg")
    if twin and frame.turned and not fingerprints.frame(twin).turned:
        raise MdnbError(f"EXIF turns {file} but not its twin. Copy its orientation to {twin.name}")
    return Sample(
        name,
        folder.root / file,
        frame.size,
        group=name.rpartition("-")[0] if layers else "",
        mask=folder.beside(file, "masks", *_MASK_ENDINGS),
        layers=layers,
        twin=twin,
    )


def _records(
    folder: Pictures, fingerprints: Fingerprints, problems: list[str]
) -> dict[str, tuple[str, list[Any]]]:
    """Each annotated file's key and records."""
    annotations = read_annotations(folder.root / ANNOTATIONS)
    found: dict[str, tuple[str, list[Any]]] = {}
    for key, records in annotations.items():
        with listing(problems, key):
            if key in annotations.repeated:  # which of its records were meant cannot be told
                raise MdnbError("duplicate key")
            file = folder.named_by(key)
            if file is None:
                raise MdnbError("the image is missing")
            if file in found:
                raise MdnbError(f"duplicate key; {found[file][0]} names the same image")
            fingerprints.frame(folder.root / file)  # a bad image is named once, not for each pair
            found[file] = key, records if isinstance(records, list) else [records]
    return found


def _question_the_units(samples: list[Sample], fingerprints: Fingerprints) -> None:
    """Points on another scale huddle in the corner of a larger image."""
    frames = [fingerprints.frame(sample.image) for sample in samples]
    written = [
        max(frame.stored(point))
        for sample, frame in zip(samples, frames, strict=True)
        for pair in sample.pairs
        for point in (pair.first, pair.second)
    ]
    for scale, unit in _OTHER_SCALES.items():
        if written and max(written) <= scale and any(max(f.size) > 2 * scale for f in frames):
            warn(
                f"All points in {fingerprints.folder / ANNOTATIONS} lie within {scale} pixels of "
                f"the top left corner. They are read as pixels; if they are {unit}, convert them."
            )
            return


def read_ordinal(name: str, path: Path, da2k: bool = False) -> Dataset:
    """Reads on past a bad record, so that `problems` lists them all."""
    folder = Pictures.of_dataset(path, annotated=True)
    fingerprints, problems = Fingerprints(folder.root), list[str]()
    pairs: dict[str, list[Pair]] = defaultdict(list)
    unsure, turned = 0, set()
    for file, (key, records) in _records(folder, fingerprints, problems).items():
        image = folder.root / file
        for number, record in enumerate(records, 1):
            with listing(problems, f"{key}, pair {number}"):
                if pair := read_pair(record, image, fingerprints, da2k):
                    pairs[file].append(pair)
                else:
                    unsure += 1
                if labelled_frame(record, image, fingerprints) != fingerprints.frame(image):
                    turned.add(image)
    samples = []
    for file, unique in zip(pairs, unique_names(list(pairs)), strict=True):
        with listing(problems):
            sample = _with_truth(unique, file, folder, fingerprints)
            group = sample.image.parent.name if da2k else sample.group
            samples.append(replace(sample, pairs=tuple(pairs[file]), group=group))
    _question_the_units(samples, fingerprints)
    fingerprints.save()
    notes = passed_over(folder.others, "images")
    if not problems and (bare := [file for file in folder.photos() if file not in pairs]):
        notes.append(f"{len(bare)} images have no sure pair, and are left out: {some(bare)}.")
    if names := [s.name for s in samples if s.image in turned and (s.mask or s.layers)]:
        notes.append(
            f"{len(names)} photos were turned after they were labelled: {some(names)}. Their "
            "points follow. Their masks and layers are right only if you turned those too."
        )
    return Dataset(
        name, stratified(samples), fingerprints, not da2k, "none", unsure, problems, notes
    )


def _read_unannotated(name: str, path: Path) -> Dataset:
    folder = Pictures.of_dataset(path, annotated=False)
    fingerprints = Fingerprints(folder.root)
    files = folder.under("images")
    samples, strays, problems = [], [], list[str]()
    for file, unique in zip(files, unique_names(files), strict=True):
        with listing(problems):
            sample = _with_truth(unique, file, folder, fingerprints)
            mask = sample.mask and fingerprints.checksum(sample.mask)
            if mask and mask == fingerprints.checksum(sample.image):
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
