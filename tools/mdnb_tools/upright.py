"""A photo as a person sees it, and its points as a dataset stores them."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from PIL import ExifTags, Image

from mdnb.io.images import opened, read_image

Point = tuple[int, int]


@dataclass(frozen=True)
class Upright:
    """To show the stored pixels, swap x and y if `swapped`, then mirror each axis that says so."""

    path: Path
    stored_size: tuple[int, int]
    swapped: bool
    mirror_x: bool
    mirror_y: bool

    @classmethod
    def of(cls, path: Path) -> "Upright":
        with opened(path) as image:
            size, turn = image.size, None
            # Pillow turns a TIFF as it decodes it, so a dataset has that one upright already.
            if image.format != "TIFF":
                with contextlib.suppress(OSError, SyntaxError):  # `picture` reports a broken PNG
                    turn = image.getexif().get(ExifTags.Base.Orientation)
        return cls(path, size, turn in (5, 6, 7, 8), turn in (2, 3, 6, 7), turn in (3, 4, 7, 8))

    @property
    def turned(self) -> bool:
        return self.swapped or self.mirror_x or self.mirror_y

    @property
    def size(self) -> tuple[int, int]:
        return self._swap(self.stored_size)

    def _swap(self, point: Point) -> Point:
        return (point[1], point[0]) if self.swapped else point

    def _mirror(self, point: Point) -> Point:
        (x, y), (width, height) = point, self.size
        return width - 1 - x if self.mirror_x else x, height - 1 - y if self.mirror_y else y

    def shown(self, stored: Point) -> Point:
        return self._mirror(self._swap(stored))

    def stored(self, shown: Point) -> Point:
        return self._swap(self._mirror(shown))

    def picture(self, side: int) -> Image.Image:
        """Shrunk until its longer side is at most `side`, and without metadata."""
        image = Image.fromarray(read_image(self.path))
        image.thumbnail((side, side))
        if self.swapped:
            image = image.transpose(Image.Transpose.TRANSPOSE)
        if self.mirror_x:
            image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        if self.mirror_y:
            image = image.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
        return image
