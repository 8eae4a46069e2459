"""What a scene is built with: its random numbers, and the materials that they choose."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from mdnb.core.arrays import Array
from mdnb_tools.render import materials
from mdnb_tools.render.glassrooms2 import assets
from mdnb_tools.render.materials import Material

T = TypeVar("T")
DAY_SKIES = ("city", "courtyard", "forest", "sunrise", "sunset")
WORDS = ("SALE", "OPEN", "CAFE", "NEW IN", "STUDIO", "50% OFF", "PUSH", "MARKET", "Books", "No. 24")
WOODS = (
    "antiqueChair/cherry.jpg",
    "bench/image2.jpg",
    "chair/wood.jpg",
    "childHut/image1.jpg",
    "drawersCabinet/american_oak.jpg",
    "oakTable/oak.jpg",
    "table/Wood_013_COLOR.jpg",
)
STONES = ("drawersCabinet/marble_14.jpg", "rock1/rock01.jpg", "rock2/rock02.jpg")
FABRICS = ("chairWithCushion/Denim_001_COLOR.jpg", "couch/Plain001.jpg", "chair/tecido.jpg")


def flat(rgb: Array | float, roughness: float = 0.7, metal: bool = False) -> Material:
    return Material(np.broadcast_to(rgb, (2, 2, 3)), roughness=roughness, metal=metal)


BLACK, WHITE, STEEL = flat(0.02, 0.35), flat(0.8), flat(0.65, 0.25, metal=True)


def lettering(word: str, size: tuple[int, int]) -> Array:
    """How much of each texel a word covers."""
    canvas = Image.new("L", size)
    font = ImageFont.load_default(min(0.7 * size[1], 1.4 * size[0] / len(word)))
    ImageDraw.Draw(canvas).text(
        (size[0] / 2, size[1] / 2), word, 255, font, anchor="mm", stroke_width=size[1] // 60
    )
    return np.asarray(canvas, np.float32) / 255


@dataclass(frozen=True)
class Kit:
    rng: Generator
    assets: Path

    def pick(self, choices: Sequence[T]) -> T:
        return choices[int(self.rng.integers(len(choices)))]

    def between(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def chance(self, share: float) -> bool:
        return bool(self.rng.random() < share)

    def _texture(self, names: Sequence[str]) -> Array:
        return assets.texture(self.assets, self.pick(names))

    def _grain(self, names: Sequence[str], side: int = 512) -> Array:
        """A photograph's variation around 1, without its colour."""
        grey = cv2.resize(self._texture(names), (side, side)).mean(axis=-1, keepdims=True)
        return np.asarray(grey / grey.mean())

    def colour(self) -> Array:
        """Mostly the greys and beiges of buildings, and sometimes a strong colour."""
        if self.chance(0.18):
            return materials.colour(self.rng, 1.0, 0.15, 0.7)
        warmth = self.between(-0.04, 0.2)
        grey = self.pick([0.04, 0.15, 0.35, 0.55, 0.7, 0.75, 0.8])
        return np.asarray(grey * np.array([1, 1 - warmth / 2, 1 - 1.3 * warmth]))

    def paint(self) -> Material:
        stained = materials.mottled(self.rng, self.colour(), 0.012, 2.5)
        return Material(stained.texture, 2.5, roughness=self.between(0.35, 0.8))

    def wood(self) -> Material:
        return Material(self._texture(WOODS), self.between(0.6, 1.2), roughness=0.4)

    def fabric(self) -> Material:
        dye = materials.colour(self.rng, 0.9, 0.03, 0.4) if self.chance(0.3) else self.colour()
        weave = dye * (0.5 + 0.5 * self._grain(FABRICS, 128))
        if self.chance(0.2):
            weave[np.arange(128) % 16 < 7] = 0.7
        return Material(weave, 0.35, roughness=0.95)

    def _laid(self, face: Array, counts: tuple[int, int], bond: bool) -> Array:
        """Tiles or boards cut from `face`, each in its own shade, with dark joints."""
        v, u = np.mgrid[:512, :512]
        row = v * counts[0] // 512
        u = u + bond * (row % 2) * 256 // counts[1]
        shades = self.rng.normal(1, self.between(0.02, 0.1), counts)
        joint = (v * counts[0] % 512 < counts[0]) | (u * counts[1] % 512 < counts[1])
        laid = face * shades[row, u * counts[1] // 512 % counts[1], None]
        return np.where(joint[..., None], 0.3 * laid, laid)

    def stone(self, roughness: float) -> Material:
        speckle = self.between(0.05, 0.6)
        tone = np.maximum(self.colour().mean(), 0.12) * np.array([1, 0.95, self.between(0.75, 1)])
        clouds = 1 + 0.04 * cv2.resize(materials.noise(self.rng, 12, 12), (512, 512))[..., None]
        face = tone * clouds * (1 - speckle + speckle * self._grain(STONES))
        counts = self.pick([(2, 2), (3, 3), (4, 2), (4, 4)])
        laid = self._laid(face, counts, self.chance(0.3))
        return Material(laid, self.between(1.2, 1.9), roughness=roughness)

    def boards(self) -> Material:
        face = cv2.resize(self._texture(WOODS), (512, 512))
        return Material(self._laid(face, (12, 1), bond=True), 1.6, roughness=0.3)

    def floor(self) -> Material:
        return self.boards() if self.chance(0.25) else self.stone(self.between(0.08, 0.35))

    def wall(self) -> Material:
        return self.pick([self.paint, self.paint, self.paint, self.wood, self.cladding])()

    def cladding(self) -> Material:
        if self.chance(0.12):
            return materials.brick(self.rng)
        return self.stone(self.between(0.15, 0.7)) if self.chance(0.55) else self.paint()

    def trim(self) -> Material:
        bronze = flat(np.array([0.25, 0.18, 0.1]), 0.35, metal=True)
        aluminium = flat(0.5, 0.45, metal=True)
        return self.pick(
            [BLACK, BLACK, flat(0.07, 0.4), WHITE, STEEL, aluminium, bronze, self.wood()]
        )

    def photograph(self) -> Material:
        """A view cut from a panorama, to be stretched once over a panel."""
        panorama = assets.sky(self.assets, self.pick([*DAY_SKIES[:3], "interior"]))
        rows, columns = panorama.shape[:2]
        turned = np.roll(panorama, self.rng.integers(columns), axis=1)
        view = turned[int(0.3 * rows) : int(0.7 * rows), : columns // 4]
        return Material(0.85 * view / (view + 2 * np.median(view)), roughness=0.5)

    def sign(self, aspect: float) -> Material:
        ink = lettering(self.pick(WORDS), (int(128 * aspect), 128))[..., None]
        ground = self.colour()
        return Material(
            ground + ink * ((0.03 if ground.mean() > 0.3 else 0.85) - ground), roughness=0.4
        )
