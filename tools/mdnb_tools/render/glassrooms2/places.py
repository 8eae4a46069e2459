"""Rooms and streets. Each is open at z = 0 and reaches along +z."""

import itertools

import numpy as np

from mdnb_tools.render import materials
from mdnb_tools.render.geometry import Builder, Span, quad
from mdnb_tools.render.glassrooms2 import props
from mdnb_tools.render.glassrooms2.kit import BLACK, WHITE, Kit, flat


def _lights(at: Builder, kit: Kit, half: float, depth: float, height: float, level: float) -> None:
    """Downlights, panels or strips, which give the same light at one `level`."""
    (width, length), pitch = kit.pick(
        [((0.1, 0.1), 1.2), ((0.13, 0.13), 1.5), ((0.58, 0.58), 2.0), ((1.4, 0.06), 1.7)]
    )
    lamp, y = materials.lamp(kit.rng, level * pitch**2 / (width * length)), height - 0.012
    for x, z in itertools.product(
        np.arange(0.8 - half, half - 0.8, pitch), np.arange(0.6, depth - 0.4, pitch)
    ):
        spot = at.at(x, y, z)
        if width == length < 0.2:
            spot.lathe(lamp, [(1e-3, 0), (width / np.sqrt(np.pi), 0)], sides=10)
        else:
            a, b = width / 2, length / 2
            spot.add(lamp, quad([(-a, 0, -b), (a, 0, -b), (a, 0, b), (-a, 0, b)]))
        if kit.chance(0.12):  # an air vent
            for slat in 0.5 + 0.04 * np.arange(5):
                spot.box(BLACK, (0, 0.7), (0, 0.01), (slat, slat + 0.02))


def scatter(
    at: Builder, kit: Kit, use: str, x: Span, z: Span, count: int, gap: float = 1.15
) -> None:
    taken: list[tuple[float, float]] = []
    for _ in range(20 * count):
        # Squared, because a shop puts most on show near its window.
        spot = kit.between(*x), z[0] + (z[1] - z[0]) * kit.between(0, 1) ** 2
        if len(taken) < count and all(np.hypot(spot[0] - a, spot[1] - b) > gap for a, b in taken):
            taken.append(spot)
            kit.pick(props.FREE[use])(at.at(spot[0], 0, spot[1], kit.between(-0.6, 0.6)), kit)


def room(
    at: Builder, kit: Kit, use: str, half: float, depth: float, height: float, level: float
) -> None:
    """Its floor is left clear."""
    walls, x, z = kit.wall(), (-half, half), (0, depth)
    at.box(kit.floor(), x, (-0.2, 0), z)
    at.box(kit.pick([WHITE, WHITE, WHITE, flat(0.1), kit.paint()]), x, (height, height + 0.2), z)
    for wall, length, finish in (
        (at.at(0, 0, depth), half, kit.wall()),
        (at.at(half, 0, depth / 2, np.pi / 2), depth / 2, walls),
        (at.at(-half, 0, depth / 2, -np.pi / 2), depth / 2, walls),
    ):
        wall.box(finish, (-length, length), (0, height), (0, 0.2))
        wall.box(BLACK, (-length, length), (0, 0.08), (-0.012, 0))
        wall.box(walls, (-length, length), (height - 0.3, height), (-0.3 - 0.001 * length, 0))
        for along in np.arange(0.9 - length, length - 0.8, 1.6):
            if kit.chance(0.8):
                kit.pick(props.BY_WALLS[use])(wall.at(along, 0, 0), kit)
    _lights(at, kit, half, depth, height, level)


def street(at: Builder, kit: Kit, depth: float) -> None:
    at.box(kit.stone(0.7), (-30, 30), (-0.3, 0), (0, 4))
    asphalt = materials.mottled(kit.rng, np.full(3, 0.09), 0.12)
    at.box(asphalt, (-30, 30), (-0.3, -0.12), (4, depth - 2))
    at.box(kit.stone(0.7), (-30, 30), (-0.3, 0), (depth - 2, depth + 8))
    for x in np.arange(-20, 21, 8.1):
        props.building(at.at(x, 0, depth + kit.between(0, 2)), kit)
    for side, z in itertools.product((-1, 1), np.arange(4.1, depth + 4, 8.1)):
        props.building(at.at(side * kit.between(19, 21), 0, z, side * np.pi / 2), kit)
    scatter(at, kit, "street", (-14, 14), (depth - 2, depth - 1), 7, gap=2.5)
