"""`mdnb data`."""

from pathlib import Path
from typing import Any

from click import Choice, IntRange, argument, group, option

from mdnb.core.errors import note, some, warn
from mdnb_tools.cli import flags
from mdnb_tools.render import command as renderer

_PARTS = renderer.GLASSROOMS | renderer.GLASSROOMS2
_USUAL_SCENES = ", ".join(f"{count} for {part}" for part, count in _PARTS.items())


@group()
def data() -> None:
    """Fetch, check, export or render a dataset, or write a submission."""


@data.command()
@argument("dataset")
def fetch(dataset: str) -> None:
    """Download and unpack a dataset."""
    from mdnb.datasets import load_dataset
    from mdnb_tools.data.check import describe

    print(describe(load_dataset(dataset)))


@data.command()
@argument("spec", metavar="DATASET")
@option("--draw", metavar="DIR", type=flags.path, help="draw the pairs on their images, into DIR")
def check(spec: str, draw: Path | None) -> int:
    """Report every problem of a dataset."""
    from mdnb.datasets import read_dataset
    from mdnb_tools.data.check import describe, find_problems, off_glass
    from mdnb_tools.data.drawpairs import draw_pairs

    dataset = read_dataset(spec)
    problems = find_problems(dataset)
    if points := off_glass(dataset):
        warn(f"{len(points):,} points are off the glass of their masks: {some(points, 20)}.")
    for text in (*dataset.notes, *dataset.gaps()):
        note(text)
    print("\n".join([*problems, f"{describe(dataset)}; problems: {len(problems)}"]))
    if draw:
        note(f"Drew the pairs of {draw_pairs(dataset, draw):,} images in {draw}.")
    return int(bool(problems))


@data.command()
@argument("dataset")
@option("--book", is_flag=True, help="export all that `mdnb build` asks for")
@flags.together(flags.out, flags.prompts, flags.limit, flags.resize)
def export(
    dataset: str, book: bool, out: Path, prompts: list[str], limit: int | None, resize: str
) -> None:
    """Write prompted images, for a model that runs elsewhere."""
    from mdnb.datasets import load_dataset
    from mdnb_tools.data.export import export_images

    parts: list[Any] = []
    if book:
        from mdnb_tools.site.pages import Request
        from mdnb_tools.site.planning import needed_images

        parts += needed_images(Request([], [dataset], [], {"limit": limit}, {}))
    if prompts or not book:
        parts.append((load_dataset(dataset, limit), prompts or ["rgb", "lvp"]))
    note(f"Wrote {export_images(parts, out, resize):,} images.")
    print(out)


@data.command()
@option("--out", metavar="DIR", type=flags.path, default="glassrooms-render", help="where to write")
@option(
    "--part",
    type=Choice(list(_PARTS)),
    default="rooms",
    help="rooms, cues or walk of GlassRooms; test or train of GlassRooms 2",
)
@option("--scenes", metavar="N", type=flags.COUNT, help=f"how many; by default {_USUAL_SCENES}")
@option("--seed", type=IntRange(0), default=0, help="0 gives the bundled scenes")
@option("--width", type=IntRange(64, 4096), default=640, help="of a 4:3 picture's longer side")
@option(
    "--samples",
    type=Choice([4, 16, 64, 256]),
    help=f"GlassRooms: paths a pixel; by default {renderer.USUAL_SAMPLES}",
)
@option("--no-twins", is_flag=True, help="GlassRooms: leave out the glass-free twins")
@option(
    "--assets",
    metavar="DIR",
    type=flags.path,
    help=f"GlassRooms 2: holds sweethome3d and blender; by default {renderer.USUAL_ASSETS}",
)
@option("--scheduler", metavar="ADDRESS", help="GlassRooms 2: render on this Dask scheduler")
def render(**given: Any) -> None:
    """Render GlassRooms or GlassRooms 2 with Mitsuba."""
    renderer.render(**given)


@data.command()
@option("--dataset", metavar="D", default="layereddepth-test", help="add :PATH for a local copy")
@option("--method", metavar="M", default="native", help="a method or a prompt")
@flags.together(flags.model, flags.masks, flags.out, flags.many_passes)
def submit(dataset: str, method: str, masks: str | None, out: Path, **running: Any) -> None:
    """Write the files that LayeredDepth's server scores."""
    from mdnb.datasets import load_dataset
    from mdnb_tools.data.submit import submit

    model, options = flags.one_model(running.pop("model"), **running)
    note(f"Wrote {submit(load_dataset(dataset), model, method, masks, options, out):,} files.")
    print(out)
