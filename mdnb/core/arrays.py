"""The array type that the package passes around, and the sizes that arrays may have."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mdnb.core.errors import MdnbError

Array = NDArray[Any]
MAX_PIXELS = 80_000_000
SMALL_SIDE = 192  # the longer side of the small copy that is kept of each map


def check_pixels(count: int, name: object) -> None:
    if count > MAX_PIXELS:
        raise MdnbError(f"{name} has {count:,} pixels; the limit is {MAX_PIXELS:,}. Shrink it.")


def fit_within(size: tuple[int, int], side: int) -> tuple[int, int]:
    """`size` shrunk, never enlarged, until its longer side is `side`."""
    scale = min(1, side / max(size))
    return max(2, round(size[0] * scale)), max(2, round(size[1] * scale))


def resized_mask(mask: Array, size: tuple[int, int]) -> Array:
    return cv2.resize(mask.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT) > 0


def smoothly_resized_mask(mask: Array, size: tuple[int, int]) -> Array:
    """Without the steps that enlarging would show in a photograph."""
    return cv2.resize(255 * mask.astype(np.uint8), size, interpolation=cv2.INTER_LINEAR) > 127
