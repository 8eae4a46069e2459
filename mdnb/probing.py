"""Both depth maps of one picture."""

import os
from typing import NamedTuple

from mdnb import models
from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap
from mdnb.core.errors import MdnbError
from mdnb.engine.options import RunOptions
from mdnb.io.images import Picture, read_image
from mdnb.methods.prompts import resolve_prompt
from mdnb.models import resident
from mdnb.models.base import Model


class Depths(NamedTuple):
    """A model's raw float output for the RGB image and for its Laplacian, at the image's size."""

    rgb: Array
    lvp: Array


def both_maps(model: Model, image: Array, name: str, options: RunOptions) -> list[DepthMap]:
    """The RGB and LVP maps, at the image's size."""
    if model.saved:
        raise MdnbError(f"{model.name} is a folder of saved maps; it cannot look at a new picture.")
    shown, maps = read_image(image, options.resize), []
    for prompt in ("rgb", "lvp"):
        prompted = resolve_prompt(prompt)(shown)
        maps += resident.predict(model, options.runtimes[0], [prompted], [f"{name} ({prompt})"])
    return [each.resized((image.shape[1], image.shape[0])) for each in maps]


def probe(
    image: Picture,
    model: models.ModelSpec = "dpt",
    *,
    larger: str | None = None,
    resize: str = "640x480",
    precision: str = "float32",
    device: str = "auto",
) -> Depths:
    """Run a model on one picture and on its Laplacian.

    Args:
        image: A path, a PIL image, or an array (8 or 16 bits, or floats in 0..1). EXIF rotation
            is applied.
        model: Anything that `mdnb.model` takes or returns.

    Returns:
        `(rgb, lvp)`, two float arrays of the image's size, as the model gave them.
        `mdnb.model(model).kind` says whether they are `disparity`, `depth` or `metres`.
    """
    options = RunOptions(resize, precision, device)
    name = os.path.basename(image) if isinstance(image, str | os.PathLike) else "the image"
    pixels = read_image(image, upright=True)
    rgb, lvp = both_maps(models.model(model, larger=larger), pixels, name, options)
    return Depths(rgb.values, lvp.values)
