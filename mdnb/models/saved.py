"""Maps that were computed elsewhere, as a model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap, Kind, Prediction
from mdnb.core.errors import MdnbError, ModelError, warn
from mdnb.core.mapchecks import STRETCHED, checked_map, looks_transposed
from mdnb.core.outputs import read_output
from mdnb.datasets.sample import Sample
from mdnb.datasets.stems import FilesByStem
from mdnb.io.files import slug
from mdnb.io.maps import read_arrays

_KITTI_CROP = (352, 1216)


def _is_kitti_crop(values: Array, size: tuple[int, int]) -> bool:
    """Of a whole frame: KITTI's cameras give between 1224x370 and 1242x376 pixels."""
    is_frame = 1224 <= size[0] <= 1242 and 370 <= size[1] <= 376
    return is_frame and values.squeeze().shape[-2:] == _KITTI_CROP


class SavedMaps:
    """One folder of maps for each prompt."""

    def __init__(self, folders: Mapping[str, str | Path]) -> None:
        self._folders = {slug(prompt): FilesByStem(at, "maps") for prompt, at in folders.items()}

    @classmethod
    def under(cls, root: Path) -> "SavedMaps":
        if not (root / "rgb").is_dir():
            raise MdnbError(f"{root} has no rgb folder. Maps go in DIR/rgb, DIR/lvp and so on.")
        return cls({folder.name: folder for folder in root.iterdir() if folder.is_dir()})

    def __getitem__(self, prompt: str) -> FilesByStem:
        if slug(prompt) not in self._folders:
            raise ModelError(f"There is no folder of maps for the prompt {prompt}.")
        return self._folders[slug(prompt)]

    def has_any(self, prompt: str, samples: Sequence[Sample]) -> bool:
        return slug(prompt) in self._folders and any(map(self[prompt].candidates, samples))


def read_saved(path: Path, kind: Kind, sample: Sample) -> Prediction:
    """The map or layers of `sample`, upright, with what a run must say about the file."""
    arrays = read_arrays(path)
    values = next(iter(arrays.values()))
    if "glass" in arrays and (glass := arrays["glass"].squeeze()).ndim == 2:
        arrays["glass"] = sample.upright(glass, path)
    placed = partial(_placed, path=path, kind=kind, sample=sample)
    facts = {"coarse": values.itemsize == 1, "cropped": _is_kitti_crop(values, sample.size)}
    return replace(read_output(arrays if "layers" in arrays else values, placed), exact=facts)


def _placed(values: Array, path: Path, kind: Kind, sample: Sample) -> DepthMap:
    plane, (width, height) = values.squeeze(), sample.size
    if plane.ndim != 2 or not plane.size:
        return checked_map(values, kind)  # which refuses it
    if _is_kitti_crop(plane, sample.size):
        left = (width - plane.shape[1]) // 2
        margins = (height - plane.shape[0], 0), (left, width - plane.shape[1] - left)
        return checked_map(np.pad(plane, margins, "edge"), kind)
    upright = sample.upright(plane, path)
    shape, shown = upright.shape, (height, width)
    if plane.shape == STRETCHED:  # as every exported picture is
        return checked_map(upright, kind)
    if width > height and looks_transposed(shape, STRETCHED):
        raise MdnbError(f"the map has shape {shape}, a transpose of the image's {shown}")
    is_four_by_three = looks_transposed(shape, STRETCHED[::-1])
    if is_four_by_three and looks_transposed(shape, shown) and shape != sample.size:
        warn(
            f"A map of shape {shape} is stretched over an image of shape {shown}. That is "
            "right if it was made from an exported picture, and wrong if it is transposed."
        )
        return checked_map(upright, kind)
    return checked_map(upright, kind, shown)
