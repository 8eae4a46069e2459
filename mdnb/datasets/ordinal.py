"""Folders in the layouts of MD-3K (GlassRooms among them) and DA-2K."""

import posixpath
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from mdnb import images
from mdnb.datasets.annotations import inside_path, parse_pair, read_annotations
from mdnb.datasets.sample import Dataset, Sample, stratified, unique_names
from mdnb.datasets.truth import MILLIMETRES, DepthFile
from mdnb.errors import MdnbError, some
from mdnb.files import folded, visible_files
from mdnb.fingerprints import Fingerprints

_OLDER_FOLDERS = {"image": "images", "mask": "masks"}


def _loose(path: str) -> str:
    """A path without what older copies vary: the suffix, and the top folder's plural."""
    top, slash, rest = posixpath.splitext(path)[0].partition("/")
    return _OLDER_FOLDERS.get(top, top) + slash + rest


class _Folder:
    """The image files beside `annotations.json`."""

    def __init__(self, folder: Path) -> None:
        files = visible_files(folder)
        roots = [f for f in files if f.rpartition("/")[2] == "annotations.json"]
        if len(roots) != 1 and "annotations.json" not in roots:
            found = f"several: {some(roots)}. Name one's folder" if roots else "none"
            raise MdnbError(f"{folder} must hold one annotations.json, and holds {found}.")
        prefix = min(roots, key=len).removesuffix("annotations.json")
        self.root = folder / prefix
        self._files: dict[str, list[str]] = defaultdict(list)
        for file in files:
            if file.startswith(prefix) and file.lower().endswith(images.SUFFIXES):
                self._files[_loose(folded(file[len(prefix) :]))].append(file[len(prefix) :])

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


def _with_truth(sample: Sample, file: str, folder: _Folder) -> Sample:
    first, second = folder.beside(file, "layer1"), folder.beside(file, "layer2")
    layers = None
    if first and second:
        layers = DepthFile(first, MILLIMETRES), DepthFile(second, MILLIMETRES)
    return replace(
        sample,
        group=sample.name.rpartition("-")[0] if layers else "",
        mask=folder.beside(file, "masks"),
        layers=layers,
        twin=folder.beside(file, "twins", "-twin.jpg"),
    )


def read_ordinal(name: str, path: Path, da2k: bool = False) -> Dataset:
    """Reads on past a bad record, so that `problems` lists them all."""
    folder = _Folder(path)
    annotations = read_annotations(folder.root / "annotations.json")
    fingerprints = Fingerprints(folder.root)
    problems = [f"{key}: duplicate key" for key in annotations.repeated]
    samples: dict[str, Sample] = {}
    keys: dict[str, str] = {}
    unsure = 0
    for key, records in annotations.items():
        try:
            file = folder.find(inside_path(key.strip()))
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
                pairs.append(parse_pair(record, size, da2k))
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
    return Dataset(name, stratified(named), fingerprints, not da2k, "none", unsure, problems)


def read_sweeps(name: str, path: Path) -> Dataset:
    """In the order of their names, so that a limit keeps each scene's variants together."""
    shots = read_ordinal(name, path)
    return replace(shots, samples=tuple(sorted(shots.samples, key=lambda shot: shot.name)))


def read_twins(name: str, path: Path) -> Dataset:
    """The scenes without their panes. Layer 2 is now the only depth; layer 1 is where glass was."""
    scenes = read_ordinal(name, path)
    twins, problems = [], scenes.problems
    for scene in scenes.samples:
        if scene.twin and scene.layers:
            twin = replace(scene, name=f"{scene.name}-twin", image=scene.twin, twin=None)
            twins.append(replace(twin, depth=scene.layers[1]))
        else:
            problems.append(f"{scene.name}: it has no twin or no dense layers")
    return replace(scenes, samples=tuple(twins), two_layers=False)
