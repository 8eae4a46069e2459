"""The command line's grammar. It imports nothing heavy, so that `--help` is instant."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

Parser = argparse.ArgumentParser
_MODEL = (
    "a built-in name, a hub id[@revision], a checkpoint folder, file.py:function or maps:DIR; "
    "NAME=M names it and M#nearer gives its direction"
)
_DATASET = (
    "glassrooms, md3k, da2k, nyu, kitti, eth3d or middlebury; KIND:PATH for a local copy; "
    "or a folder or zip in MD-3K's layout"
)


def _between(kind: type, low: float, high: float = math.inf) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not low <= (value := kind(text)) <= high:
            bounds = f"at least {low}" if high == math.inf else f"from {low} to {high}"
            raise argparse.ArgumentTypeError(f"must be {bounds}, not {text}")
        return value

    return number


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals and value):
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name, value


def _path(text: str) -> Path:
    return Path(text).expanduser()


_COUNT = _between(int, 1)
_FLAGS: dict[str, dict[str, Any]] = {
    "--dataset": {
        "metavar": "D",
        "default": "glassrooms",
        "help": f"{_DATASET} (default: glassrooms)",
    },
    "--limit": {
        "metavar": "N",
        "type": _COUNT,
        "help": "use N images, in a seeded, stratified order",
    },
    "--out": {"metavar": "DIR", "type": _path, "required": True, "help": "the folder to write to"},
    "--larger": {
        "choices": ("nearer", "farther", "metres"),
        "help": "what larger values mean, for a model that does not say",
    },
    "--trust-remote-code": {"action": "store_true", "help": "let a checkpoint run its own code"},
    "--resize": {
        "choices": ("640x480", "native"),
        "default": "640x480",
        "help": "the size at which a prompt is applied (default: 640x480, as in the paper)",
    },
    "--precision": {
        "choices": ("float32", "float16", "bfloat16"),
        "default": "float32",
        "help": "16 bits change some orders, and are faster on some hardware (default: float32)",
    },
    "--device": {
        "default": "auto",
        "help": "auto, cpu, mps, cuda or cuda:N; eval and build take several, as in cuda:0,cuda:1",
    },
    "--batch-size": {"metavar": "N", "type": _COUNT, "help": "default: 8 on CUDA, otherwise 1"},
    "--scheduler": {
        "metavar": "ADDRESS",
        "help": "run the passes on this Dask scheduler's workers",
    },
    "--prompt": {
        "metavar": "P",
        "action": "append",
        "help": "NAME[:key=value] or file.py:function; repeatable (default: rgb and lvp)",
    },
    "--controls": {"action": "store_true", "help": "add hypotheses that know nothing about glass"},
    "--masks": {
        "metavar": "M",
        "help": "score mask-predicted with a folder of masks or a segmenter",
    },
    "--assignment": {
        "choices": ("alpha", "best"),
        "default": "alpha",
        "help": "RGB's layer in ML-SRA: by its alpha's sign (default), or the better of the two",
    },
    "--align": {
        "choices": ("depth", "disparity"),
        "help": "where dense errors fit scale and shift (default: the model's own space)",
    },
    "--crop": {
        "choices": ("none", "nyu", "eigen", "garg"),
        "help": "the pixels that dense errors score (default: the layout's usual crop)",
    },
    "--format": {
        "choices": ("table", "csv", "json", "markdown", "latex"),
        "default": "table",
        "help": "csv and json give the tidy rows (default: table)",
    },
}
_ONE_MODEL = ("--larger", "--trust-remote-code", "--resize", "--precision", "--device")
_MANY_PASSES = (*_ONE_MODEL, "--batch-size", "--scheduler")
_SCORING = ("--controls", "--masks", "--assignment", "--align", "--crop", "--format")


def _command(group: Any, name: str, function: str, summary: str, *flags: str) -> Parser:
    parser: Parser = group.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    parser.set_defaults(command=function)
    for flag in flags:
        parser.add_argument(flag, **_FLAGS[flag])
    return parser


def _model_flag(parser: Parser, default: str, repeatable: bool) -> None:
    how: dict[str, Any] = {"action": "append"} if repeatable else {"default": default}
    text = f"{_MODEL}{'; repeatable' * repeatable} (default: {default})"
    parser.add_argument("--model", metavar="M", help=text, **how)


def _add_book(group: Any) -> None:
    build = _command(
        group,
        "build",
        "build",
        "Execute the notebooks and build the book.",
        "--limit",
        *_MANY_PASSES,
    )
    _model_flag(build, "dpt and zoedepth", repeatable=True)
    add = build.add_argument
    add("--dataset", metavar="D", action="append", help=f"{_DATASET}; one of each kind at most")
    add("--chapter", metavar="C", action="append", help="execute only this chapter; repeatable")
    add(
        "--set",
        metavar="NAME=VALUE",
        action="append",
        type=_assignment,
        help="a notebook parameter",
    )
    add("--notebooks", metavar="DIR", type=_path, help="use your edited copies of the notebooks")
    add(
        "--out", metavar="DIR", type=_path, default=Path("_build/html"), help="default: _build/html"
    )
    copy = _command(
        group, "notebooks", "notebooks", "Make editable copies of the notebooks.", "--out"
    )
    copy.add_argument("--open", action="store_true", help="open them in JupyterLab")


def _add_scoring(group: Any) -> None:
    flags: tuple[str, ...] = "--dataset", "--prompt", "--limit", *_SCORING, *_MANY_PASSES
    summary = (
        "Score models on a dataset. --prompt also takes mask-true, mask-predicted and label-free."
    )
    _model_flag(_command(group, "eval", "evaluate", summary, *flags), "dpt", repeatable=True)
    flags = "--dataset", "--larger", "--limit", *_SCORING
    add = _command(
        group, "score", "score", "Score maps that were saved by any program.", *flags
    ).add_argument
    text = "a folder with a .npy, .npz, 16-bit PNG or TIFF for each image stem; repeatable"
    add("--maps", metavar="PROMPT=DIR", action="append", type=_assignment, required=True, help=text)
    add("--name", default="maps", help="what the table calls the model (default: maps)")


def _add_pictures(group: Any) -> None:
    probe = _command(
        group, "probe", "probe", "Write both depth maps of your own pictures.", "--out", *_ONE_MODEL
    )
    _model_flag(probe, "dpt", repeatable=False)
    add = probe.add_argument
    add("source", metavar="IMAGE|FOLDER|VIDEO", type=_path)
    add("--stride", metavar="N", type=_COUNT, default=1, help="use every Nth frame or picture")
    add("--limit", metavar="N", type=_COUNT, help="stop after N frames or pictures")
    add("--ply", action="store_true", help="also write both layers as a point cloud")
    add(
        "--fov",
        type=_between(float, 1, 179),
        default=60,
        help="horizontal degrees that --ply assumes (default: 60)",
    )
    add("--latents", action="store_true", help="also picture a transformers model's features")
    summary = "Drive a depth ControlNet with both depth maps of a picture."
    generate = _command(group, "generate", "generate", summary, "--out", *_ONE_MODEL)
    _model_flag(generate, "dpt", repeatable=False)
    add = generate.add_argument
    add("source", metavar="IMAGE", type=_path)
    add("--text", action="append", help="a text prompt; repeatable (default: the paper's two)")
    add("--base", help="a hub id or folder (default: Stable Diffusion 1.5)")
    add("--controlnet", help="a hub id or folder (default: ControlNet 1.1 depth)")
    add("--side", type=_between(int, 8, 4096), default=512, help="the shorter side (default: 512)")
    add("--steps", type=_COUNT, default=30, help="denoising steps (default: 30)")
    add(
        "--seed",
        type=_between(int, 0, 2**32),
        default=0,
        help="one seed for all images (default: 0)",
    )
    add("--conditions-only", action="store_true", help="write the conditions, and generate nothing")


def _add_data(group: Any) -> None:
    data = _command(group, "data", "", "Fetch, check, export or render a dataset.")
    actions = data.add_subparsers(required=True, metavar="ACTION")
    fetch = _command(actions, "fetch", "data_fetch", "Download and unpack a dataset.")
    check = _command(actions, "check", "data_check", "Report every problem of a dataset.")
    summary = "Write prompted images, for a model that runs elsewhere."
    export = _command(
        actions, "export", "data_export", summary, "--out", "--prompt", "--limit", "--resize"
    )
    export.add_argument("--book", action="store_true", help="export all that `mdnb build` asks for")
    for parser in (fetch, check, export):
        parser.add_argument("dataset", metavar="D", help=_DATASET)
    add = _command(
        actions, "render", "data_render", "Render GlassRooms scenes with Mitsuba."
    ).add_argument
    add(
        "--out",
        metavar="DIR",
        type=_path,
        default=Path("glassrooms-render"),
        help="default: glassrooms-render",
    )
    add("--part", choices=("rooms", "cues", "walk"), default="rooms", help="default: rooms")
    add("--scenes", metavar="N", type=_COUNT, help="default: 48 rooms, 4 cue sweeps or 1 walk")
    add("--seed", type=_between(int, 0), default=0, help="0, the default, gives the bundled scenes")
    add(
        "--width", type=_between(int, 64, 4096), default=640, help="pictures are 4:3 (default: 640)"
    )
    add(
        "--samples",
        type=int,
        choices=(4, 16, 64, 256),
        default=16,
        help="for each pixel (default: 16)",
    )
    add("--no-twins", action="store_true", help="leave out the glass-free twins")


def make_parser() -> Parser:
    summary = "Which surface does a depth model report when it looks at glass?"
    parser = Parser("mdnb", description=summary, allow_abbrev=False)
    group = parser.add_subparsers(required=True, metavar="COMMAND")
    for add in (_add_book, _add_scoring, _add_pictures, _add_data):
        add(group)
    models = _command(group, "models", "models_list", "List the built-in models, or check one.")
    summary = "Try a model on a real photograph with true depth."
    check = _command(
        models.add_subparsers(metavar="ACTION"), "check", "models_check", summary, *_ONE_MODEL
    )
    check.add_argument("model", metavar="M", help=_MODEL)
    return parser
