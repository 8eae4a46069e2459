"""`mdnb data render`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from mdnb.cli import flags
from mdnb.core.errors import MdnbError

_GLASSROOMS = {"rooms": 48, "cues": 4, "walk": 1}
_GLASSROOMS2 = {"test": 120, "train": 600}
_USUAL_SAMPLES = 16
_USUAL_ASSETS = Path("/usr/share")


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
        choices=[*_GLASSROOMS, *_GLASSROOMS2],
        default="rooms",
        help="rooms (the default), cues or walk of GlassRooms; test or train of GlassRooms 2",
    )
    usual = ", ".join(f"{n} for {part}" for part, n in (_GLASSROOMS | _GLASSROOMS2).items())
    add("--scenes", metavar="N", type=flags.COUNT, help=f"how many (default: {usual})")
    add("--seed", type=seed, default=0, help="0, the default, gives the bundled scenes")
    add("--width", type=width, default=640, help="of a 4:3 picture's longer side (default: 640)")
    add(
        "--samples",
        type=int,
        choices=(4, 16, 64, 256),
        help=f"GlassRooms: paths a pixel (default: {_USUAL_SAMPLES})",
    )
    add("--no-twins", action="store_true", help="GlassRooms: leave out the glass-free twins")
    add(
        "--assets",
        metavar="DIR",
        type=flags.path,
        help=f"GlassRooms 2: holds sweethome3d and blender (default: {_USUAL_ASSETS})",
    )
    add("--scheduler", metavar="ADDRESS", help="GlassRooms 2: render on this Dask scheduler")


def _glassrooms(given: Namespace) -> None:
    if given.assets or given.scheduler:
        raise MdnbError("--assets and --scheduler are for GlassRooms 2: --part test or train.")
    from mdnb_tools.render.sets import Settings, render

    twins = given.part == "rooms" and not given.no_twins
    size = given.width, given.width * 3 // 4
    settings = Settings(given.seed, size, given.samples or _USUAL_SAMPLES, twins)
    render(given.out, given.part, given.scenes or _GLASSROOMS[given.part], settings)


def _glassrooms2(given: Namespace) -> None:
    if given.samples or given.no_twins:
        raise MdnbError("--samples and --no-twins are for GlassRooms: --part rooms, cues or walk.")
    from mdnb_tools.render.glassrooms2.sets import render

    scenes, assets = given.scenes or _GLASSROOMS2[given.part], given.assets or _USUAL_ASSETS
    render(
        given.out, given.part, scenes, given.seed, given.width, assets.absolute(), given.scheduler
    )


def run(given: Namespace) -> None:
    (_glassrooms if given.part in _GLASSROOMS else _glassrooms2)(given)
    print(given.out)
