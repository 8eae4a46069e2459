"""`mdnb data render`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from mdnb.cli import flags

_SCENES = {"rooms": 48, "cues": 4, "walk": 1}


def add_to(actions: Any) -> None:
    summary = "Render GlassRooms scenes with Mitsuba."
    add = flags.command(actions, "render", run, summary).add_argument
    out, seed, width = (
        Path("glassrooms-render"),
        flags.between(int, 0),
        flags.between(int, 64, 4096),
    )
    add("--out", metavar="DIR", type=flags.path, default=out, help=f"default: {out}")
    add("--part", choices=list(_SCENES), default="rooms", help="default: rooms")
    add("--scenes", metavar="N", type=flags.COUNT, help="default: 48 rooms, 4 cue sweeps or 1 walk")
    add("--seed", type=seed, default=0, help="0, the default, gives the bundled scenes")
    add("--width", type=width, default=640, help="pictures are 4:3 (default: 640)")
    add("--samples", type=int, choices=(4, 16, 64, 256), default=16, help="a pixel (default: 16)")
    add("--no-twins", action="store_true", help="leave out the glass-free twins")


def run(given: Namespace) -> None:
    from mdnb.render.sets import Settings, render

    twins = given.part == "rooms" and not given.no_twins
    settings = Settings(given.seed, (given.width, given.width * 3 // 4), given.samples, twins)
    render(given.out, given.part, given.scenes or _SCENES[given.part], settings)
    print(given.out)
