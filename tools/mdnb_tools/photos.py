"""Many photos, or large ones, for the commands that write files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mdnb.apps.photos import Photo, can_store
from mdnb.core.arrays import Array, fit_within
from mdnb.core.errors import MdnbError
from mdnb.datasets.sample import Sample
from mdnb.engine.options import RunOptions
from mdnb.engine.runner import Runner
from mdnb.io.images import as_shown, opened, read_image
from mdnb.models.base import Model

_NATIVE_PIXELS = 25_000_000  # ETH3D's frames fit; a map of this size takes 100 MB a copy


@dataclass(frozen=True, eq=False)
class Shrunk(Photo):
    """An upright picture of `size`. It is worked on as `preview`, which may be smaller."""

    size: tuple[int, int]
    preview: Array


def shrunk(path: Path, name: str, resize: str, side: int) -> Shrunk:
    """To at most `side` pixels, since its own can take hundreds of megabytes."""
    with opened(path) as file:
        if resize == "native" and file.width * file.height > _NATIVE_PIXELS:
            raise MdnbError(
                f"{path} has {file.width * file.height:,} pixels; with --resize native, the "
                f"limit is {_NATIVE_PIXELS:,}. Leave that out, or shrink the picture."
            )
        image = as_shown(file, path)
        preview = image.resize(fit_within(image.size, side), reducing_gap=2)
        sample = Sample(name, path, preview.size, pixels=read_image(image, resize))
        return Shrunk(sample, can_store(), image.size, np.array(preview))


def checked_once(model: Model, options: RunOptions, stored: bool) -> Model:
    """For many photos, each of which would otherwise load a user's function afresh."""
    return Runner(options, stored and can_store()).check(model)
