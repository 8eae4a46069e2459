"""Procedural surface colours, so that the scenes need no downloaded asset."""

import colorsys
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from mdnb.core.arrays import Array

TEXELS = 256
MARKS_METRES = 2.4


@dataclass(frozen=True, eq=False)
class Material:
    """A linear RGB texture that repeats every `metres`. A lamp emits its `glow` instead."""

    texture: Array
    metres: float = 1.0
    glossy: bool = False
    glow: tuple[float, ...] | None = None
    roughness: float = 0.7  # this and `metal` are read by GlassRooms 2 alone, in place of `glossy`
    metal: bool = False


def colour(rng: Generator, saturation: float = 0.7, low: float = 0.15, high: float = 0.75) -> Array:
    hsv = rng.random(), saturation * rng.uniform(0.4, 1), rng.uniform(low, high)
    return np.array(colorsys.hsv_to_rgb(*hsv))


def noise(rng: Generator, rows: int, columns: int) -> Array:
    """Smooth noise around zero that tiles without a seam."""
    tiled = np.tile(rng.normal(size=(rows, columns)), (3, 3))
    smooth = cv2.resize(tiled, (3 * TEXELS, 3 * TEXELS), interpolation=cv2.INTER_CUBIC)
    return smooth[TEXELS:-TEXELS, TEXELS:-TEXELS, None]


def plain(rgb: Array | tuple[float, ...], glossy: bool = False) -> Material:
    return Material(np.broadcast_to(np.asarray(rgb), (2, 2, 3)), glossy=glossy)


def lamp(rng: Generator, strength: float) -> Material:
    warmth = rng.uniform(-0.08, 0.25)
    glow = strength * (1 + warmth / 2), strength, strength * (1 - warmth)
    return Material(np.full((2, 2, 3), 0.8), glow=glow)


def mottled(rng: Generator, rgb: Array, amount: float = 0.04, metres: float = 1.5) -> Material:
    return Material(rgb * (1 + amount * (noise(rng, 8, 8) / 2 + noise(rng, 64, 64))), metres)


def _courses(rng: Generator, rgb: Array, shape: tuple[int, int], joint: float, bond: bool) -> Array:
    """Rows of blocks in slightly different shades, with joints between them."""
    rows, columns = shape
    v, u = np.mgrid[:TEXELS, :TEXELS] / TEXELS
    row = (v * rows).astype(int)
    across = u * columns + 0.5 * bond * (row % 2)
    shade = rng.uniform(0.82, 1.15, shape)[row, across.astype(int) % columns]
    in_joint = ((v * rows) % 1 < 1.5 * rows / TEXELS) | (across % 1 < 1.5 * columns / TEXELS)
    return np.where(in_joint[..., None], joint, rgb * shade[..., None])


def _timber(rng: Generator) -> Array:
    return np.power([0.5, 0.3, 0.15], rng.uniform(0.8, 1.9))


def wood(rng: Generator) -> Material:
    return Material(_timber(rng) * (1 + 0.1 * noise(rng, 64, 4)), 0.8)


def brick(rng: Generator) -> Material:
    clay = np.array([[0.36, 0.13, 0.08], [0.5, 0.4, 0.26], [0.2, 0.2, 0.21]])[rng.integers(3)]
    texture = _courses(rng, clay, (14, 5), 0.5, bond=True)
    return Material(texture * (1 + 0.08 * noise(rng, 64, 64)), 1.15)


def tiles(rng: Generator, glossy: bool = False) -> Material:
    texture = _courses(rng, colour(rng, 0.15, 0.25, 0.6), (4, 4), 0.12, bond=False)
    return Material(texture * (1 + 0.05 * noise(rng, 32, 32)), rng.uniform(1.4, 2.6), glossy)


def flooring(rng: Generator) -> Material:
    boards = _courses(rng, _timber(rng), (12, 2), 0.04, bond=True) * (1 + 0.07 * noise(rng, 96, 6))
    carpet = mottled(rng, colour(rng, 0.4, 0.12, 0.35), 0.12, 1.0)
    return [Material(boards, 2.0, glossy=True), tiles(rng, glossy=True), carpet][rng.integers(3)]


def walling(rng: Generator) -> Material:
    paint = mottled(rng, colour(rng, 0.35, 0.5, 0.8), 0.015)
    return [paint, paint, paint, brick(rng), wood(rng)][rng.integers(5)]


def artwork(rng: Generator) -> Material:
    palette = np.array([colour(rng, 0.9, 0.1, 0.8) for _ in range(4)])
    return Material(palette[np.digitize(noise(rng, 4, 4)[..., 0], [-0.6, 0, 0.6])], 1.2)


def foliage(rng: Generator) -> Material:
    return mottled(rng, np.array([rng.uniform(0.04, 0.16), rng.uniform(0.14, 0.26), 0.03]), 0.3)


def sky(rng: Generator, strength: float) -> Array:
    """A hazy sky. A sharp sun cannot be sampled through a pane, so it would light only the twin."""
    polar, azimuth = np.meshgrid(
        np.linspace(0, np.pi, 32), np.linspace(0, 2 * np.pi, 64), indexing="ij"
    )
    zenith = np.array([[0.35, 0.55, 1.0], [0.8, 0.83, 0.9], [0.45, 0.45, 0.8]])[rng.integers(3)]
    height = np.clip(np.cos(polar), 0, 1)[..., None] ** 0.5
    toward_sun = np.cos(azimuth - rng.uniform(0, 2 * np.pi)) + np.cos(polar - 0.8) - 2
    sun = rng.uniform(3, 12) * np.exp(14 * toward_sun)[..., None] * [1, 0.9, 0.72]
    return np.asarray(strength * (height * zenith + (1 - height) * 0.9 + sun))


def marks(rng: Generator) -> Array:
    """Opacity of what sticks to a pane, over one repeat: dust, and dots or stripes."""
    v, u = np.mgrid[:1024, :1024] * MARKS_METRES / 1024
    dots = np.hypot(u % 0.15 - 0.075, v % 0.15 - 0.075) < 0.028
    stripes = v % 0.1 < 0.035
    low = rng.uniform(0.75, 1.2)
    band = [dots, stripes][rng.integers(2)] & (v > low) & (v < low + 0.3)
    dust = np.clip(noise(rng, 8, 8) + noise(rng, 96, 96) / 2, 0, 2)
    return np.asarray(np.maximum(0.8 * band, 0.05 * cv2.resize(dust, (1024, 1024))))
