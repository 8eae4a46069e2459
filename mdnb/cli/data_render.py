"""`mdnb data render`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from mdnb.cli import flags
from mdnb.cli.shared import picked
from mdnb_tools.render.command import GLASSROOMS, GLASSROOMS2, USUAL_ASSETS, USUAL_SAMPLES, render


def add_to(actions: Any) -> None:
    summary = "Render GlassRooms or GlassRooms 2 with Mitsuba."
    add = flags.command(actions, "render", run, summary).add_argument
    out, seed, width = (
        Path("glassrooms-render"),
        flags.between(int, 0),
        flags.between(int, 64, 4096),
    )
    add(
        "--out",
        metavar="DIR",
        type=flags.path,
        default=out,
        help=f"where to write (default: {out})",
    )
    add(
        "--part",
        choices=[*GLASSROOMS, *GLASSROOMS2],
        default="rooms",
        help="rooms (the default), cues or walk of GlassRooms; test or train of GlassRooms 2",
    )
    usual = ", ".join(f"{n} for {part}" for part, n in (GLASSROOMS | GLASSROOMS2).items())
    add("--scenes", metavar="N", type=flags.COUNT, help=f"how many (default: {usual})")
    add("--seed", type=seed, default=0, help="0, the default, gives the bundled scenes")
    add("--width", type=width, default=640, help="of a 4:3 picture's longer side (default: 640)")
    add(
        "--samples",
        type=int,
        choices=(4, 16, 64, 256),
        help=f"GlassRooms: paths a pixel (default: {USUAL_SAMPLES})",
    )
    add("--no-twins", action="store_true", help="GlassRooms: leave out the glass-free twins")
    add(
        "--assets",
        metavar="DIR",
        type=flags.path,
        help=f"GlassRooms 2: holds sweethome3d and blender (default: {USUAL_ASSETS})",
    )
    add("--scheduler", metavar="ADDRESS", help="GlassRooms 2: render on this Dask scheduler")


def run(given: Namespace) -> None:
    shared = ("out", "part", "scenes", "seed", "width")
    render(**picked(given, *shared, "samples", "no_twins", "assets", "scheduler"))
