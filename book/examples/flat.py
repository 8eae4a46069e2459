"""A toy dataset kind: one folder, in which NAME-glass.png is the mask of NAME.jpg."""

from pathlib import Path

from mdnb.datasets.sample import Dataset, Sample, stratified
from mdnb.io.fingerprints import Fingerprints


def read(name: str, folder: Path) -> Dataset:
    fingerprints = Fingerprints(folder)
    samples = [
        Sample(image.stem, image, fingerprints.size(image), mask=folder / f"{image.stem}-glass.png")
        for image in folder.glob("*.jpg")
    ]
    return Dataset(name, stratified(samples), fingerprints)
