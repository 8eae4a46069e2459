"""What a scene's glass is like."""

from dataclasses import dataclass

import cv2
import numpy as np

from mdnb.core.arrays import Array
from mdnb_tools.render import materials
from mdnb_tools.render.glassrooms2.kit import WORDS, Kit, lettering
from mdnb_tools.render.materials import MARKS_METRES

RELIEF_METRES = 0.4
_TEXELS = 1536
GREEN = np.array([1, 0.45, 0.65])  # what window glass absorbs of red, green and blue
_HUES = (GREEN, GREEN, np.array([1, 0.65, 0.35]), np.array([0.6, 0.8, 1]), np.ones(3))


@dataclass(frozen=True)
class Glass:
    """The defaults make it invisible.

    Attributes:
        reflection: The share of light that is reflected head-on.
        absorption: The share of red, green and blue that one sheet takes.
        marks: The colour and opacity of what sticks to the first sheet, over one repeat.
        relief: The angles by which the first sheet turns a ray sideways and up, over one repeat.
        solid: Whether it is closed bodies, which refract, and not thin sheets.
    """

    reflection: float = 0.0
    absorption: Array | float = 0.0
    marks: Array | None = None
    relief: Array | None = None
    solid: bool = False


def dirt(kit: Kit, amount: float) -> Array:
    """Smears, streaks and specks."""
    smears, streaks, specks = (
        cv2.resize(materials.noise(kit.rng, *cells), (_TEXELS,) * 2, interpolation=cv2.INTER_CUBIC)
        for cells in ((10, 10), (6, 120), (200, 200))
    )
    marks = np.empty((_TEXELS, _TEXELS, 4), np.float32)
    marks[..., :3] = 0.7, 0.68, 0.62
    marks[..., 3] = amount * (np.clip(smears + 0.4 * streaks, 0, 2) + 3 * (specks > 2.6))
    return marks


def stickers(kit: Kit) -> Array:
    """A band of dots or stripes, words and notices, on some dirt, as seen from behind."""
    marks, per_metre = dirt(kit, kit.between(0.02, 0.1)), _TEXELS / MARKS_METRES
    y, x = np.mgrid[_TEXELS:0:-1, :_TEXELS] / per_metre
    dots, stripes = np.hypot(x % 0.1 - 0.05, y % 0.1 - 0.05) < 0.02, y % 0.06 < 0.025
    low = kit.between(0.8, 1.2)
    marks[kit.pick([dots, stripes]) & (y > low) & (y < low + 0.2)] = 0.85, 0.85, 0.85, 0.8
    for _ in range(5):
        width, height = int(per_metre * kit.between(0.25, 0.7)), int(per_metre * 0.2)
        top, left = kit.rng.integers(_TEXELS - 2 * height), kit.rng.integers(_TEXELS - width)
        patch = marks[top : top + height, left : left + width]
        ink = materials.colour(kit.rng, 1.0, 0.3, 0.9)
        if kit.chance(0.4):
            patch[:] = 0.85, 0.85, 0.85, 1
        patch[lettering(kit.pick(WORDS), (width, height))[:, ::-1] > 0.5] = *ink, 1
    return marks


def clear(kit: Kit, reflection: tuple[float, float] = (0.07, 0.16)) -> Glass:
    absorption = kit.pick(_HUES) * kit.pick([0.04, 0.08, 0.15, 0.3])
    return Glass(kit.between(*reflection), absorption, dirt(kit, kit.between(0, 0.015)))


def obscured(kit: Kit) -> Glass:
    """Frosted, reeded or hammered."""
    frosted = kit.rng.normal(0, kit.between(0.008, 0.02), (512, 512, 2))
    reeded = np.zeros((512, 512, 2))
    reeded[..., 0] = kit.between(0.03, 0.08) * (np.arange(512) % 32 / 16 - 1)
    dents = [materials.noise(kit.rng, 28, 28) for _ in range(2)]
    hammered = kit.between(0.008, 0.02) * np.concatenate(dents, axis=-1)
    haze = np.array([[[0.8, 0.83, 0.82, kit.between(0.1, 0.3)]]])
    return Glass(kit.between(0.05, 0.1), 0.1 * GREEN, haze, kit.pick([frosted, reeded, hammered]))
