"""ClearGrasp's real scenes: glassware, with the depth of opaque copies put in its place."""

from pathlib import Path

import numpy as np

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError, require, some
from mdnb.datasets.sample import Dataset, Sample, stratified, unique_names
from mdnb.datasets.truth import DepthFile, Protocol
from mdnb.io.files import visible_files
from mdnb.io.fingerprints import Fingerprints

_IMAGE, _DEPTH, _MASK = "-transparent-rgb-img.jpg", "-opaque-depth-img.exr", "-mask.png"
_PROTOCOL = Protocol("exr", 1, 1e-3, 10)


class ExrDepth(DepthFile):
    """Metres in the red channel, or in the only one. Both 0 and NaN mean no measurement."""

    def read(self, size: tuple[int, int]) -> Array:
        exr = require("OpenEXR", "exr")
        try:
            with exr.File(str(self.path), header_only=True) as file:
                low, high = file.header()["dataWindow"]
                found = tuple((high - low + 1).tolist())
            if found != size:
                raise MdnbError(f"{self.path} is {found} pixels, but its image is {size}.")
            with exr.File(str(self.path), separate_channels=True) as file:
                channels = file.channels()
                if "R" not in channels and len(channels) > 1:
                    raise MdnbError(f"{self.path} has the channels {some(list(channels))}, not R.")
                metres = channels["R" if "R" in channels else min(channels)].pixels
        except (RuntimeError, ValueError) as error:
            raise MdnbError(f"{self.path} is truncated or not an EXR file ({error}).") from error
        valid = (metres > self.protocol.nearest) & (metres < self.protocol.farthest)
        return np.where(valid, metres, 0).astype(np.float32)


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
        if scene + _DEPTH not in files:
            problems.append(f"{file}: it has no {scene + _DEPTH}")
            continue
        try:
            size = fingerprints.size(image)
        except MdnbError as error:
            problems.append(str(error))
            continue
        mask = folder / (scene + _MASK) if scene + _MASK in files else None
        depth = ExrDepth(folder / (scene + _DEPTH), _PROTOCOL)
        samples.append(Sample(unique, image, size, group=image.parent.name, mask=mask, depth=depth))
    return Dataset(name, stratified(samples), fingerprints, problems=problems)
