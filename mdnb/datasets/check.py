"""Find the samples whose files cannot be read, and skip them on request."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from mdnb.core.errors import MdnbError, warn
from mdnb.datasets.sample import Dataset, Sample, listing
from mdnb.datasets.truth import DepthFile
from mdnb.io.fingerprints import Fingerprints
from mdnb.io.images import read_image


def _check_depth(depth: DepthFile, size: tuple[int, int]) -> None:
    if not depth.read(size).any():
        raise MdnbError(f"{depth.path} has no valid depth.")


def faults_of(sample: Sample, fingerprints: Fingerprints) -> list[str]:
    """What decoding its files finds. A file that has passed before is not decoded again."""
    problems: list[str] = []

    def check(path: Path, name: str, read: Callable[..., object], *arguments: object) -> None:
        with listing(problems):
            fingerprints.fact(path, f"passed {name}", lambda _: read(*arguments) is not None)

    for image in filter(None, (sample.image, sample.twin)):
        check(image, "image", read_image, image)
    if sample.mask:
        check(sample.mask, f"mask {fingerprints.frame(sample.image)}", sample.glass)
    for depth in filter(None, dict.fromkeys([sample.depth, *(sample.layers or ())])):
        check(depth.path, f"{depth} {sample.size}", _check_depth, depth, sample.size)
    return problems


def without_bad_records(dataset: Dataset) -> Dataset:
    """What is left once all that has a problem is skipped. Its name says that it is partial."""
    problems, sound = list(dataset.problems), []
    for sample in tqdm(dataset.samples, "Checking", unit="image", delay=2):
        if faults := faults_of(sample, dataset.fingerprints):
            problems += faults
        else:
            sound.append(sample)
    dataset.fingerprints.save()
    if not (problems and sound):
        return replace(dataset, problems=problems)
    warn(
        f"The result on {dataset.name} is partial, and does not compare with one on all of it. "
        f"Problems skipped: {len(problems):,}; images left: {len(sound):,}. "
        + " ".join(f"{problem.rstrip('.')}." for problem in problems[:3])
        + " `mdnb data check` lists them all."
    )
    return replace(dataset, name=f"{dataset.name}-partial", samples=tuple(sound), problems=[])
