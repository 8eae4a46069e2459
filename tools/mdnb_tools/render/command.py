"""What `mdnb data render` does. Importing this loads no renderer, so `--help` can read it."""

from pathlib import Path

from mdnb.core.errors import MdnbError

GLASSROOMS = {"rooms": 48, "cues": 4, "walk": 1}  # each part, and its usual number of scenes
GLASSROOMS2 = {"test": 120, "train": 600}
USUAL_SAMPLES = 16
USUAL_ASSETS = Path("/usr/share")


def render(
    out: Path,
    part: str,
    scenes: int | None,
    seed: int,
    width: int,
    samples: int | None,
    no_twins: bool,
    assets: Path | None,
    scheduler: str | None,
) -> None:
    """None stands for a flag that was not given."""
    if part in GLASSROOMS:
        if assets or scheduler:
            raise MdnbError("--assets and --scheduler are for GlassRooms 2: --part test or train.")
        from mdnb_tools.render import sets

        twins = part == "rooms" and not no_twins
        recipe = sets.Recipe(seed, (width, width * 3 // 4), samples or USUAL_SAMPLES, twins)
        sets.render(out, part, scenes or GLASSROOMS[part], recipe)
    else:
        if samples or no_twins:
            raise MdnbError(
                "--samples and --no-twins are for GlassRooms: --part rooms, cues or walk."
            )
        from mdnb_tools.render.glassrooms2 import sets as sets2

        assets = (assets or USUAL_ASSETS).absolute()
        sets2.render(out, part, scenes or GLASSROOMS2[part], seed, width, assets, scheduler)
    print(out)
