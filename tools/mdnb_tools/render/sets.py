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

from mdnb.core.errors import MdnbError
from mdnb.io.files import write_atomically
from mdnb.io.images import encode
from mdnb_tools.render.output import (
    Files,
    Pairs,
    claim,
    layer_files,
    write_annotations,
    write_files,
)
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
class Recipe:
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
    part: str, index: int, recipe: Recipe, cues: Cues | None = None
) -> tuple[str, int, list[int], Pairs]:
    """The first draw whose geometry supplies balanced pairs. No model has a say in this."""
    kind, side = KINDS[index % len(KINDS)], (-1) ** (index + index // len(KINDS))
    for attempt in range(50):
        seed = [recipe.seed, _STREAMS[part], index, attempt]
        glass, background = Tracer(build_room(kind, side, seed, cues), recipe.size).layers()
        if pairs := draw_pairs(glass, background, side, np.random.default_rng(seed)):
            return kind, side, seed, pairs
    raise MdnbError(f"No {kind} scene has enough pairs at {recipe.size}. Use a larger size.")


def _shots(part: str, index: int, recipe: Recipe) -> Iterator[Shot]:
    # The sweep's pairs are drawn with the widest bars, so that they lie on glass in every variant.
    widest = Cues(frame=max(CUE_LEVELS["frame"])) if part == "cues" else None
    kind, side, seed, pairs = _usable_room(part, index, recipe, widest)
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


def _files(shot: Shot, recipe: Recipe) -> Files:
    tracer = Tracer(shot.room, recipe.size)
    files = layer_files(shot.name, *tracer.layers()) if shot.pairs else {}
    pictures = {f"twins/{shot.name}-twin.jpg": False} if recipe.twins else {}
    for path, glazed in (pictures | {f"images/{shot.name}.jpg": True}).items():
        pixels = tracer.picture(glazed, recipe.samples)
        files[path] = encode(pixels, "JPEG", quality=95, subsampling=0)
    return files


def render(out: Path, part: str, scenes: int, recipe: Recipe) -> None:
    """Write `scenes` scenes in MD-3K's layout. An interrupted run carries on where it stopped."""
    record = json.loads(json.dumps({"format": 1, "part": part, **asdict(recipe)}))
    manifest = out / "render.json"
    claim(out, record)
    versions = {name: version(name) for name in ("mitsuba", "mitsuba-oidn", "numpy")}
    described: dict[str, Any] = {"recipe": record, "versions": versions, "cues": {}}
    write_atomically(manifest, json.dumps(described).encode())
    pairs = {}
    for index in tqdm(range(scenes), desc=f"Rendering {part}", unit="scene"):
        for shot in _shots(part, index, recipe):
            if not (out / f"images/{shot.name}.jpg").exists():
                write_files(out, _files(shot, recipe))
            described["cues"][shot.name] = {
                k: round(v, 3) for k, v in asdict(shot.room.cues).items()
            }
            pairs[shot.name] = shot.pairs
    write_atomically(manifest, (json.dumps(described, indent=1) + "\n").encode())
    write_annotations(out, pairs)
