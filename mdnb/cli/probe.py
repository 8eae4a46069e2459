"""`mdnb probe`."""

from argparse import Namespace
from typing import Any

from mdnb.cli import flags
from mdnb.cli.shared import note, one_model
from mdnb.core.errors import MdnbError


def add_to(commands: Any) -> None:
    summary = "Write both depths of your own pictures."
    parser = flags.command(commands, "probe", run, summary, "--out", *flags.ONE_MODEL)
    flags.model_flag(parser, "dpt", repeatable=False)
    add = parser.add_argument
    add("source", metavar="IMAGE|FOLDER|VIDEO", type=flags.path, help="your pictures")
    add(
        "--method",
        choices=("auto", "paint", "label-free"),
        help="what gives the layers (default: auto, or paint with --masks)",
    )
    add("--masks", metavar="DIR", type=flags.path, help="glass masks, named as the pictures are")
    add("--stride", metavar="N", type=flags.COUNT, default=1, help="use every Nth frame or picture")
    add("--limit", metavar="N", type=flags.COUNT, help="stop after N frames or pictures")
    add("--ply", action="store_true", help="also write both layers as a point cloud")
    add(
        "--fov",
        type=flags.between(float, 1, 179),
        default=60,
        help="horizontal degrees that --ply assumes (default: 60)",
    )
    add("--latents", action="store_true", help="also picture a transformers model's features")


def run(given: Namespace) -> None:
    from mdnb.apps import clips, layering, outputs, pointcloud, probing

    model, options = one_model(given)
    if given.source.suffix.lower() in clips.SUFFIXES and not given.source.is_dir():
        if given.ply or given.latents or given.masks:
            raise MdnbError("--ply, --latents and --masks work on pictures, not on video.")
        clip = clips.Clip(given.source, given.stride, given.limit)
        method = layering.choose_method(given.method, given.masks, options)
        print(outputs.probe_video(clip, given.out, model, options, method))
        return
    found = list(probing.find_pictures(given.source).items())
    pictures = dict(found[:: given.stride][: given.limit])
    masks = layering.masks_of(pictures, given.masks) if given.masks else {}
    method = layering.choose_method(given.method, given.masks, options)
    extras = probing.Extras(given.fov if given.ply else None, given.latents, method, masks)
    probing.probe_pictures(pictures, given.out, model, options, extras)
    note(layering.RELIABILITY[method])
    if given.ply:
        note(f"Point clouds assume a {pointcloud.assumptions(given.fov)}.")
    print("\n".join(str(given.out / name / "side-by-side.png") for name in pictures))
