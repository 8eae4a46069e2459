"""Six kinds of scene. The pane lies in the plane z = 0 and the camera stands at negative z."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from mdnb.core.arrays import Array
from mdnb_tools.render import furniture, materials
from mdnb_tools.render.geometry import Builder, Mesh, Span, facing_camera, quad

KINDS = ("partition", "shopfront", "door", "window", "case", "railing")


@dataclass(frozen=True)
class Cues:
    """All that gives a pane away. The defaults make it invisible."""

    reflection: float = 0.0  # share of light reflected head-on
    tint: float = 0.0  # share of light absorbed in the most absorbed channel
    frame: float = 0.0  # width of the bars, in metres
    marks: float = 0.0  # opacity of dust and stickers


@dataclass(frozen=True)
class Camera:
    position: Array
    target: Array
    fov: float


@dataclass
class Room:
    camera: Camera
    cues: Cues
    absorption: Array
    marks: Array
    solids: Builder = field(default_factory=Builder)
    panes: list[Mesh] = field(default_factory=list)
    sky: Array | None = None


@dataclass(frozen=True)
class _Opening:
    half_width: float
    y: Span
    bays: int


def _opening(kind: str, rng: Generator) -> _Opening:
    half_width, sill, head, bay = {
        "partition": ((1.8, 3.0), (0.0, 0.1), (2.5, 2.7), 1.3),
        "shopfront": ((1.4, 2.6), (0.2, 0.6), (2.3, 2.7), 2.0),
        "door": ((0.85, 1.1), (0.0, 0.02), (2.1, 2.4), 0.95),
        "window": ((0.9, 1.7), (0.5, 0.95), (2.1, 2.5), 1.1),
        "case": ((0.8, 1.3), (0.45, 0.75), (1.8, 2.1), 1.6),
        "railing": ((3.5, 4.0), (0.03, 0.08), (1.05, 1.25), 1.4),
    }[kind]
    half = rng.uniform(*half_width)
    return _Opening(half, (rng.uniform(*sill), rng.uniform(*head)), max(1, round(2 * half / bay)))


def _camera(opening: _Opening, side: int, rng: Generator) -> Camera:
    """Always oblique: head-on, all of a pane is equally far and layer 1 has no order."""
    yaw = side * np.radians(rng.uniform(26, 50))
    distance = rng.uniform(2.0, 3.2) + 0.45 * min(opening.half_width, 2.5)
    position = np.array([-np.sin(yaw) * distance, rng.uniform(1.25, 1.75), -np.cos(yaw) * distance])
    aim = rng.uniform(-0.9, 0.9), np.mean(opening.y) + rng.uniform(-0.35, 0.3), 0
    return Camera(position, np.array(aim), rng.uniform(52, 72))


def _cues(rng: Generator) -> Cues:
    return Cues(
        reflection=rng.uniform(0.06, 0.22),
        tint=rng.choice([0.04, 0.12, 0.25, 0.4]),
        frame=rng.choice([0.015, 0.04, 0.06, 0.09]),
        marks=rng.choice([0, 0, 0, 0.4, 0.9]),
    )


def _glaze(room: Room, opening: _Opening, rng: Generator, z: float = 0.0) -> None:
    half, (low, high), bar = opening.half_width, opening.y, room.cues.frame / 2
    room.panes.append(facing_camera((-half, half), opening.y, z))
    paint = [furniture.DARK, furniture.WHITE, materials.wood(rng)][rng.integers(3)]
    for x in np.linspace(-half, half, opening.bays + 1):
        room.solids.box(paint, (x - bar, x + bar), (low, high), (z - 0.03, z + 0.03))
    for y in opening.y:
        room.solids.box(paint, (-half, half), (y - bar, y + bar), (z - 0.028, z + 0.028))


def _interior(at: Builder, rng: Generator, half: float, depth: float, height: float) -> None:
    """A lit room that is open at z = 0 and reaches to z = depth."""
    walls, x, z = materials.walling(rng), (-half, half), (0, depth)
    at.box(materials.flooring(rng), x, (-0.2, 0), z)
    at.box(furniture.WHITE, x, (height, height + 0.2), z)
    for wall, length, finish in (
        (at.at(0, 0, depth), half, materials.walling(rng)),
        (at.at(half, 0, depth / 2, np.pi / 2), depth / 2, walls),
        (at.at(-half, 0, depth / 2, -np.pi / 2), depth / 2, walls),
    ):
        wall.box(finish, (-length, length), (0, height), (0, 0.2))
        wall.box(furniture.WHITE, (-length, length), (0, 0.1), (-0.015, 0))
        for along in np.arange(1 - length, length - 0.7, 1.7):
            piece = [furniture.picture, furniture.picture, furniture.shelves][rng.integers(3)]
            piece(wall.at(along, 0, -0.2 * (piece is furniture.shelves)), rng)
    light, y = materials.lamp(rng, rng.uniform(9, 22)), height - 0.02
    width, length = [(0.6, 0.6), (1.4, 0.25)][rng.integers(2)]
    for a in np.arange(0.8 - half, half - 1.4, 2.4):
        for b in np.arange(0.9, depth - 0.8, 2.2):
            far_x, far_z = a + width, b + length
            at.add(light, quad([(a, y, b), (far_x, y, b), (far_x, y, far_z), (a, y, far_z)]))


def _exterior(at: Builder, rng: Generator, depth: float) -> None:
    at.box(materials.tiles(rng), (-30, 30), (-0.2, 0), (0, depth + 3))
    at.box(materials.foliage(rng), (-30, 30), (0, 0.03), (0.6 * depth, 0.9 * depth))
    for x in np.arange(-18, 19, 6.01):
        furniture.building(at.at(x, 0, depth + rng.uniform(0, 1.5)), rng)
    for side in (-1, 1):
        for z in np.arange(3, depth + 3, 6.01):
            furniture.building(at.at(side * rng.uniform(17, 18), 0, z, side * np.pi / 2), rng)


def _scatter(
    at: Builder, rng: Generator, pieces: Sequence[furniture.Piece], spots: Array, count: int
) -> None:
    taken: list[Array] = []
    for spot in spots:
        if len(taken) < count and all(np.linalg.norm(spot - other) > 1.5 for other in taken):
            taken.append(spot)
            piece = pieces[int(rng.integers(len(pieces)))]
            piece(at.at(spot[0], 0, spot[1], rng.uniform(-0.8, 0.8)), rng)


def _wall(at: Builder, rng: Generator, opening: _Opening, outside: bool, height: float) -> None:
    finish = materials.brick(rng) if outside else materials.walling(rng)
    half, z, top = opening.half_width, (-0.08, 0.08), 7 if outside else height + 0.2
    at.box(finish, (-half, half), (0, opening.y[0]), z)
    at.box(finish, (-half, half), (opening.y[1], top), z)
    for side in (-1, 1):
        at.box(finish, (min(side * half, side * 18), max(side * half, side * 18)), (0, top), z)
        furniture.picture(at.at(side * (half + rng.uniform(0.8, 1.3)), 0, -0.08), rng)
    if outside:
        sign = opening.y[1] + 0.15, opening.y[1] + 0.7
        at.box(materials.artwork(rng), (-half, half), sign, (-0.16, -0.08))


def _case(room: Room, opening: _Opening, rng: Generator) -> None:
    half, (low, high), deep = opening.half_width, opening.y, 0.8
    _glaze(room, opening, rng, deep)
    for x in (-half, half):
        room.panes.append(quad([(x, low, 0), (x, low, deep), (x, high, deep), (x, high, 0)]))
    timber = materials.wood(rng)
    for y in ((0, low), (high, high + 0.1)):
        room.solids.box(timber, (-half - 0.04, half + 0.04), y, (-0.04, deep + 0.04))
    for x in np.linspace(0.3 - half, half - 0.3, 3):
        furniture.vase(room.solids.at(x, low, rng.uniform(0.35, 0.55)), rng, rng.uniform(0.4, 0.9))


def build_room(kind: str, side: int, seed: Sequence[int], cues: Cues | None = None) -> Room:
    """`side` is +1 or -1, the way the camera turns. `cues` changes the pane and nothing else."""
    rng = np.random.default_rng(seed)
    opening, drawn = _opening(kind, rng), _cues(rng)
    hue = np.array([[1, 0.45, 0.6], [1, 0.65, 0.35], [0.5, 0.75, 1], [1, 1, 1]])[rng.integers(4)]
    room = Room(_camera(opening, side, rng), cues or drawn, hue, materials.marks(rng))
    half, height = rng.uniform(4.6, 6), rng.uniform(2.8, 3.3)
    street_in_front = kind == "shopfront" or (kind == "door" and rng.random() < 0.4)
    street_behind = kind == "window" or (kind == "railing" and rng.random() < 0.5)
    depth = rng.uniform(11, 16) if street_behind else rng.uniform(4.5, 8)
    drop = rng.uniform(0.5, 1.4) if kind == "railing" else 0.0
    front, behind = room.solids.at(0, 0, 0, np.pi), room.solids.at(0, -drop, 0)

    if street_in_front or street_behind:
        room.sky = materials.sky(rng, rng.uniform(0.35, 0.8))
    if street_in_front:
        _exterior(front, rng, 11)
    else:
        _interior(front, rng, half, 5.5, height)
    if street_behind:
        _exterior(behind, rng, depth)
    else:
        _interior(behind, rng, half, depth, height + drop)

    if kind == "railing":
        opening = _Opening(half, opening.y, round(half * 1.4))
        rail = opening.y[1], opening.y[1] + 0.04
        room.solids.box(materials.wood(rng), (-half, half), rail, (-0.035, 0.035))
        room.solids.box(furniture.WHITE, (-half, half), (-drop, opening.y[0]), (-0.06, 0.06))
    elif kind == "case":
        _case(room, opening, rng)
    else:
        _wall(room.solids, rng, opening, street_in_front, height)
    if kind == "door":
        for x in (-0.11, 0.11):
            room.solids.at(x, 0, -0.07).post(furniture.DARK, 0.014, (0.8, 1.35))
    _glaze(room, opening, rng)

    # Furniture goes where the camera can see it: along rays through the pane, and beside them.
    eye = room.camera.position[[0, 2]]
    z = rng.uniform(1.7 if kind == "case" else 0.9, 0.6 * depth + 1, 200)
    through = rng.uniform(-1.3, 1.3, 200) * min(opening.half_width, 2.5)
    spots = np.stack([through + (through - eye[0]) * z / -eye[1], z], 1)
    inside = np.abs(spots[:, 0]) < (14 if street_behind else half - 1.1)
    indoor = {"partition": furniture.OFFICE, "shopfront": furniture.SHOP, "case": furniture.GALLERY}
    pieces = furniture.STREET if street_behind else indoor.get(kind, furniture.LOUNGE)
    _scatter(behind, rng, pieces, spots[inside], int(rng.integers(6, 11)))
    spots = rng.uniform((1 - half, -4), (half - 1, -0.8), (200, 2))
    clear = (np.linalg.norm(spots - eye, axis=1) > 2) & (
        np.linalg.norm(spots - eye / 3, axis=1) > 1.4
    )
    _scatter(room.solids, rng, furniture.LOW, spots[clear], 6)
    return room
