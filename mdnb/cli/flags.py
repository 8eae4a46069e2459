"""The flags that commands share. Nothing heavy is imported, so that `--help` is instant."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

Parser = argparse.ArgumentParser
Run = Callable[[argparse.Namespace], int | None]
MODEL = (
    "a built-in name, a hub id[@revision], a checkpoint folder, file.py:function or maps:DIR; "
    "NAME=M names it and M#nearer gives its direction"
)
DATASET = (
    "glassrooms, glassrooms2, md3k, da2k, nyu, kitti, eth3d, middlebury or layereddepth; "
    "KIND:PATH for a local copy of one, or of gdd-pairs or cleargrasp; "
    "or a folder or zip with images and any of annotations.json, masks, layers and twins"
)


def between(kind: type, low: float, high: float = math.inf) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not low <= (value := kind(text)) <= high:
            bounds = f"at least {low}" if high == math.inf else f"from {low} to {high}"
            raise argparse.ArgumentTypeError(f"must be {bounds}, not {text}")
        return value

    return number


def name_and_value(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals and value):
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name, value


def path(text: str) -> Path:
    return Path(text).expanduser()


COUNT = between(int, 1)
_FLAGS: dict[str, dict[str, Any]] = {
    "--dataset": {
        "metavar": "D",
        "default": "glassrooms",
        "help": f"{DATASET} (default: glassrooms)",
    },
    "--limit": {
        "metavar": "N",
        "type": COUNT,
        "help": "use N images, in a seeded, stratified order",
    },
    "--out": {"metavar": "DIR", "type": path, "required": True, "help": "the folder to write to"},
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
        "help": "auto (the default), cpu, openvino, mps, cuda or cuda:N; "
        "eval and build take several, as in cuda:0,cuda:1",
    },
    "--batch-size": {
        "metavar": "N",
        "type": COUNT,
        "help": "images in one pass (default: 8 on CUDA, otherwise 1)",
    },
    "--scheduler": {
        "metavar": "ADDRESS",
        "help": "run the passes on this Dask scheduler's workers",
    },
    "--prompt": {
        "metavar": "P",
        "action": "append",
        "help": "NAME[:key=value] or file.py:function; repeatable (default: rgb and lvp)",
    },
    "--method": {
        "metavar": "M",
        "action": "append",
        "help": "auto, paint, native, label-free, mask-true, a control or a prompt; repeatable; "
        "without --prompt, it takes the place of lvp",
    },
    "--force": {"action": "store_true", "help": "run every pass again, whatever is stored"},
    "--quiet": {"action": "store_true", "help": "show no progress or notes; warnings remain"},
    "--by": {
        "metavar": "KEY",
        "help": "also split every score by kind (of scene), area (of glass) or FILE.csv:COLUMN",
    },
    "--rows": {"metavar": "FILE", "type": path, "help": "write a CSV row for each pair or image"},
    "--figures": {
        "choices": ("pdf", "svg"),
        "help": "write each figure to DIR/figures in this format; a book has PDFs by default",
    },
    "--notebooks": {
        "metavar": "DIR",
        "type": path,
        "help": "use your edited copies of the notebooks; a book also takes any that you added",
    },
    "--controls": {"action": "store_true", "help": "add hypotheses that know nothing about glass"},
    "--masks": {
        "metavar": "M",
        "help": "a folder of masks or a segmenter, for mask-predicted and paint",
    },
    "--assignment": {
        "choices": ("alpha", "best", "1", "2"),
        "default": "alpha",
        "help": "RGB's layer: by its alpha's sign (default), the better one (Eq. 2), or as given",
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
        "choices": ("table", "csv", "json", "markdown", "latex", "paper"),
        "default": "table",
        "help": "csv and json are tidy rows; paper is LaTeX in the paper's order (default: table)",
    },
}
ONE_MODEL = ("--larger", "--trust-remote-code", "--resize", "--precision", "--device")
MANY_PASSES = (*ONE_MODEL, "--batch-size", "--scheduler", "--force", "--quiet")
SCORING = ("--method", "--masks", "--assignment", "--align", "--crop", "--by", "--rows")


def command(group: Any, name: str, run: Run | None, summary: str, *flags: str) -> Parser:
    parser: Parser = group.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    parser.set_defaults(run=run)
    for flag in flags:
        parser.add_argument(flag, **_FLAGS[flag])
    return parser


def model_flag(parser: Parser, default: str, repeatable: bool) -> None:
    how: dict[str, Any] = {"action": "append"} if repeatable else {"default": default}
    text = f"{MODEL}; repeatable" if repeatable else MODEL
    parser.add_argument("--model", metavar="M", help=f"{text} (default: {default})", **how)
