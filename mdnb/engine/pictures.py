"""Passes on a picture that belongs to no dataset."""

import contextlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap
from mdnb.core.errors import MdnbError, warn
from mdnb.datasets.sample import Sample
from mdnb.engine.features import compare_features
from mdnb.engine.options import RunOptions
from mdnb.engine.passes import Engine
from mdnb.io.fingerprints import Fingerprints
from mdnb.io.images import read_image
from mdnb.methods.prompts import resolve_prompt
from mdnb.models import resident
from mdnb.models.base import Model


def both_maps(
    model: Model, image: Array, name: str, options: RunOptions, file: Path | None = None
) -> list[DepthMap]:
    """The RGB and LVP maps at the image's size, always from a fresh pass.

    The passes on a `file` are stored whole, so that scoring it later repeats none.
    """
    if model.saved:
        raise MdnbError(f"{model.name} is a folder of saved maps; it cannot look at a new picture.")
    size, shown, maps = (image.shape[1], image.shape[0]), read_image(image, options.resize), []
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
        maps.append(found.resized(size))
    return maps


def features_of(model: Model, image: Array, options: RunOptions) -> dict[str, Any]:
    return compare_features(model, options.runtimes[0], read_image(image, options.resize))
