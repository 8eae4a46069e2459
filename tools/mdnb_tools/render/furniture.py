"""Things that stand in the scenes. Each is built around its origin and faces -z."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from mdnb_tools.render import materials
from mdnb_tools.render.geometry import Builder

Piece = Callable[[Builder, Generator], None]
DARK = materials.plain((0.03, 0.03, 0.035), glossy=True)
WHITE = materials.plain((0.75, 0.75, 0.72))


def _legs(at: Builder, x: float, z: float, height: float) -> None:
    for corner_x, corner_z in ((-x, -z), (-x, z), (x, -z), (x, z)):
        at.at(corner_x, 0, corner_z).post(DARK, 0.02, (0, height))


def vase(at: Builder, rng: Generator, height: float = 0.3) -> None:
    up = np.linspace(0, 1, 12)
    radius = 0.22 + 0.12 * np.sin(up * rng.uniform(4, 7) + rng.uniform(-0.6, 0.6))
    glaze = materials.plain(materials.colour(rng, 0.9), glossy=True)
    at.lathe(glaze, height * np.stack([radius, up], 1))


def chair(at: Builder, rng: Generator) -> None:
    fabric = materials.mottled(rng, materials.colour(rng, 0.9, 0.1, 0.5))
    _legs(at, 0.19, 0.19, 0.43)
    at.box(fabric, (-0.23, 0.23), (0.43, 0.49), (-0.23, 0.23))
    at.box(fabric, (-0.23, 0.23), (0.58, 0.92), (0.19, 0.24))
    for x in (-0.19, 0.19):
        at.at(x, 0, 0.21).post(DARK, 0.015, (0.45, 0.6))


def desk(at: Builder, rng: Generator) -> None:
    _legs(at, 0.62, 0.3, 0.71)
    at.box(materials.wood(rng), (-0.7, 0.7), (0.71, 0.75), (-0.36, 0.36))
    at.at(0, 0, 0.17).post(DARK, 0.025, (0.75, 0.95))
    at.box(DARK, (-0.3, 0.3), (0.88, 1.24), (0.11, 0.14))
    at.box(materials.artwork(rng), (-0.28, 0.28), (0.9, 1.22), (0.105, 0.11))
    vase(at.at(0.5, 0.75, -0.1), rng, 0.22)
    chair(at.at(0, 0, -0.5, np.pi + rng.uniform(-0.5, 0.5)), rng)


def table(at: Builder, rng: Generator) -> None:
    at.post(DARK, 0.22, (0, 0.02))
    at.post(DARK, 0.035, (0.02, 0.72))
    at.post(materials.wood(rng), 0.42, (0.72, 0.755))
    vase(at.at(0, 0.755, 0), rng)
    for angle in (np.pi / 2, -np.pi / 2):
        chair(at.at(0, 0, 0, angle).at(0, 0, 0.55), rng)


def sofa(at: Builder, rng: Generator) -> None:
    fabric = materials.mottled(rng, materials.colour(rng, 0.8, 0.1, 0.5), 0.08, 0.6)
    _legs(at, 0.72, 0.3, 0.12)
    at.box(fabric, (-0.8, 0.8), (0.12, 0.3), (-0.38, 0.38))
    at.box(fabric, (-0.8, 0.8), (0.3, 0.85), (0.22, 0.39))
    for left in (-0.64, 0.01):
        at.box(fabric, (left, left + 0.63), (0.31, 0.45), (-0.4, 0.21))
    for left in (-0.81, 0.66):
        at.box(fabric, (left, left + 0.15), (0.3, 0.62), (-0.37, 0.22))
    at.at(0.35, 0, 0.1, 0.3).box(materials.artwork(rng), (-0.19, 0.19), (0.45, 0.8), (-0.05, 0.05))


def shelves(at: Builder, rng: Generator) -> None:
    boards = materials.wood(rng)
    covers = [materials.plain(materials.colour(rng, 0.9)) for _ in range(5)]
    top = 0.1 + 0.38 * rng.integers(3, 6)
    at.box(boards, (-0.6, 0.6), (0, top), (0.16, 0.18))
    for left in (-0.63, 0.6):
        at.box(boards, (left, left + 0.03), (0, top + 0.01), (-0.18, 0.18))
    for y in np.arange(0.1, top + 0.01, 0.38):
        at.box(boards, (-0.6, 0.6), (y - 0.03, y), (-0.17, 0.16))
        x = -0.58
        while x < 0.45 and y < top - 0.1:
            width, height = rng.uniform(0.03, 0.12), rng.uniform(0.16, 0.31)
            at.box(covers[rng.integers(5)], (x, x + width), (y, y + height), (-0.12, 0.12))
            x += width + rng.choice([0.004, 0.004, 0.004, 0.14])


def cupboard(at: Builder, rng: Generator) -> None:
    fronts, height = materials.plain(materials.colour(rng, 0.5, 0.3)), rng.uniform(0.8, 1.5)
    at.box(materials.wood(rng), (-0.5, 0.5), (0, height), (-0.22, 0.22))
    for y in np.linspace(0.05, height, 4)[:-1]:
        at.box(fronts, (-0.47, 0.47), (y, y + height / 3 - 0.04), (-0.24, -0.22))
        at.box(DARK, (-0.1, 0.1), (y + 0.12, y + 0.14), (-0.26, -0.24))
    vase(at.at(rng.uniform(-0.3, 0.3), height, 0), rng, 0.4)


def exhibit(at: Builder, rng: Generator) -> None:
    height = rng.uniform(0.6, 1.2)
    at.box(WHITE, (-0.22, 0.22), (0, height), (-0.22, 0.22))
    vase(at.at(0, height, 0), rng, rng.uniform(0.4, 0.7))


def plant(at: Builder, rng: Generator) -> None:
    height = rng.uniform(0.85, 1.5)
    vase(at, rng, 0.55)
    at.post(DARK, 0.02, (0.1, height))
    at.leaves(rng, materials.foliage(rng), rng.uniform(0.3, 0.45), height)


def tree(at: Builder, rng: Generator) -> None:
    height, green = rng.uniform(1.8, 3), materials.foliage(rng)
    at.post(materials.mottled(rng, np.array([0.1, 0.07, 0.04]), 0.25), 0.11, (0, height))
    for x, y, z in rng.normal(0, 0.4, (3, 3)):
        at.at(x, y, z).leaves(rng, green, rng.uniform(0.6, 0.95), height + 0.3)


def hedge(at: Builder, rng: Generator) -> None:
    green = materials.foliage(rng)
    at.box(materials.brick(rng), (-0.75, 0.75), (0, 0.45), (-0.3, 0.3))
    for x in (-0.45, 0, 0.45):
        at.at(x, 0, 0).leaves(rng, green, rng.uniform(0.35, 0.5), 0.75)


def bench(at: Builder, rng: Generator) -> None:
    slats = materials.wood(rng)
    _legs(at, 0.65, 0.18, 0.42)
    for step in range(3):
        z, y = -0.22 + 0.15 * step, 0.52 + 0.13 * step
        at.box(slats, (-0.75, 0.75), (0.42, 0.45), (z, z + 0.13))
        at.box(slats, (-0.75, 0.75), (y, y + 0.1), (0.2, 0.23))
    for x in (-0.65, 0.65):
        at.at(x, 0, 0.24).post(DARK, 0.02, (0.4, 0.88))


def picture(at: Builder, rng: Generator) -> None:
    half, top = rng.uniform(0.25, 0.55), rng.uniform(1.8, 2.2)
    at.box(DARK, (-half, half), (1.25, top), (-0.03, 0))
    at.box(materials.artwork(rng), (0.04 - half, half - 0.04), (1.29, top - 0.04), (-0.035, -0.03))


def building(at: Builder, rng: Generator) -> None:
    """Six metres wide. Its shutters are opaque, so the scene's only glass is the labelled one."""
    storeys, shutters = (
        int(rng.integers(2, 5)),
        materials.plain(materials.colour(rng, 0.6, 0.03, 0.2)),
    )
    stucco = materials.mottled(rng, materials.colour(rng, 0.4, 0.4, 0.7))
    walls = [materials.brick(rng), stucco][rng.integers(2)]
    at.box(walls, (-3, 3), (0, 3 * storeys + 0.4), (0, 5))
    for y in 0.9 + 3 * np.arange(storeys):
        for x in (-2.4, -0.5, 1.4):
            at.box(WHITE, (x - 0.08, x + 1.08), (y - 0.1, y + 1.58), (-0.05, 0))
            at.box(shutters, (x, x + 1), (y, y + 1.5), (-0.07, -0.05))


OFFICE: tuple[Piece, ...] = (desk, desk, shelves, cupboard, plant, sofa)
LOUNGE: tuple[Piece, ...] = (sofa, table, plant, cupboard, shelves, chair)
SHOP: tuple[Piece, ...] = (shelves, shelves, exhibit, table, cupboard, plant)
GALLERY: tuple[Piece, ...] = (exhibit, exhibit, bench, plant, cupboard)
STREET: tuple[Piece, ...] = (tree, hedge, bench, table, hedge)
LOW: tuple[Piece, ...] = (chair, table, plant, bench)
