"""One scene, from its seed to its files. No depth model has a say in any choice here."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError
from mdnb_tools.render.geometry import Builder
from mdnb_tools.render.glassrooms2 import glass, tracer
from mdnb_tools.render.glassrooms2.camera import Camera, Film
from mdnb_tools.render.glassrooms2.glass import Glass
from mdnb_tools.render.glassrooms2.kit import BLACK, Kit
from mdnb_tools.render.glassrooms2.labels import Depths, draw_tuples, true_depths
from mdnb_tools.render.glassrooms2.optics import Exposure
from mdnb_tools.render.glassrooms2.scenes import TRAPS, SceneGeometry, build_scene, frame
from mdnb_tools.render.glassrooms2.tracer import Surfaces, World
from mdnb_tools.render.output import Files, Pairs, layer_files, png
from mdnb_tools.render.pairs import draw_pairs

# The share of a picture that is glass, measured on 213 tuning photographs of GDD.
GDD_QUANTILES = {0.05: 0.28, 0.1: 0.35, 0.25: 0.47, 0.5: 0.62, 0.75: 0.72, 0.9: 0.79, 0.95: 0.84}
_OWN_AREAS = {"close-up": (0.88, 1.0), "glassware": (0.2, 0.6)}
_AREA_TOLERANCE = 0.05
_SCENE_DRAWS, _CAMERA_DRAWS, _PREVIEW = 30, 200, 160
_PATHS = 2  # traced for each of a pixel's rays


@dataclass(frozen=True)
class Job:
    """What to shoot. `side` is +1 or -1, the side on which the glass is nearer."""

    name: str
    kind: str
    side: int
    seed: tuple[int, ...]
    width: int
    sweep: bool
    assets: Path


@dataclass(frozen=True)
class Framing:
    scene: SceneGeometry
    world: World
    sheets: Surfaces
    camera: Camera
    truth: Depths
    pairs: Pairs
    barred: World | None  # for a sweep: the same world with bars across the glass


def _cameras(scene: SceneGeometry, side: int, size: tuple[int, int], kit: Kit) -> Iterator[Camera]:
    """Always oblique: head-on, all of a pane is equally far and layer 1 has no order."""
    low, high = scene.heights
    for _ in range(_CAMERA_DRAWS):
        yaw = side * np.radians(kit.between(15, 58))
        if scene.kind == "glassware":
            reach, height = kit.between(0.35, 0.65), low + kit.between(0.08, 0.35)
            target = np.array([kit.between(-0.2, 0.2), kit.between(low, high), 0])
        else:
            reach, height = kit.between(1.0, 3.4), kit.between(1.15, 1.7)
            across = kit.between(-1.05, 1.05) * scene.half
            target = np.array([across, kit.between(low - 0.15, high + 0.15), 0])
        position = target[0] - reach * np.sin(yaw), height, -reach * np.cos(yaw)
        roll, fov = round(kit.rng.normal(0, 3), 1), round(kit.between(48, 68), 1)
        rounded = (tuple(np.round(point, 3).tolist()) for point in (position, target))
        yield Camera(next(rounded), next(rounded), roll, fov, size)


def _is_wanted(
    scene: SceneGeometry, camera: Camera, truth: Depths, area: tuple[float, float]
) -> bool:
    solid = scene.glass.solid
    too_near = (truth.first > 0) & (truth.first < (0.15 if solid else 0.45))
    if not area[0] <= truth.mask.mean() <= area[1] or too_near.any():
        return False
    if (truth.opaque == 0).mean() > 0.15:
        return False
    if scene.kind == "close-up":  # no edge of the opening is in view, though a plant may be
        rays = camera.rays()
        x, y, _ = rays.at(-rays.origins[:, 2] / rays.directions[:, 2]).T
        inside = (np.abs(x) < scene.half - 0.3) & (y > scene.heights[0]) & (y < scene.heights[1])
        return bool((inside & (rays.directions[:, 2] > 0)).all())
    panes = {"two-panes": 2, "three-panes": 3}.get(scene.kind, 1)
    return len(truth.glass) >= panes and (truth.glass[panes - 1] > 0).mean() > area[0] / 3


def _with_bars(scene: SceneGeometry) -> World:
    bars = Builder()
    frame(bars, BLACK, scene.half, scene.heights, bar=0.08, bay=0.8)
    meshes = scene.solids.meshes
    return World(meshes | {BLACK: meshes[BLACK] + bars.meshes[BLACK]}, scene.sky)


def find_framing(job: Job) -> Framing:
    """The first scene and camera that show the drawn area of glass, and give balanced pairs."""
    tracer.start()
    rng = np.random.default_rng(job.seed)
    drawn = np.interp(rng.uniform(0.05, 0.95), list(GDD_QUANTILES), list(GDD_QUANTILES.values()))
    area = _OWN_AREAS.get(job.kind, (drawn - _AREA_TOLERANCE, drawn + _AREA_TOLERANCE))
    shape = np.array([3, 4] if rng.random() < 0.35 else [4, 3]) / 4
    small, full = ((int(n * shape[0]), int(n * shape[1])) for n in (_PREVIEW, job.width))
    for attempt in range(_SCENE_DRAWS):
        kit = Kit(np.random.default_rng([*job.seed, attempt + 1]), job.assets)
        scene = build_scene(job.kind, kit)
        world, sheets = World(scene.solids.meshes, scene.sky), Surfaces.of(scene.sheets)
        barred = _with_bars(scene) if job.sweep else None
        for camera in _cameras(scene, job.side, small, kit):
            preview = true_depths(camera, world, sheets, scene.glass.solid)
            if not _is_wanted(scene, camera, preview, area):
                continue
            if job.kind not in TRAPS and not draw_pairs(
                preview.first, preview.opaque, job.side, rng
            ):
                continue
            camera = replace(camera, size=full)
            truth = true_depths(camera, world, sheets, scene.glass.solid)
            if job.kind in TRAPS:
                return Framing(scene, world, sheets, camera, truth, [], None)
            # A sweep's pairs are drawn with the bars in place, so they lie on glass in every shot.
            usable = true_depths(camera, barred, sheets, False) if barred else truth
            if pairs := draw_pairs(usable.first, usable.opaque, job.side, rng):
                return Framing(scene, world, sheets, camera, truth, pairs, barred)
    raise MdnbError(f"No view of {job.name} has enough pairs. Use a larger --width.")


def _truth_files(name: str, truth: Depths, kit: Kit) -> Files:
    files = layer_files(name, truth.first, truth.opaque)
    for number, layer in enumerate(truth.glass[1:], 2):
        files[f"inner/{name}-{number}.png"] = png(layer)
    if len(truth.glass) > 1 and (truth.glass[1] > 0).mean() > 0.02:
        files[f"tuples/{name}.json"] = json.dumps(draw_tuples(truth, kit.rng)).encode()
    return files


def _cue_lights(framing: Framing, exposure: Exposure, kit: Kit) -> dict[str, Array]:
    """Invisible glass with one cue added. With none, the picture is the twin."""
    assert framing.barred
    return {
        "reflection": exposure.with_glass(Glass(reflection=0.3)),
        "tint": exposure.with_glass(Glass(absorption=0.6 * glass.GREEN)),
        "marks": exposure.with_glass(Glass(marks=glass.stickers(kit))),
        "frame": Exposure(framing.barred, framing.sheets, framing.camera, _PATHS).without_glass,
    }


def shoot(job: Job) -> Files:
    """The scene's files by their paths. The last is its record, which marks it as finished."""
    framing, name = find_framing(job), job.name
    scene, kit = framing.scene, Kit(np.random.default_rng([*job.seed, 0, 1]), job.assets)
    exposure = Exposure(framing.world, framing.sheets, framing.camera, _PATHS)
    light = exposure.with_glass(scene.glass)
    film = Film.metered(
        light if job.kind in TRAPS else (light + exposure.without_glass) / 2, kit.rng
    )
    if job.kind in TRAPS:
        files = {
            f"traps/images/{name}.jpg": film.develop(light),
            f"traps/depth/{name}.png": png(framing.truth.opaque),
            f"traps/lures/{name}.png": png(framing.truth.mask),
        }
    else:
        files = _truth_files(name, framing.truth, kit)
        files[f"images/{name}.jpg"] = film.develop(light)
        files[f"twins/{name}-twin.jpg"] = film.develop(exposure.without_glass)
    if job.sweep:
        for cue, cued in _cue_lights(framing, exposure, kit).items():
            files[f"cues/{name}-{cue}.jpg"] = film.develop(cued)
    record = {
        "kind": job.kind,
        "setting": scene.setting,
        "light": "indoors" if scene.sky is None else "night" if scene.night else "day",
        "reflection": round(scene.glass.reflection, 3),
        "camera": asdict(framing.camera),
        "film": asdict(film),
        "pairs": framing.pairs,
    }
    return files | {f"scenes/{name}.json": f"{json.dumps(record)}\n".encode()}
