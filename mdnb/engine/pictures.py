"""Passes on a picture that belongs to no dataset."""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mdnb.core.arrays import Array, fit_within
from mdnb.core.depthmap import DepthMap
from mdnb.core.errors import MdnbError, warn
from mdnb.datasets.sample import Sample
from mdnb.engine.features import compare_features
from mdnb.engine.options import RunOptions
from mdnb.engine.passes import Engine
from mdnb.io.fingerprints import Fingerprints
from mdnb.io.images import as_shown, opened, read_image
from mdnb.methods.prompts import resolve_prompt
from mdnb.models import resident
from mdnb.models.base import Model

_NATIVE_PIXELS = 25_000_000  # ETH3D's frames fit; a map of this size takes 100 MB a copy


@dataclass(frozen=True, eq=False)
class Photo:
    """What is kept of an upright picture, whose own pixels can take hundreds of megabytes."""

    size: tuple[int, int]
    shown: Array  # as the resize rule gives it to a prompt
    preview: Array  # shrunk, if need be

    @classmethod
    def read(cls, path: Path, resize: str, side: int) -> "Photo":
        """The preview is at most `side` pixels long."""
        with opened(path) as file:
            if resize == "native" and file.width * file.height > _NATIVE_PIXELS:
                raise MdnbError(
                    f"{path} has {file.width * file.height:,} pixels; with --resize native, the "
                    f"limit is {_NATIVE_PIXELS:,}. Leave that out, or shrink the picture."
                )
            image = as_shown(file, path, upright=True)
            preview = image
            if max(image.size) > side:
                preview = image.resize(fit_within(image.size, side), reducing_gap=2)
            return cls(image.size, read_image(image, resize), np.array(preview))


def own_maps(
    model: Model,
    shown: Array,
    size: tuple[int, int],
    name: str,
    options: RunOptions,
    file: Path | None = None,
) -> list[DepthMap]:
    """The RGB and LVP maps at the model's own size, always from a fresh pass.

    The passes on a `file` of `size` are stored whole, so that scoring it later repeats none.
    """
    if model.saved:
        raise MdnbError(f"{model.name} is a folder of saved maps; it cannot look at a new picture.")
    maps = []
    for prompt in map(resolve_prompt, ("rgb", "lvp")):
        label = f"{name} ({prompt.name})"
        (found,) = resident.predict(model, options.runtimes[0], [prompt(shown)], [label])
        if found.values.min() == found.values.max():
            warn(f"{model.name} gave a constant map for {name.partition(',')[0]} ({prompt.name}).")
        # A dataset would show the model the stored pixels, and not these upright ones.
        if file and model.identity and not (prints := Fingerprints(file.parent)).turned(file):
            plan = Engine(replace(options, force=True)).plan(model)
            (ticket,) = plan.add([Sample(name, file, size)], prompt, prints, whole=True)
            with contextlib.suppress(MdnbError):  # a store that is read-only costs only time
                ticket.source.keep(found)
        maps.append(found)
    return maps


def both_maps(
    model: Model, image: Array, name: str, options: RunOptions, file: Path | None = None
) -> list[DepthMap]:
    """`own_maps`, at the image's size."""
    size, shown = (image.shape[1], image.shape[0]), read_image(image, options.resize)
    return [found.resized(size) for found in own_maps(model, shown, size, name, options, file)]


def features_of(model: Model, image: Array, options: RunOptions) -> dict[str, Any]:
    return compare_features(model, options.runtimes[0], read_image(image, options.resize))
