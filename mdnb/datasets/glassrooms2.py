"""GlassRooms 2: its scenes with many layers, its cue sweep, and its traps."""

from dataclasses import replace
from pathlib import Path

from mdnb.core.errors import MdnbError
from mdnb.datasets.folders import read_ordinal
from mdnb.datasets.sample import Dataset, Sample, stratified
from mdnb.datasets.truth import MILLIMETRES, DepthFile
from mdnb.datasets.tuples import parse_tuples
from mdnb.io.fingerprints import Fingerprints

CUES = ("reflection", "tint", "frame", "marks")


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
