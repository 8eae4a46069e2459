"""Things that stand in the scenes. Each is built around its origin and faces -z."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from mdnb_tools.render import furniture, materials
from mdnb_tools.render.geometry import Builder, Mesh, Span, facing_camera, grid_faces
from mdnb_tools.render.glassrooms2 import assets
from mdnb_tools.render.glassrooms2.kit import BLACK, STEEL, WHITE, Kit, flat
from mdnb_tools.render.materials import Material

Prop = Callable[[Builder, Kit], None]
GOODS = (
    *("handbag", "teddyBear", "bootie", "briefcase", "speaker2", "littlePlant", "basketball"),
    *("slippers", "tetrapak", "yogurtBottle", "deer", "cactus", "JapaneseLantern", "bread"),
)
CHAIRS = ("chair", "chair2", "thonet", "osakaChair", "sillaBlanca", "plasticChair", "stool2")
SEATS = ("couch", "sofa2", "armchair2", "modernArmchair", "winchesterArmchair", "designChair")
PLANTS = ("plant", "decorativePlant")


def place(
    name: str, at: Builder, kit: Kit, scale: float = 1.0, dye: Material | None = None
) -> None:
    """A model of the furniture library. `dye` replaces the material of its first part."""
    for index, (material, mesh) in enumerate(assets.model(kit.assets, name)):
        scaled = replace(mesh, positions=scale * mesh.positions)
        at.add(dye if dye and index == 0 else material, scaled)


def one_of(names: tuple[str, ...], at: Builder, kit: Kit) -> None:
    place(kit.pick(names), at, kit, kit.between(0.95, 1.15))


def panel(at: Builder, material: Material, x: Span, y: Span, z: float) -> None:
    """A face with its texture stretched over it once, upright from the front."""
    face = facing_camera(x, y, z)
    at.add(material, replace(face, uv=np.array([[0, 0], [1, 0], [1, 1], [0, 1]])))


def poster(at: Builder, kit: Kit) -> None:
    half, low = kit.between(0.3, 0.7), kit.between(0.7, 1.3)
    high = low + kit.between(0.7, 1.3)
    at.box(kit.trim(), (-half - 0.03, half + 0.03), (low - 0.03, high + 0.03), (-0.03, 0))
    face = kit.photograph() if kit.chance(0.6) else kit.sign(2 * half / (high - low))
    panel(at, face, (-half, half), (low, high), -0.032)


def goods(at: Builder, kit: Kit, half: float) -> None:
    """A row of one kind of thing, as a shop sets it out."""
    style, name = kit.pick(["models", "models", "boxes", "folded"]), kit.pick(GOODS)
    for x in np.arange(0.16 - half, half - 0.12, kit.between(0.28, 0.4)):
        spot = at.at(x, 0, kit.between(-0.03, 0.03), kit.between(-0.3, 0.3))
        dye = flat(kit.colour(), 0.5)
        if style == "models":
            place(name, spot, kit, dye=dye)
        elif style == "boxes":
            spot.box(dye, (-0.1, 0.1), (0, height := kit.between(0.12, 0.3)), (-0.06, 0.06))
            spot.box(WHITE, (-0.07, 0.07), (0.4 * height, 0.6 * height), (-0.061, -0.06))
        else:
            for y in 0.04 * np.arange(kit.rng.integers(2, 7)):
                fold = spot.at(0, y, 0, kit.between(-0.08, 0.08))
                fold.box(dye, (-0.12, 0.12), (0, 0.034), (-0.13, 0.13))


def shelving(at: Builder, kit: Kit, tall: bool = True) -> None:
    boards, half = kit.pick([WHITE, BLACK, kit.wood()]), 0.75
    levels = np.arange(0.15, 2.3 if tall else 1.3, kit.between(0.38, 0.5))
    for x in (-half, half - 0.025):
        at.box(boards, (x, x + 0.025), (0, levels[-1] + 0.01), (-0.36, -0.02))
    for y in levels:
        at.box(boards, (-half + 0.01, half - 0.01), (y - 0.03, y), (-0.38, -0.01))
        goods(at.at(0, y, -0.2), kit, half)


def _garment(at: Builder, kit: Kit, cloth: Material) -> None:
    """Cloth that hangs from the origin in folds."""
    down, around = np.meshgrid(np.linspace(0, 1, 14), np.linspace(0, 2 * np.pi, 41), indexing="ij")
    length, flare = kit.between(0.65, 1.1), kit.between(-0.03, 0.07)
    width = 0.04 + (0.19 + flare * down) * np.minimum(down * 8, 1)
    folds = 0.018 * down * np.sin(9 * around + kit.between(0, 6) + 2 * np.sin(4 * down + around))
    depth = (0.015 + 0.03 * np.minimum(down * 5, 1)) * np.sin(around) + folds
    points = np.stack([width * np.cos(around), -length * down, depth], -1)
    normals = np.cross(np.gradient(points, axis=1), np.gradient(points, axis=0))
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    faces = grid_faces(*down.shape)[:, [0, 2, 1]]  # turned over, since the rows run downwards
    points = points.reshape(-1, 3)
    at.add(cloth, Mesh(points, normals.reshape(-1, 3), points[:, :2], faces))


def rack(at: Builder, kit: Kit) -> None:
    metal, height = kit.pick([BLACK, STEEL]), kit.between(1.4, 1.8)
    cloths = [kit.fabric() for _ in range(4)]
    at.box(metal, (-0.65, 0.65), (height, height + 0.025), (-0.012, 0.012))
    for x in (-0.64, 0.64):
        at.at(x, 0, 0).post(metal, 0.014, (0, height))
        at.box(metal, (x - 0.015, x + 0.015), (0, 0.03), (-0.25, 0.25))
    for x in np.arange(-0.52, 0.55, kit.between(0.09, 0.16)):
        _garment(at.at(x, height - 0.04, 0, kit.between(1.1, 1.8)), kit, kit.pick(cloths))


def dress_form(at: Builder, kit: Kit) -> None:
    at.post(STEEL, 0.18, (0, 0.015))
    at.post(STEEL, 0.014, (0, 1.62))
    at.ball(WHITE, 0.09, 1.68)
    trousers = kit.fabric()
    for x in (-0.085, 0.085):
        leg = [(0.05, 0.12), (0.058, 0.35), (0.064, 0.55), (0.085, 0.85), (0.08, 1.0)]
        at.at(x, 0, 0).lathe(trousers, leg)
    body = Builder()
    _garment(body, kit, kit.fabric())
    for cloth, (mesh,) in body.meshes.items():
        at.at(0, 1.56, 0).add(cloth, replace(mesh, positions=mesh.positions * (1, 0.85, 3)))


def plinth(at: Builder, kit: Kit) -> None:
    half, height = kit.between(0.25, 0.55), kit.between(0.35, 1.0)
    at.box(kit.pick([WHITE, kit.paint(), kit.wood()]), (-half, half), (0, height), (-0.25, 0.25))
    if kit.chance(0.5):
        goods(at.at(0, height, 0), kit, half)
    else:
        place(kit.pick(GOODS), at.at(0, height, 0), kit, kit.between(1.4, 2))


def dining(at: Builder, kit: Kit) -> None:
    at.post(BLACK, 0.2, (0, 0.02))
    at.post(BLACK, 0.03, (0.02, 0.72))
    at.box(kit.wood(), (-0.35, 0.35), (0.72, 0.75), (-0.35, 0.35))
    place(kit.pick(GOODS[5:]), at.at(0.1, 0.75, 0), kit)
    chair = kit.pick(CHAIRS)
    for angle in (np.pi / 2, -np.pi / 2):
        place(chair, at.at(0, 0, 0, angle).at(0, 0, 0.5, kit.between(-0.3, 0.3)), kit)


def desk(at: Builder, kit: Kit) -> None:
    place("lbDesk", at, kit)
    place("led_tv", at.at(0, 0.72, 0.15), kit, 0.8)
    place("desklamp", at.at(0.6, 0.72, 0.15), kit)
    place("armchair", at.at(0, 0, -0.55, np.pi + kit.between(-0.6, 0.6)), kit, dye=BLACK)


def plant(at: Builder, kit: Kit) -> None:
    place(kit.pick(PLANTS), at, kit, kit.between(0.9, 1.6))


def tree(at: Builder, kit: Kit) -> None:
    height, green = kit.between(2.2, 3.8), materials.foliage(kit.rng)
    at.post(materials.mottled(kit.rng, np.array([0.1, 0.07, 0.04]), 0.25), 0.1, (0, height))
    clumps = kit.rng.normal((0, height + 0.3, 0), 0.6, (25, 1, 1, 3))
    centres = (clumps + kit.rng.normal(0, 0.2, (25, 300, 1, 3))).reshape(-1, 1, 3)
    leaves = centres + kit.rng.normal(0, 0.045, (len(centres), 3, 3))
    normals = np.cross(leaves[:, 1] - leaves[:, 0], leaves[:, 2] - leaves[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    points = leaves.reshape(-1, 3)
    faces = np.arange(len(points)).reshape(-1, 3)
    at.add(green, Mesh(points, normals.repeat(3, axis=0), points[:, :2], faces))


def building(at: Builder, kit: Kit) -> None:
    """Eight metres wide. Its shutters are opaque, so the scene's only glass is the labelled one."""
    walls, shutters = kit.cladding(), flat(materials.colour(kit.rng, 0.4, 0.02, 0.15))
    storeys, bays, pier = kit.rng.integers(3, 8), kit.rng.integers(3, 6), kit.between(0.2, 0.5)
    ledge = kit.pick([0.06, 0.06, 0.5])
    at.box(shutters, (-3.9, 3.9), (0, 3.0 * storeys), (0.25, 6))
    for x in np.linspace(pier - 4, 4 - pier, bays + 1):
        at.box(walls, (x - pier, x + pier), (0, 3.0 * storeys), (0, 6.01))
    for y in 3.0 * np.arange(1, storeys + 1):
        at.box(walls, (-4.01, 4.01), (y - 0.4, y + 0.9), (-ledge, 6.02))
        for x in kit.rng.uniform(-3.5, 3, 2):
            at.box(WHITE, (x, x + 0.8), (y, y + 0.55), (-ledge - 0.3, -ledge))
    panel(at, kit.sign(5), (-2.5, 2.5), (2.7, 3.7), -ledge - 0.32)


def books(at: Builder, kit: Kit) -> None:
    furniture.shelves(at.at(0, 0, -0.2), kit.rng)


def _any(*names: str) -> Prop:
    return partial(one_of, names)


_low_shelving = partial(shelving, tall=False)
# By the use of a place: what stands on its floor, and what stands against its walls.
FREE: dict[str, tuple[Prop, ...]] = {
    "clothes": (rack, rack, dress_form, dress_form, plinth, plant),
    "shop": (plinth, plinth, _low_shelving, _low_shelving, plant, _any("crate", *CHAIRS)),
    "cafe": (dining, dining, dining, plant, _any(*SEATS)),
    "office": (desk, desk, plant, _any(*SEATS), _any("whiteBoard", "cupboard", "dustbin")),
    "lounge": (_any(*SEATS), _any(*SEATS), dining, plant, _any("lamp2", *CHAIRS)),
    "hall": (plant, _any("bench", "dustbin", "fireExtinguisher"), plinth),
    "street": (tree, tree, plant, dining, _any("bench", "umbrella", "pedestrianRailing1")),
}
BY_WALLS: dict[str, tuple[Prop, ...]] = {
    "clothes": (shelving, poster, lambda at, kit: rack(at.at(0, 0, -0.35), kit)),
    "shop": (shelving, shelving, poster),
    "cafe": (poster, poster, shelving),
    "office": (poster, books),
    "lounge": (poster, poster, books),
    "hall": (poster, poster, shelving),
}
