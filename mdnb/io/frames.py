"""The two frames of a photo: its pixels as stored, and upright, as its EXIF orientation shows them.

Labels on disk are in the stored frame. All that the package works with is upright.
"""

from dataclasses import dataclass

import numpy as np

from mdnb.core.arrays import Array

Point = tuple[int, int]  # x and y, or a width and a height
UPRIGHT = "-upright"  # after a photo's name, it says that a file is in the upright frame
_SWAPS, _MIRRORS_X, _MIRRORS_Y = (5, 6, 7, 8), (2, 3, 6, 7), (3, 4, 7, 8)


@dataclass(frozen=True)
class Frame:
    """Each orientation swaps x and y or does not, and then mirrors some of the axes."""

    stored_size: Point
    orientation: int = 1

    @classmethod
    def showing(cls, size: Point, orientation: int) -> "Frame":
        """The frame whose upright size is `size`."""
        return cls(cls(size, orientation).size, orientation)

    @property
    def turned(self) -> bool:
        return self.orientation != 1

    @property
    def size(self) -> Point:
        """The upright width and height."""
        return self._swap(self.stored_size)

    @property
    def inverse(self) -> "Frame":
        """What takes the upright picture back to the stored one."""
        return Frame(self.size, {6: 8, 8: 6}.get(self.orientation, self.orientation))

    def _swap(self, point: Point) -> Point:
        return (point[1], point[0]) if self.orientation in _SWAPS else point

    def _mirror(self, point: Point) -> Point:
        (x, y), (width, height) = point, self.size
        return (
            width - 1 - x if self.orientation in _MIRRORS_X else x,
            height - 1 - y if self.orientation in _MIRRORS_Y else y,
        )

    def shown(self, stored: Point) -> Point:
        return self._mirror(self._swap(stored))

    def stored(self, shown: Point) -> Point:
        return self._swap(self._mirror(shown))

    def turn(self, values: Array) -> Array:
        """A (height, width) array in the stored frame, of any resolution, made upright."""
        if self.orientation in _SWAPS:
            values = values.T
        if self.orientation in _MIRRORS_X:
            values = values[:, ::-1]
        if self.orientation in _MIRRORS_Y:
            values = values[::-1]
        return np.ascontiguousarray(values)

    def upright(self, values: Array) -> Array:
        """A mask or map is turned with its photo, unless only the upright photo has its shape."""
        lean = np.sign(values.shape[1] - values.shape[0])  # 1 if wide, and -1 if tall
        stored, upright = (
            np.sign(width - height) for width, height in (self.stored_size, self.size)
        )
        return values if lean == upright != stored else self.turn(values)
