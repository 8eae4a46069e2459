"""The files that `mdnb generate` writes."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from PIL import Image

from mdnb.apps.controlnet import WithheldImageError, condition
from mdnb.core.arrays import Array
from mdnb.core.errors import some, warn
from mdnb.engine.options import RunOptions
from mdnb.io.files import drafted
from mdnb.methods import METHODS
from mdnb.models.base import Model
from mdnb_tools.photos import shrunk


def conditions_of(
    path: Path, model: Model, options: RunOptions, side: int, method: str = "lvp"
) -> dict[str, Array]:
    """The model's own map, and the second one of `lvp` or `auto`."""
    photo = shrunk(path, path.name, options.resize, 4 * side)
    passes = photo.passes(model, options, METHODS[method])
    found, rgb = METHODS[method].predict(passes), passes.map()
    second = found.layers[-1 if found.rgb_layer == 1 else 0]
    return {"rgb": condition(rgb, photo.size, side), method: condition(second, photo.size, side)}


def write_generated(
    stem: Path,
    conditions: dict[str, Array],
    texts: Sequence[str] = (),
    generate: Callable[[Array, str], Array] | None = None,
) -> None:
    """Every text on both conditions, so that a difference is due to the depth alone."""
    made = {f"{stem.name}-{prompt}-condition.png": depth for prompt, depth in conditions.items()}
    with drafted(stem.parent) as draft:
        for number, text in enumerate(texts, 1):
            assert generate
            for prompt, depth in conditions.items():
                name = f"{stem.name}-{prompt}-text{number}.png"
                try:
                    made[name] = generate(depth, text)
                except WithheldImageError as error:
                    warn(f"{name} is not written. {error}")
        for name, pixels in made.items():
            Image.fromarray(pixels).save(draft / name)
    generated = re.compile(rf"{re.escape(stem.name)}-(rgb|lvp|auto)-text\d+\.png")
    names = sorted(file.name for file in stem.parent.iterdir() if generated.fullmatch(file.name))
    if older := [name for name in names if name not in made]:
        warn(f"{some(older)}: kept from an earlier run, whose conditions may have differed.")
