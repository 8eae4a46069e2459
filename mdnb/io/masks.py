"""The one place where a file becomes a glass mask."""

from pathlib import Path

import numpy as np

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError
from mdnb.io.images import as_shown, opened


def read_mask(path: Path, size: tuple[int, int]) -> Array:
    """True where there is glass. `size` is the image's width and height."""
    with opened(path) as file:
        if file.size != size:
            raise MdnbError(f"Mask {path} is {file.size} pixels, but its image is {size}.")
        grey = np.asarray(as_shown(file, path, upright=False).convert("L"))
    if grey.max() == 1:
        raise MdnbError(f"Mask {path} holds only 0 and 1. Save glass as 255; it is read above 127.")
    return grey > 127
