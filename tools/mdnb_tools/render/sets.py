"""The rendered datasets: the benchmark, the cue sweep and the walk."""

import itertools
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError
from mdnb.io.files import write_atomically
from mdnb.io.images import encode
from mdnb_tools.render.output import Pairs, claim, write_annotations
from mdnb_tools.render.pairs import draw_pairs
from mdnb_tools.render.rooms import KINDS, Cues, Room, build_room
from mdnb_tools.render.tracing import Tracer

CUE_LEVELS = {
    "reflection": (0.08, 0.3),
    "tint": (0.25, 0.6),
    "frame": (0.04, 0.12),
    "marks": (0.4, 1.0),
}
_STREAMS = {"rooms": 0, "cues": 1, "walk": 2}


@dataclass(frozen=True)
class Settings:
    seed: int
    size: tuple[int, int]
    samples: int
    twins: bool


@dataclass(frozen=True)
class Shot:
    name: str
    room: Room
    pairs: Pairs


def _usable_room(
    part: str, index: int, settings: Settings, cues: Cues | None = None
) -> tuple[str, int, list[int], Pairs]:
    """The first draw whose geometry supplies balanced pairs. No model has a say in this."""
    kind, side = KINDS[index % len(KINDS)], (-1) ** (index + index // len(KINDS))
    for attempt in range(50):
        seed = [settings.seed, _STREAMS[part], index, attempt]
        glass, background = Tracer(build_room(kind, side, seed, cues), settings.size).layers()
        if pairs := draw_pairs(glass, background, side, np.random.default_rng(seed)):
            return kind, side, seed, pairs
    raise MdnbError(f"No {kind} scene has enough pairs at {settings.size}. Use a larger size.")


def _shots(part: str, index: int, settings: Settings) -> Iterator[Shot]:
    # The sweep's pairs are drawn with the widest bars, so that they lie on glass in every variant.
    widest = Cues(frame=max(CUE_LEVELS["frame"])) if part == "cues" else None
    kind, side, seed, pairs = _usable_room(part, index, settings, widest)
    if part == "rooms":
        yield Shot(f"{kind}-{index // len(KINDS) + 1}", build_room(kind, side, seed), pairs)
    elif part == "cues":
        variants = {"none-0": Cues()}
        for (cue, levels), step in itertools.product(CUE_LEVELS.items(), (0, 1)):
            variants[f"{cue}-{step + 1}"] = Cues(**{cue: levels[step]})
        for label, cues in variants.items():
            yield Shot(f"cue-{kind}{index + 1}-{label}", build_room(kind, side, seed, cues), pairs)
    else:
        room = build_room(kind, side, seed)
        for frame in range(10):
            shift = np.array([side * 0.11 * frame, 0, 0])
            camera = replace(
                room.camera,
                position=room.camera.position + shift,
                target=room.camera.target + shift,
            )
            yield Shot(f"walk{index + 1}-{frame:02d}", replace(room, camera=camera), [])


def _save(path: Path, pixels: Array) -> None:
    if path.suffix == ".jpg":
        write_atomically(path, encode(pixels, "JPEG", quality=95, subsampling=0))
    else:
        write_atomically(path, encode(pixels, "PNG", optimize=True))


def _write(shot: Shot, out: Path, settings: Settings) -> None:
    picture = out / "images" / f"{shot.name}.jpg"
    if picture.exists():
        return
    tracer = Tracer(shot.room, settings.size)
    if shot.pairs:
        layers = [np.rint(1000 * layer).astype(np.uint16) for layer in tracer.layers()]
        _save(out / "masks" / f"{shot.name}.png", 255 * (layers[0] != layers[1]).astype(np.uint8))
        for number, layer in enumerate(layers, 1):
            _save(out / f"layer{number}" / f"{shot.name}.png", layer)
    if settings.twins:
        _save(out / "twins" / f"{shot.name}-twin.jpg", tracer.picture(False, settings.samples))
    _save(picture, tracer.picture(True, settings.samples))  # last, so it marks a finished shot


def render(out: Path, part: str, scenes: int, settings: Settings) -> None:
    """Write `scenes` scenes in MD-3K's layout. An interrupted run carries on where it stopped."""
    recipe = json.loads(json.dumps({"format": 1, "part": part, **asdict(settings)}))
    manifest = out / "render.json"
    claim(out, recipe)
    versions = {name: version(name) for name in ("mitsuba", "mitsuba-oidn", "numpy")}
    described: dict[str, Any] = {"recipe": recipe, "versions": versions, "cues": {}}
    write_atomically(manifest, json.dumps(described).encode())
    pairs = {}
    for index in tqdm(range(scenes), desc=f"Rendering {part}", unit="scene"):
        for shot in _shots(part, index, settings):
            _write(shot, out, settings)
            described["cues"][shot.name] = {
                k: round(v, 3) for k, v in asdict(shot.room.cues).items()
            }
            pairs[shot.name] = shot.pairs
    write_atomically(manifest, (json.dumps(described, indent=1) + "\n").encode())
    write_annotations(out, pairs)
