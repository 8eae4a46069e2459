"""The other views of both GlassRooms sets: twins, cue sweeps, a walk, tuples and traps."""

from dataclasses import replace
from pathlib import Path

from mdnb.core.errors import MdnbError
from mdnb.datasets.folders import read_ordinal
from mdnb.datasets.sample import Dataset, Sample, stratified, unique_names
from mdnb.datasets.truth import MILLIMETRES, DepthFile
from mdnb.datasets.tuples import parse_tuples
from mdnb.io.files import visible_files
from mdnb.io.fingerprints import Fingerprints
from mdnb.io.images import SUFFIXES

CUES = ("reflection", "tint", "frame", "marks")


def read_twins(name: str, path: Path) -> Dataset:
    """The scenes without their panes. Layer 2 is now the only depth."""
    scenes, twins = read_ordinal(name, path), []
    for scene in scenes.samples:
        if scene.twin and scene.layers:
            twins.append(scene.without_glass())
        else:
            scenes.problems.append(f"{scene.name}: it has no twin or no dense layers")
    return replace(scenes, samples=tuple(twins), two_layers=False)


def read_sweeps(name: str, path: Path) -> Dataset:
    """In the order of their names, so that a limit keeps each scene's variants together."""
    dataset = read_ordinal(name, path)
    shots = (replace(shot, scene=shot.name.rsplit("-", 2)[0]) for shot in dataset.samples)
    return replace(dataset, samples=tuple(sorted(shots, key=lambda shot: shot.name)))


def read_frames(name: str, folder: Path) -> Dataset:
    """Images without labels, in the order of their names."""
    paths = [path for path in visible_files(folder) if path.lower().endswith(SUFFIXES)]
    fingerprints = Fingerprints(folder)
    samples = tuple(
        Sample(unique, folder / path, fingerprints.size(folder / path))
        for path, unique in zip(paths, unique_names(paths), strict=True)
    )
    return Dataset(name, samples, fingerprints)


def read_layered(name: str, path: Path) -> Dataset:
    """The scenes that have more than two layers, with their tuples."""
    scenes, layered = read_ordinal(name, path), []
    for scene in scenes.samples:
        if (file := scene.image.parents[1] / f"tuples/{scene.name}.json").exists():
            layered.append(replace(scene, tuples=parse_tuples(file.read_bytes(), scene.size)[0]))
    if not layered:
        raise MdnbError(f"No scene in {path} has tuples.")
    return replace(scenes, samples=tuple(layered))


def read_cues(name: str, path: Path) -> Dataset:
    """Five shots of each swept scene, with its pairs. The shot with no cue is its twin."""
    scenes, shots = read_ordinal(name, path), []
    for scene in scenes.samples:
        cued = {cue: scene.image.parents[1] / f"cues/{scene.name}-{cue}.jpg" for cue in CUES}
        if scene.twin and all(map(Path.exists, cued.values())):
            for cue, image in ({"none": scene.twin} | cued).items():
                shot = Sample(f"{scene.name}-{cue}", image, scene.size, scene.pairs, group=cue)
                shots.append(replace(shot, scene=scene.name))
    return replace(scenes, samples=tuple(shots))


def read_traps(name: str, path: Path) -> Dataset:
    """Scenes that seem to have glass and have none, with their one true depth."""
    fingerprints, traps = Fingerprints(path), []
    for image in sorted(path.glob("traps/images/[!.]*.jpg")):
        depth = DepthFile(path / f"traps/depth/{image.stem}.png", MILLIMETRES)
        kind = image.stem.rpartition("-")[0]
        traps.append(Sample(image.stem, image, fingerprints.size(image), group=kind, depth=depth))
    return Dataset(name, stratified(traps), fingerprints)
