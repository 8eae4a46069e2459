"""`mdnb generate`."""

from argparse import Namespace
from typing import Any

from mdnb.cli import flags
from mdnb.cli.shared import one_model


def add_to(commands: Any) -> None:
    summary = "Drive a depth ControlNet with both depth maps of a picture."
    parser = flags.command(commands, "generate", run, summary, "--out", *flags.ONE_MODEL)
    flags.model_flag(parser, "dpt", repeatable=False)
    add, side, seed = parser.add_argument, flags.between(int, 8, 4096), flags.between(int, 0, 2**32)
    add("source", metavar="IMAGE", type=flags.path, help="the picture whose depths are used")
    add(
        "--method",
        choices=("lvp", "auto"),
        default="lvp",
        help="what gives the second condition (default: lvp, as in the paper)",
    )
    add("--text", action="append", help="a text prompt; repeatable (default: the paper's two)")
    add("--base", help="a hub id or folder (default: Stable Diffusion 1.5)")
    add("--controlnet", help="a hub id or folder (default: ControlNet 1.1 depth)")
    add("--side", type=side, default=512, help="the shorter side (default: 512)")
    add("--steps", type=flags.COUNT, default=30, help="denoising steps (default: 30)")
    add("--seed", type=seed, default=0, help="one seed for all images (default: 0)")
    add("--conditions-only", action="store_true", help="write the conditions, and generate nothing")


def run(given: Namespace) -> None:
    from mdnb.apps import controlnet, generating

    model, options = one_model(given)
    conditions = generating.conditions_of(given.source, model, options, given.side, given.method)
    stem = given.out / given.source.stem
    if given.conditions_only:
        generating.write_generated(stem, conditions)
    else:
        weights = given.base or controlnet.BASE, given.controlnet or controlnet.CONTROLNET
        draw = controlnet.generator(*weights, given.steps, given.seed, given.device)
        generating.write_generated(stem, conditions, given.text or controlnet.TEXTS, draw)
    print(given.out)
