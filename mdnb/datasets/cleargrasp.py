"""ClearGrasp's real scenes: glassware, with the depth of opaque copies put in its place."""

from pathlib import Path

from mdnb.core.errors import MdnbError, require
from mdnb.datasets.sample import Dataset, Sample, listing, stratified, unique_names
from mdnb.datasets.truth import DepthFile, Protocol
from mdnb.io.files import visible_files
from mdnb.io.fingerprints import Fingerprints

_IMAGE, _DEPTH, _MASK = "-transparent-rgb-img.jpg", "-opaque-depth-img.exr", "-mask.png"
_PROTOCOL = Protocol("exr", 1, 1e-3, 10)


def read_cleargrasp(name: str, folder: Path) -> Dataset:
    files = set(visible_files(folder))
    pictures = sorted(file for file in files if file.endswith(_IMAGE))
    if not pictures:
        raise MdnbError(f"{folder} holds no *{_IMAGE}. Name ClearGrasp's real-val or real-test.")
    require("OpenEXR", "exr")  # now, and not after a model has run
    fingerprints, samples = Fingerprints(folder), []
    problems = [
        f"{file}: its image is missing"
        for file in sorted(files)
        if file.endswith(_DEPTH) and file.removesuffix(_DEPTH) + _IMAGE not in files
    ]
    for file, unique in zip(pictures, unique_names(pictures), strict=True):
        image, scene = folder / file, file.removesuffix(_IMAGE)
        with listing(problems, file):
            if scene + _DEPTH not in files:
                raise MdnbError(f"it has no {scene + _DEPTH}")
            frame, camera = fingerprints.frame(image), image.parent.name
            mask = folder / (scene + _MASK) if scene + _MASK in files else None
            depth = DepthFile(folder / (scene + _DEPTH), _PROTOCOL, frame.orientation)
            samples.append(Sample(unique, image, frame.size, group=camera, mask=mask, depth=depth))
    return Dataset(name, stratified(samples), fingerprints, problems=problems)
