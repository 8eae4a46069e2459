"""`auto` and `paint`: both layers from any model, by hiding the glass and running it again.

A model that saw through a pane now sees a wall, which is Depth4ToM's idea (Costanzino et al.,
2023). If little changes, the model reported the pane, and LVP may make it look through.
`tools/measurements/painting.py` chose the settings.
"""

import hashlib
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mdnb.core.arrays import Array, fit_within, resized_mask
from mdnb.core.depthmap import DepthMap, Prediction
from mdnb.methods import givenmasks
from mdnb.methods.base import NATIVE, Method, Passes
from mdnb.methods.givenmasks import Masks
from mdnb.methods.panes import MASK_SIDE, Glass
from mdnb.methods.prompts import Prompt, frosted

_THROUGH = "lvp"  # the prompt that may make a model look through the pane
_APART = 0.03  # of their range, by which a model's own layers differ on glass
_VERSION = 3


@dataclass(frozen=True)
class Painting:
    """The gaps are shares of the range of the model's own map."""

    fill: str = "grey"  # or "frost", a wide blur
    least_gap: float = 0.01  # a smaller one is no second surface
    sure_gap: float = 0.1  # if hiding the glass opens this one, LVP is not tried


# A found mask misses some glass and spills over some wall. Grey shows both as false edges.
FOR_FOUND_MASKS = Painting(fill="frost")


def paint_over(mask: Array, size: tuple[int, int], fill: str) -> Prompt | None:
    """For a picture of `size`. None if it has no glass to hide."""
    mask = resized_mask(mask, fit_within(size, MASK_SIDE))
    if not mask.any():
        return None
    bits, (height, width) = np.packbits(mask), mask.shape  # a plan holds thousands of these

    def painted(image: Array) -> Array:
        own = np.unpackbits(bits, count=height * width).reshape(height, width)
        glass = resized_mask(own, (image.shape[1], image.shape[0]))
        image[glass] = frosted(image)[glass] if fill == "frost" else 128
        return image

    variant = hashlib.sha256(bits.tobytes()).hexdigest()[:12]
    return Prompt(f"painted-{fill}", {"source": "painted", "fill": fill}, painted, variant)


def own_layers(passes: Passes) -> Prediction | None:
    """Those of a model that gives several. Without a mask, the glass is where they are apart."""
    output = NATIVE.predict(passes)
    if len(output.layers) < 2:
        return None
    if (glass := output.glass) is None:
        front = output.layers[0].disparity()
        back = output.layers[-1].resized(output.layers[0].size).disparity()
        glass = front - back > _APART * np.ptp(np.percentile([front, back], [2, 98]))
    return replace(output, glass=glass, outcome="own layers")


class _Hidden(NamedTuple):
    glass: Glass
    wall: DepthMap  # the aligned map of the picture with its glass hidden
    gap: float  # by which that is nearer than the model's own


def _hidden(passes: Passes, mask: Array, settings: Painting) -> _Hidden | None:
    if not (prompt := paint_over(mask, passes.sample.size, settings.fill)):
        return None
    glass = Glass(passes.map(), mask, passes.sample.size)
    wall = glass.aligned(passes.map(prompt))
    return _Hidden(glass, wall, glass.gaps(wall)[0])


def _two_layers(passes: Passes, mask: Array, settings: Painting) -> Prediction:
    rgb = passes.single()
    if not (hidden := _hidden(passes, mask, settings)):
        return Prediction(rgb.layers * 2, mask, rgb.exact, outcome="no glass")
    glass, wall, gap = hidden
    if gap < settings.sure_gap:
        scene = glass.aligned(passes.map(_THROUGH))
        if glass.gaps(scene)[1] > max(2 * gap, settings.sure_gap / 2):
            layers = glass.rgb, glass.back(scene)
            return Prediction(layers, mask, rgb_layer=1, outcome="reports the pane")
    if gap < settings.least_gap:
        return Prediction(rgb.layers * 2, mask, rgb.exact, outcome="no second surface")
    layers = glass.front(wall), glass.rgb
    return Prediction(layers, mask, outcome="looks through")


def painting(name: str, masks: Masks, settings: Painting, version: int | None = _VERSION) -> Method:
    """Scores are only stored with a `version`."""

    def hiding(passes: Passes) -> Prompt | None:
        return paint_over(masks.find(passes), passes.sample.size, settings.fill)

    def last_prompt(passes: Passes) -> str | None:
        hidden = None if own_layers(passes) else _hidden(passes, masks.find(passes), settings)
        return _THROUGH if hidden and hidden.gap < settings.sure_gap else None

    def predict(passes: Passes) -> Prediction:
        return own_layers(passes) or _two_layers(passes, masks.find(passes), settings)

    return Method(
        name,
        predict,
        outputs=("front", "back", "glass"),
        version=version,
        own_prompt=hiding,
        last_prompt=last_prompt,
        **masks.traits,
    )


def paint(masks: Masks = givenmasks.TRUE) -> Method:
    return painting("paint", masks, Painting())


def auto(masks: Masks = givenmasks.FOUND) -> Method:
    return painting("auto", masks, FOR_FOUND_MASKS)
