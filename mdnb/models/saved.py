"""Maps that were computed elsewhere, as a model."""

import contextlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap, Kind, checked_map
from mdnb.core.errors import MdnbError, ModelError, warn
from mdnb.core.layered import read_output
from mdnb.core.mapchecks import STRETCHED, looks_transposed
from mdnb.io.files import slug
from mdnb.io.maps import read_arrays, read_values
from mdnb.io.stems import FilesByStem, Named

_KITTI_CROP = (352, 1216)


def _is_whole_kitti_frame(size: tuple[int, int]) -> bool:
    """KITTI's cameras give between 1224x370 and 1242x376 pixels."""
    return 1224 <= size[0] <= 1242 and 370 <= size[1] <= 376


class _MapFolder(FilesByStem):
    def files(self, samples: Sequence[Named]) -> list[Path]:
        """The crop is said here, which every run passes, and not only where a map is first read."""
        files = super().files(samples)
        frames = [f for f, s in zip(files, samples, strict=True) if _is_whole_kitti_frame(s.size)]
        with contextlib.suppress(MdnbError):  # reading it for its scores names a bad file
            if frames and read_values(frames[0]).squeeze().shape[-2:] == _KITTI_CROP:
                warn(
                    f"The maps in {self.location} are placed in KITTI's 1216x352 crop, which holds "
                    "all that --crop eigen and garg score. --crop none also scores the pixels "
                    "outside it, which were not predicted and only repeat the map's edge."
                )
        return files


class SavedMaps:
    """One folder of maps for each prompt."""

    def __init__(self, folders: Mapping[str, str | Path]) -> None:
        self._folders = {slug(prompt): _MapFolder(at, "maps") for prompt, at in folders.items()}

    @classmethod
    def under(cls, root: Path) -> "SavedMaps":
        if not (root / "rgb").is_dir():
            raise MdnbError(
                f"{root} has no rgb folder. Saved maps go in DIR/rgb, DIR/lvp and so on."
            )
        return cls({folder.name: folder for folder in root.iterdir() if folder.is_dir()})

    def __getitem__(self, prompt: str) -> FilesByStem:
        if slug(prompt) not in self._folders:
            raise ModelError(f"There is no folder of maps for the prompt {prompt}.")
        return self._folders[slug(prompt)]

    def has_any(self, prompt: str, samples: Sequence[Named]) -> bool:
        return slug(prompt) in self._folders and any(map(self[prompt].candidates, samples))


def read_saved(path: Path, kind: Kind, sample: Named) -> tuple[DepthMap, bool]:
    """The map or layers of `sample`, upright, and whether the file has only 8 bits."""

    def upright(values: Array) -> Array:
        plane = values.squeeze()
        return sample.upright(plane, path) if plane.ndim == 2 else values

    arrays = read_arrays(path)
    if "glass" in arrays:
        arrays["glass"] = upright(arrays["glass"])
    values = next(iter(arrays.values()))
    output = read_output(
        arrays if "layers" in arrays else values,
        lambda layer: _placed(upright(layer), kind, sample.size),
    )
    return output, values.itemsize == 1


def _placed(values: Array, kind: Kind, size: tuple[int, int]) -> DepthMap:
    shape, (width, height) = values.squeeze().shape, size
    shown: tuple[int, int] | None = (height, width)
    if shape == _KITTI_CROP and _is_whole_kitti_frame(size):
        left = (width - shape[1]) // 2
        margins = (height - shape[0], 0), (left, width - shape[1] - left)
        return checked_map(np.pad(values.squeeze(), margins, "edge"), kind)
    if shape == STRETCHED:
        shown = None
    elif len(shape) == 2 and values.size and shape != (width, height):
        if width > height and looks_transposed(shape, STRETCHED):
            raise MdnbError(f"the map has shape {shape}, a transpose of the image's {shown}")
        # Exported pictures are 640x480, so a portrait image may rightly have a 4:3 map.
        if looks_transposed(shape, STRETCHED[::-1]) and looks_transposed(shape, (height, width)):
            warn(
                f"A map of shape {shape} is stretched over an image of shape {shown}. That is "
                "right if it was made from an exported picture, and wrong if it is transposed."
            )
            shown = None
    return checked_map(values, kind, shown)
