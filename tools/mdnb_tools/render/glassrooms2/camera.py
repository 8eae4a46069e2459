"""A hand-held camera: where it looks, and what its lens and sensor do to the light."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from mdnb.core.arrays import Array
from mdnb.io.images import encode
from mdnb_tools.render.glassrooms2.tracer import Rays

CENTRE = ((0.5, 0.5),)
ROTATED_GRID = ((0.375, 0.125), (0.875, 0.375), (0.625, 0.875), (0.125, 0.625))


@dataclass(frozen=True)
class Camera:
    """A pinhole. `roll` is in degrees, and so is `fov`, which spans the longer side."""

    position: tuple[float, ...]
    target: tuple[float, ...]
    roll: float
    fov: float
    size: tuple[int, int]

    @property
    def forward(self) -> Array:
        way = np.subtract(self.target, self.position)
        return np.asarray(way / np.linalg.norm(way))

    def rays(self, within_pixel: tuple[tuple[float, float], ...] = CENTRE) -> Rays:
        """Row by row, with the rays of one pixel side by side."""
        level = np.cross(self.forward, (0, 1, 0))
        level = level / np.linalg.norm(level)
        plumb, roll = np.cross(self.forward, level), np.radians(self.roll)
        right = np.cos(roll) * level + np.sin(roll) * plumb
        down = np.cos(roll) * plumb - np.sin(roll) * level
        width, height = self.size
        pixels = np.stack(np.meshgrid(np.arange(width), np.arange(height)), -1)[:, :, None]
        film = (pixels + np.array(within_pixel) - (width / 2, height / 2)).reshape(-1, 2)
        film *= 2 * np.tan(np.radians(self.fov) / 2) / max(self.size)
        directions = (self.forward + film @ np.array([right, down])).astype(np.float32)
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        origin = np.array(self.position, np.float32)
        return Rays(np.broadcast_to(origin, directions.shape), directions)


@dataclass(frozen=True)
class Film:
    """One setting of the camera. A scene and its twin share it, the noise included."""

    gain: float
    balance: tuple[float, ...]
    contrast: float
    blur: float
    noise: float
    quality: int
    seed: int

    @classmethod
    def metered(cls, light: Array, rng: Generator) -> "Film":
        grey = light.mean(axis=-1)
        middle = np.sqrt(
            np.exp(np.log(grey + 1e-3).mean()) * grey.clip(max=np.percentile(grey, 95)).mean()
        )
        cast = light.clip(max=4 * middle).mean(axis=(0, 1))
        balance = (cast.mean() / cast) ** 0.35 * rng.normal(1, 0.02, 3)
        return cls(
            gain=round(float(rng.uniform(0.17, 0.33) / middle), 4),
            balance=tuple(balance.round(3).tolist()),
            contrast=round(rng.uniform(0.2, 0.7), 2),
            blur=round(rng.uniform(0.4, 0.75), 2),
            noise=round(rng.uniform(0.002, 0.007), 4),
            quality=int(rng.integers(82, 91)),
            seed=int(rng.integers(2**31)),
        )

    def develop(self, light: Array) -> bytes:
        exposed = (light * self.gain * np.array(self.balance)).astype(np.float32).clip(0)
        scale = max(light.shape) / 640
        glare = sum(cv2.GaussianBlur(exposed, (0, 0), sigma * scale) for sigma in (3, 18)) / 2
        exposed = 0.95 * cv2.GaussianBlur(exposed, (0, 0), self.blur) + 0.05 * glare
        y, x = np.meshgrid(*(np.linspace(-1, 1, n) for n in light.shape[:2]), indexing="ij")
        exposed *= 1 - 0.1 * (x**2 + y**2)[..., None]
        toned = (1 - np.exp(-1.25 * exposed)) ** (1 / 2.2)
        toned += self.contrast * (toned**2 * (3 - 2 * toned) - toned)
        toned += 0.15 * (toned.mean(axis=-1, keepdims=True) - toned)  # the curve adds saturation
        grain = np.random.default_rng(self.seed).normal(size=(*light.shape[:2], 4))
        toned += self.noise * (grain[..., :1] + 0.5 * grain[..., 1:]) * (1.3 - toned)
        toned += 0.6 * (toned - cv2.GaussianBlur(toned, (0, 0), 1.2))  # as a phone sharpens
        pixels = np.rint(255 * toned.clip(0, 1)).astype(np.uint8)
        return encode(pixels, "JPEG", quality=self.quality, optimize=True)
