"""GlassRooms 2: its scenes with their tuples, its cue sweep, and its traps."""

from dataclasses import replace
from pathlib import Path

from mdnb.datasets.folders import read_ordinal
from mdnb.datasets.sample import Dataset, Sample, stratified
from mdnb.datasets.truth import MILLIMETRES, DepthFile
from mdnb.datasets.tuples import parse_tuples
from mdnb.io.fingerprints import Fingerprints

CUES = ("reflection", "tint", "frame", "marks")


def _with_tuples(sample: Sample) -> Sample:
    file = sample.image.parents[1] / f"tuples/{sample.name}.json"
    if not file.exists():
        return sample
    return replace(sample, tuples=parse_tuples(file.read_bytes(), sample.size)[0])


def read_scenes(name: str, path: Path) -> Dataset:
    scenes = read_ordinal(name, path)
    return replace(scenes, samples=tuple(map(_with_tuples, scenes.samples)))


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
