"""The commands that work on a user's own pictures."""

from pathlib import Path
from typing import Any

from click import Choice, FloatRange, IntRange, UsageError, argument, command, option

from mdnb.core.errors import MdnbError, note
from mdnb_tools.cli import flags


@command()
@argument("source", metavar="IMAGE|FOLDER|VIDEO", type=flags.path)
@option(
    "--method",
    type=Choice(["auto", "paint", "native", "lvp", "label-free"]),
    help="what gives the layers; by default auto, or paint with --masks",
)
@option("--masks", metavar="DIR", type=flags.path, help="glass masks, named as the pictures are")
@option("--stride", metavar="N", type=flags.COUNT, default=1, help="use every Nth frame or picture")
@option("--limit", metavar="N", type=flags.COUNT, help="stop after N frames or pictures")
@option("--ply", is_flag=True, help="also write both layers as a point cloud")
@option(
    "--fov",
    metavar="DEGREES",
    type=FloatRange(1, 179),
    help="the horizontal field of view for --ply; by default that in the photo's EXIF, or else 60",
)
@option("--latents", is_flag=True, help="also picture a transformers model's features")
@flags.together(flags.model, flags.out, flags.one_pass)
def probe(
    source: Path,
    method: str | None,
    masks: Path | None,
    stride: int,
    limit: int | None,
    ply: bool,
    fov: float | None,
    latents: bool,
    out: Path,
    **running: Any,
) -> None:
    """Write both depths of your own pictures."""
    from mdnb_tools.probe import clips, methods, pictures, video

    model, options = flags.one_model(running.pop("model"), **running)
    if source.suffix.lower() in clips.SUFFIXES and not source.is_dir():
        if ply or latents or masks:
            raise MdnbError("--ply, --latents and --masks work on pictures, not on video.")
        clip, choice = clips.Clip(source, stride, limit), methods.choose(method, None, {}, options)
        written, outcomes = video.probe_video(clip, out, model, options, choice)
    else:
        found = dict(list(pictures.find_pictures(source).items())[::stride][:limit])
        choice = methods.choose(method, masks, found, options)
        written, outcomes = pictures.probe_pictures(
            found, out, model, options, choice, ply, fov, latents
        )
    for (_, outcome), count in outcomes.items():
        note(f"{count:,} of {outcomes.total():,} pictures: {methods.OUTCOMES[outcome]}")
    for name in dict.fromkeys(name for name, _ in outcomes):
        note(methods.reliability(model, name))
    print("\n".join(map(str, written)))


@command()
@argument("source", metavar="IMAGE", type=flags.path)
@option("--method", type=Choice(["lvp", "auto"]), default="lvp", help="gives the second condition")
@option("--text", multiple=True, help="a text prompt; by default, the paper's two")
@option("--base", help="a hub id or folder; by default, Stable Diffusion 1.5")
@option("--controlnet", help="a hub id or folder; by default, ControlNet 1.1 depth")
@option("--side", type=IntRange(8, 4096), default=512, help="the shorter side")
@option("--steps", type=flags.COUNT, default=30, help="denoising steps")
@option("--seed", type=IntRange(0, 2**32), default=0, help="one seed for all images")
@option("--conditions-only", is_flag=True, help="write the conditions, and generate nothing")
@flags.together(flags.model, flags.out, flags.one_pass)
def generate(
    source: Path,
    method: str,
    text: list[str],
    base: str | None,
    controlnet: str | None,
    side: int,
    steps: int,
    seed: int,
    conditions_only: bool,
    out: Path,
    **running: Any,
) -> None:
    """Drive a depth ControlNet with both depth maps of a picture."""
    from mdnb.apps.controlnet import BASE, CONTROLNET, TEXTS, generator
    from mdnb_tools.generating import conditions_of, write_generated

    model, options = flags.one_model(running.pop("model"), **running)
    conditions = conditions_of(source, model, options, side, method)
    if conditions_only:
        write_generated(out / source.stem, conditions)
    else:
        draw = generator(base or BASE, controlnet or CONTROLNET, steps, seed, options.device)
        write_generated(out / source.stem, conditions, text or TEXTS, draw)
    print(out)


@command()
@argument("folder", type=flags.path)
@option("--port", type=IntRange(0, 65535), default=0, help="for the page; 0 is any free port")
@option("--no-open", is_flag=True, help="print the address, but open no browser")
@option("--second-reading", is_flag=True, help="answer the same pairs again, blind")
@option("--agreement", is_flag=True, help="print how far the two readings agree")
@option(
    "--keep",
    type=Choice(["agreed", "all"]),
    help="mark the pairs whose readings differ as unsure, or give them their labels back",
)
def label(**given: Any) -> None:
    """Label pairs on your own photos, in a browser. They lie in FOLDER, or under its images."""
    from mdnb_tools.labeller.command import label

    if given["second_reading"] + given["agreement"] + bool(given["keep"]) > 1:
        raise UsageError("Give only one of --second-reading, --agreement and --keep.")
    label(**given)


COMMANDS = [probe, generate, label]
