"""Hide the glass, and run the model again: where it saw through a pane, it now sees a wall.

The idea is Depth4ToM's (Costanzino et al., 2023). `benchmarks/painting.py` chose the settings.
"""

import hashlib

import numpy as np

from mdnb.core.arrays import Array, fit_within, resized_mask
from mdnb.core.prediction import Prediction
from mdnb.methods.base import Method, Scene
from mdnb.methods.givenmasks import Masks
from mdnb.methods.panes import Front, Settings
from mdnb.methods.prompts import Prompt

# A test holds these figures to the reference results.
RELIABILITY = (
    "The glass and layer 1 are a guess. Measured with DPT on GDD's photographs, both layers are "
    "right for 77% of model-labelled pairs, and the glass has an IoU of 86%."
)
RELIABILITY_WITH_MASKS = (
    "Layer 1 is a guess. Measured with DPT on GDD's photographs and their true masks, both layers "
    "are right for 91% of model-labelled pairs."
)
_SIDE = 640  # of the mask that is painted
_VERSION = 1


def _at_working_size(mask: Array, size: tuple[int, int]) -> Array:
    return resized_mask(mask, fit_within(size, _SIDE))


def paint_over(mask: Array, size: tuple[int, int], fill: str = Settings.fill) -> Prompt | None:
    """For a picture of `size`. None if it has no glass to hide."""
    mask = _at_working_size(mask, size)
    if not mask.any():
        return None
    bits, (height, width) = np.packbits(mask), mask.shape  # a plan holds thousands of these

    def painted(image: Array) -> Array:
        own = np.unpackbits(bits, count=height * width).reshape(height, width)
        glass = resized_mask(own, (image.shape[1], image.shape[0]))
        image[glass] = image[glass].mean(axis=0) if fill == "mean" and glass.any() else 128
        return image

    variant = hashlib.sha256(bits.tobytes()).hexdigest()[:12]
    return Prompt(f"painted-{fill}", {"source": "painted", "fill": fill}, painted, variant)


def painting(name: str, masks: Masks, settings: Settings | None = None) -> Method:
    """Scores are only stored under the usual settings."""
    chosen = settings or Settings()

    def prompt(scene: Scene) -> Prompt | None:
        return paint_over(masks.find(scene), scene.sample.size, chosen.fill)

    def predict(scene: Scene) -> Prediction:
        rgb, mask = scene.map(), masks.find(scene)
        if not (hidden := paint_over(mask, scene.sample.size, chosen.fill)):
            return Prediction((rgb, rgb), mask)
        glass = _at_working_size(mask, scene.sample.size)
        return Prediction((Front(rgb, scene.map(hidden), glass, chosen), rgb), mask)

    outputs, version = ("front", "back", "glass"), None if settings else _VERSION
    return Method(
        name, predict, outputs=outputs, version=version, own_prompt=prompt, **masks.traits
    )
