"""Hide the glass, and run the model again: where it saw through a pane, it now sees a wall.

The idea is Depth4ToM's (Costanzino et al., 2023).
`tools/measurements/painting.py` chose the settings.
"""

import hashlib

import cv2
import numpy as np

from mdnb.core.arrays import Array, fit_within, resized_mask
from mdnb.core.prediction import Prediction
from mdnb.methods.base import Method, Passes
from mdnb.methods.givenmasks import Masks
from mdnb.methods.panes import Front, Painting
from mdnb.methods.prompts import Prompt

# A test holds these figures to the reference results.
RELIABILITY = (
    "The glass and layer 1 are a guess. Measured with DPT on GDD's photographs, both layers are "
    "right for 89% of model-labelled pairs, and the glass has an IoU of 86%."
)
RELIABILITY_WITH_MASKS = (
    "Layer 1 is a guess. Measured with DPT on GDD's photographs and their true masks, both layers "
    "are right for 91% of model-labelled pairs."
)
_SIDE = 640  # of the mask that is painted
_BLUR_SIDE, _BLUR_SIGMA = 160, 10  # frost is blurred small, which is quick at any size
# A found mask misses some glass and spills over some wall. Grey shows both as false edges.
FOR_FOUND_MASKS = Painting(fill="frost")


def _paint(image: Array, glass: Array, fill: str) -> Array | int:
    """What the pixels of the glass become."""
    if fill == "frost":
        size = image.shape[1], image.shape[0]
        small = cv2.resize(image, fit_within(size, _BLUR_SIDE), interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.resize(cv2.GaussianBlur(small, (0, 0), _BLUR_SIGMA), size)[glass])
    return image[glass].mean(axis=0) if fill == "mean" and glass.any() else 128


def paint_over(mask: Array, size: tuple[int, int], fill: str) -> Prompt | None:
    """For a picture of `size`. None if it has no glass to hide."""
    mask = resized_mask(mask, fit_within(size, _SIDE))
    if not mask.any():
        return None
    bits, (height, width) = np.packbits(mask), mask.shape  # a plan holds thousands of these

    def painted(image: Array) -> Array:
        own = np.unpackbits(bits, count=height * width).reshape(height, width)
        glass = resized_mask(own, (image.shape[1], image.shape[0]))
        image[glass] = _paint(image, glass, fill)
        return image

    variant = hashlib.sha256(bits.tobytes()).hexdigest()[:12]
    return Prompt(f"painted-{fill}", {"source": "painted", "fill": fill}, painted, variant)


def painting(name: str, masks: Masks, settings: Painting, version: int | None = None) -> Method:
    """Scores are only stored with a `version`."""

    def prompt(passes: Passes) -> Prompt | None:
        return paint_over(masks.find(passes), passes.sample.size, settings.fill)

    def predict(passes: Passes) -> Prediction:
        rgb, mask, size = passes.single(), masks.find(passes), passes.sample.size
        if not (hidden := paint_over(mask, size, settings.fill)):
            return Prediction(rgb.layers * 2, mask, rgb.exact)
        (back,) = rgb.layers
        front = Front(back, passes.map(hidden), mask, fit_within(size, _SIDE), settings)
        return Prediction((front, back), mask)

    outputs = "front", "back", "glass"
    return Method(
        name, predict, outputs=outputs, version=version, own_prompt=prompt, **masks.traits
    )
