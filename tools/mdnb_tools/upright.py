"""A photo as a person sees it, and its points as a dataset stores them."""

from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image

from mdnb.io.frames import Frame, Point
from mdnb.io.images import read_frame, read_image

__all__ = ["Point", "Upright"]


@dataclass(frozen=True)
class Upright(Frame):
    """A photo's file with its frame."""

    path: Path = field(kw_only=True)

    @classmethod
    def of(cls, path: Path) -> "Upright":
        frame = read_frame(path)
        return cls(frame.stored_size, frame.orientation, path=path)

    def picture(self, side: int) -> Image.Image:
        """Shrunk until its longer side is at most `side`, and without metadata."""
        image = Image.fromarray(read_image(self.path))
        image.thumbnail((side, side))
        return image
