"""A scene of each kind. Its glass is near the plane z = 0, and is seen from negative z."""

import itertools
from dataclasses import dataclass, field, replace

import numpy as np

from mdnb.core.arrays import Array
from mdnb_tools.render.geometry import Builder, Mesh, Span, facing_camera, grid_faces, quad
from mdnb_tools.render.glassrooms2 import assets, glass, places, props
from mdnb_tools.render.glassrooms2.glass import Glass
from mdnb_tools.render.glassrooms2.kit import BLACK, DAY_SKIES, STEEL, WHITE, Kit, flat
from mdnb_tools.render.materials import Material

KINDS = (
    *("framed", "frameless", "close-up", "curved", "frosted"),
    *("marked", "reflecting", "two-panes", "three-panes", "glassware"),
)
TRAPS = ("open-door", "empty-frame", "mirror", "picture")
TABLE_HEIGHT = 0.75


@dataclass
class SceneGeometry:
    """`half` and `heights` bound the opening. A trap's `sheets` are where glass seems to be."""

    kind: str
    setting: str
    half: float
    heights: Span
    glass: Glass = field(default_factory=Glass)
    sheets: list[Mesh] = field(default_factory=list)
    solids: Builder = field(default_factory=Builder)
    sky: Array | None = None
    night: bool = False


def _sheet(scene: SceneGeometry, z: float) -> None:
    scene.sheets.append(facing_camera((-scene.half, scene.half), scene.heights, z))


def frame(at: Builder, trim: Material, half: float, heights: Span, bar: float, bay: float) -> None:
    for x in np.linspace(-half, half, max(1, round(2 * half / bay)) + 1):
        at.box(trim, (x - bar / 2, x + bar / 2), heights, (-0.035, 0.035))
    for y in heights:
        at.box(trim, (-half, half), (y - bar / 2, y + bar / 2), (-0.033, 0.033))


def _framed(scene: SceneGeometry, kit: Kit, z: float = 0.0) -> None:
    at, trim, bar = scene.solids.at(0, 0, z), kit.trim(), kit.between(0.04, 0.12)
    frame(at, trim, scene.half, scene.heights, bar, kit.between(0.9, 2.2))
    if scene.heights[1] > 2.3 and kit.chance(0.4):
        at.box(trim, (-scene.half, scene.half), (2.05, 2.05 + bar), (-0.031, 0.031))
    if scene.heights[0] < 0.15 and scene.heights[1] > 2 and kit.chance(0.4):
        at.at(kit.pick([-0.12, 0.12]), 0, -0.08).post(STEEL, 0.016, (0.7, 1.6))
    _sheet(scene, z)


def _frameless(scene: SceneGeometry, kit: Kit) -> None:
    """Only joints and clamps show where the sheets meet."""
    joint = flat(np.array([0.1, 0.16, 0.14]), 0.3)
    for x in np.arange(-scene.half, scene.half, kit.between(1.1, 1.8)):
        scene.solids.box(joint, (x - 0.003, x + 0.003), scene.heights, (-0.005, 0.005))
        for y in scene.heights:
            scene.solids.box(STEEL, (x - 0.06, x + 0.06), (y - 0.05, y + 0.05), (-0.015, 0.015))
    _sheet(scene, 0)


def _curved(scene: SceneGeometry, kit: Kit) -> None:
    """A bow window, on a sill and under a head that follow it."""
    sweep = kit.between(0.9, 1.4)
    radius, angles = scene.half / np.sin(sweep), np.linspace(-sweep, sweep, 65)
    outwards = np.stack([np.sin(angles), 0 * angles, -np.cos(angles)], 1)
    arc = radius * (outwards + np.array([0, 0, np.cos(sweep)]))
    points = np.concatenate([arc + np.array([0, y, 0]) for y in scene.heights])
    uv = np.stack([np.tile(radius * angles, 2), points[:, 1]], 1)
    scene.sheets.append(Mesh(points, np.tile(outwards, (2, 1)), uv, grid_faces(2, len(angles))))
    trim, (low, high) = kit.trim(), scene.heights
    for (a, b), (bottom, top) in itertools.product(
        itertools.pairwise(1.01 * arc[:, [0, 2]]), [(0, low + 0.02), (high - 0.02, high + 0.4)]
    ):
        side = [(b[0], bottom, b[1]), (a[0], bottom, a[1]), (a[0], top, a[1]), (b[0], top, b[1])]
        scene.solids.add(trim, quad(side))
        for y in (bottom + 1e-3, top):
            lid = [(a[0], y, a[1]), (a[0], y, 0.01), (b[0], y, 0.01), (b[0], y, b[1])]
            scene.solids.add(WHITE, quad(lid))
    kit.pick([props.plinth, props.plant])(scene.solids.at(0, low, -0.1), kit)


def _vessel(at: Builder, kit: Kit) -> None:
    """A tumbler, a stemmed glass, a vase or a bottle, with walls 3 mm thick."""
    height, widest, hollow_from, radii = kit.pick(
        [
            (0.14, 0.045, 0.1, [0.8, 0.83, 0.86, 0.9, 0.93, 0.96, 1]),
            (0.21, 0.048, 0.5, [0.8, 0.1, 0.09, 0.1, 0.75, 1, 0.95, 0.75]),
            (0.26, 0.075, 0.06, [0.6, 0.9, 1, 0.9, 0.65, 0.5, 0.7]),
            (0.3, 0.05, 0.04, [0.95, 1, 1, 1, 0.95, 0.4, 0.3, 0.3]),
            (0.17, 0.07, 0.05, [0.9, 1, 1, 1, 1, 0.85]),
        ]
    )
    scale, up = kit.between(0.9, 1.25), np.linspace(0, 1, 40)
    stepped = np.pad(np.interp(up, np.linspace(0, 1, len(radii)), radii), 2, "edge")
    radius = widest * np.convolve(stepped, np.full(5, 0.2), "valid")
    outer = scale * np.stack([radius, height * up], 1)
    inner = (outer[up > hollow_from] - (0.003, 0))[::-1]
    base = [(1e-4, 0), (outer[0, 0] - 1e-3, 0)]
    floor = [(0.8 * inner[-1, 0], inner[-1, 1] - 0.002), (1e-4, inner[-1, 1] - 0.002)]
    at.lathe(WHITE, np.concatenate([base, outer, inner, floor]), sides=48)


def _glassware(scene: SceneGeometry, kit: Kit) -> None:
    top = scene.solids.at(0, TABLE_HEIGHT, 0)
    top.box(
        kit.pick([kit.wood(), kit.stone(0.2), kit.fabric()]), (-0.8, 0.8), (-0.04, 0), (-0.45, 0.6)
    )
    scene.solids.box(BLACK, (-0.5, 0.5), (0, TABLE_HEIGHT - 0.04), (-0.2, 0.3))
    vessels = Builder()
    for x, z in itertools.product((-0.36, -0.12, 0.12, 0.36), (-0.14, 0.14)):
        if kit.chance(0.8):
            dx, dz = kit.rng.uniform(-0.025, 0.025, 2)
            _vessel(vessels.at(x + dx, TABLE_HEIGHT + 5e-4, z + dz), kit)
    scene.sheets += vessels.meshes[WHITE]
    for x in (-0.55, -0.2, 0.2, 0.55):
        props.place(kit.pick(props.GOODS[5:]), top.at(x, 0, kit.between(0.38, 0.48)), kit)


def _facade(scene: SceneGeometry, kit: Kit, height: float) -> None:
    """The wall around the opening, with piers that stand out from it and a sign above."""
    at, finish, half, (low, high) = scene.solids, kit.cladding(), scene.half, scene.heights
    z = -kit.between(0.05, 0.3), 0.1
    at.box(kit.pick([finish, BLACK]), (-half, half), (-5, low), z)
    at.box(finish, (-half, half), (high, height), z)
    pier, width, proud = kit.cladding(), kit.between(0.3, 0.8), kit.pick([0.03, 0.2, 0.5, 0.9])
    for side in (-1, 1):
        inner, outer = side * half, side * 22
        at.box(finish, (min(inner, outer), max(inner, outer)), (-5, height), z)
        beside = at.at(side * (half + 0.1 + width / 2), 0, z[0])
        beside.box(pier, (-width / 2, width / 2), (0, height), (-proud, 0))
        props.poster(at.at(side * (half + width + 1), 0, z[0]), kit)
    if scene.setting in ("mall", "street"):
        fascia = z[0] - kit.between(0.03, 0.4)
        at.box(kit.paint(), (-half, half), (high + 0.1, high + 0.7), (fascia, z[0]))
        props.panel(at, kit.sign(4), (-1, 1), (high + 0.15, high + 0.65), fascia - 0.002)


def _surroundings(scene: SceneGeometry, kit: Kit, clear_to: float) -> None:
    """The places on both sides. Behind the glass, the floor is empty as far as `clear_to`."""
    front, back, height = scene.solids.at(0, 0, 0, np.pi), scene.solids, scene.heights[1]
    height = max(height + kit.between(0.15, 0.9), 2.8)
    half, level = scene.half + kit.between(0.6, 2.5), kit.between(0.6, 1.6)
    front_use, back_use = {
        "mall": ("hall", kit.pick(["clothes", "clothes", "shop", "cafe"])),
        "street": ("street", kit.pick(["clothes", "shop", "cafe"])),
        "office": ("office", kit.pick(["office", "lounge", "cafe"])),
        "window": (kit.pick(["lounge", "office"]), "street"),
        "railing": ("hall", kit.pick(["cafe", "shop"])),
        "table": ("lounge", kit.pick(["cafe", "lounge"])),
    }[scene.setting]
    if "street" in (front_use, back_use):
        scene.night = kit.chance(0.3)
        panorama = assets.sky(kit.assets, "night" if scene.night else kit.pick(DAY_SKIES))
        daylight = kit.between(0.2, 0.35) if scene.night else kit.between(1.5, 3.5)
        scene.sky = daylight * np.roll(panorama, kit.rng.integers(panorama.shape[1]), axis=1)
    if front_use == "street":
        places.street(front, kit, kit.between(11, 15))
    else:
        brightness = 1.5 if scene.kind == "reflecting" else 0.8
        places.room(front, kit, front_use, half + 2, kit.between(4.5, 7), height, brightness)
    places.scatter(front, kit, front_use, (-half - 1, half + 1), (3.4, 4), 4, gap=1.8)
    if scene.setting not in ("table", "railing") and scene.kind != "curved" and kit.chance(0.4):
        props.plant(front.at(kit.between(-half, half), 0, kit.between(0.75, 1.3)), kit)

    drop = {"railing": kit.between(0.6, 3), "window": kit.pick([0, 0, 3])}.get(scene.setting, 0)
    back = back.at(0, -drop, 0)
    if back_use == "street":
        places.street(back, kit, kit.between(10, 16))
        places.scatter(back, kit, "street", (-9, 9), (clear_to + 1.5, clear_to + 3), 8, gap=2)
    else:
        depth = clear_to + kit.between(2.5, 6.5)
        half += 2 * (scene.setting in ("railing", "table"))
        places.room(back, kit, back_use, half, depth, height + drop, level)
        area = (1 - half, half - 1), (clear_to + 0.85, depth - 1.1)
        places.scatter(back, kit, back_use, *area, int(half * depth / 1.6))
    if scene.setting == "railing":
        x, (low, high) = (-scene.half, scene.half), scene.heights
        scene.solids.box(kit.cladding(), (-half, half), (-drop, low), (-0.1, 0.1))
        scene.solids.box(kit.trim(), x, (high, high + 0.05), (-0.04, 0.04))
    elif scene.setting != "table":
        _facade(scene, kit, 9 if front_use == "street" else height + 0.2)


def _opening(kind: str, kit: Kit) -> SceneGeometry:
    if kind == "glassware":
        return SceneGeometry(kind, "table", 0.3, (TABLE_HEIGHT + 0.03, TABLE_HEIGHT + 0.2))
    settings = ["mall", "mall", "mall", "street", "street", "office"]
    if kind not in ("curved", *TRAPS):
        settings.append("window")
    if kind in ("framed", "frameless", "marked"):
        settings.append("railing")
    setting = kit.pick(settings)
    if setting == "railing":
        return SceneGeometry(kind, setting, kit.between(3, 4), (0.1, kit.between(1.05, 1.25)))
    sill = kit.between(0.4, 0.9) if setting == "window" else kit.pick([0.03, 0.1, 0.2, 0.5])
    half, head = kit.between(1.1, 2.6), kit.between(2.2, 3)
    if kind in ("curved", "mirror", "picture"):
        half = kit.between(0.9, 1.5)
    if kind == "open-door":
        half, sill, head = kit.between(0.5, 0.9), 0.0, 2.15
    return SceneGeometry(kind, setting, half, (sill, head))


def _trap(scene: SceneGeometry, kit: Kit) -> None:
    x, at = (-scene.half, scene.half), scene.solids
    if scene.kind == "empty-frame":
        _framed(scene, kit)
        return
    frame(at, kit.trim(), scene.half, scene.heights, kit.between(0.06, 0.14), 2 * scene.half)
    _sheet(scene, 0)
    if scene.kind == "open-door":
        leaf = at.at(scene.half, 0, 0.1, kit.between(1.7, 2.3))
        leaf.box(kit.wood(), (-0.9, 0), (0.01, 2.1), (0, 0.04))
    else:
        props.panel(
            at, BLACK if scene.kind == "mirror" else kit.photograph(), x, scene.heights, 4e-4
        )
    if scene.kind == "mirror":
        scene.glass = Glass(reflection=0.92, absorption=1.0)


def build_scene(kind: str, kit: Kit) -> SceneGeometry:
    """`kind` is one of `KINDS` or `TRAPS`."""
    scene = _opening(kind, kit)
    further = {"two-panes": 1, "three-panes": 2}.get(kind, 0)
    panes = np.cumsum(kit.rng.uniform(0.7, 1.4, further))
    _surroundings(scene, kit, panes[-1] if further else 1.0 * (kind in ("glassware", "open-door")))
    if kind in TRAPS:
        _trap(scene, kit)
        return scene
    scene.glass = glass.clear(kit, (0.25, 0.45)) if kind == "reflecting" else glass.clear(kit)
    if kind == "frosted":
        scene.glass = glass.obscured(kit)
    elif kind == "marked":
        marks = glass.stickers(kit) if kit.chance(0.65) else glass.dirt(kit, 0.15)
        scene.glass = replace(scene.glass, marks=marks)
    if kind == "glassware":
        scene.glass = replace(scene.glass, reflection=0.08, marks=None, solid=True)
        _glassware(scene, kit)
    elif kind == "curved":
        _curved(scene, kit)
    elif kind == "close-up":
        _sheet(scene, 0)
    elif kind == "frameless" or (kind != "framed" and kit.chance(0.35)):
        _frameless(scene, kit)
    else:
        _framed(scene, kit)
    for z in panes:
        _framed(scene, kit, z)
        scene.solids.box(
            WHITE, (-scene.half, scene.half), (0, scene.heights[0]), (z - 0.05, z + 0.05)
        )
        props.plinth(scene.solids.at(kit.between(-1, 1), 0, z - 0.35), kit)
    return scene
