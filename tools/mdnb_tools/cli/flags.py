"""The flags that commands share. Nothing heavy is imported, so that `--help` is instant."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import Choice, IntRange, option

from mdnb.core.errors import MdnbError, some

if TYPE_CHECKING:
    from mdnb.engine.options import RunOptions
    from mdnb.models.base import Model

MODEL = (
    "a built-in name, a hub id[@revision], a checkpoint folder, file.py:function or maps:DIR; "
    "NAME=M names it and M#nearer gives its direction"
)
DATASET = (
    "glassrooms, glassrooms2, md3k, da2k, nyu, kitti, eth3d, middlebury or layereddepth; "
    "KIND:PATH for a local copy of one, or of gdd-pairs or cleargrasp; "
    "or a folder or zip with images and any of annotations.json, masks, layers and twins"
)
COUNT = IntRange(1)


def path(text: str) -> Path:
    return Path(text).expanduser()


def name_and_value(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals and value):
        raise ValueError(f"expected NAME=VALUE, not {text!r}")
    return name, value


def together(*flags: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """One decorator for several flags."""

    def decorate(command: Any) -> Any:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return decorate


model = option("--model", metavar="M", default="dpt", help=MODEL)
models = option("--model", "models", metavar="M", multiple=True, default=["dpt"], help=MODEL)
dataset = option("--dataset", metavar="D", default="glassrooms", help=DATASET)
datasets = option(
    "--dataset", "datasets", metavar="D", multiple=True, default=["glassrooms"], help=DATASET
)
limit = option("--limit", metavar="N", type=COUNT, help="N images, in a seeded, stratified order")
out = option("--out", metavar="DIR", type=path, required=True, help="the folder to write to")
quiet = option("--quiet", is_flag=True, help="show no progress or notes; warnings remain")
larger = option(
    "--larger",
    type=Choice(["nearer", "farther", "metres"]),
    help="what larger values mean, for a model that does not say",
)
resize = option(
    "--resize",
    type=Choice(["640x480", "native"]),
    default="640x480",
    help="the size at which a prompt is applied; the paper's is 640x480",
)
prompts = option(
    "--prompt",
    "prompts",
    metavar="P",
    multiple=True,
    help="NAME[:key=value] or file.py:function; rgb and lvp if none is given",
)
masks = option("--masks", metavar="M", help="masks or a segmenter, for mask-predicted and paint")
assignment = option(
    "--assignment",
    type=Choice(["alpha", "best", "1", "2"]),
    default="alpha",
    help="RGB's layer: by its alpha's sign, the better one (Eq. 2), or as given",
)
one_pass = together(
    larger,
    option("--trust-remote-code", is_flag=True, help="let a checkpoint run its own code"),
    resize,
    option(
        "--precision",
        type=Choice(["float32", "float16", "bfloat16"]),
        default="float32",
        help="16 bits change some orders, and are faster on some hardware",
    ),
    option(
        "--device",
        default="auto",
        help="auto, cpu, openvino, mps, cuda or cuda:N; "
        "eval and build take several, as in cuda:0,cuda:1",
    ),
)
many_passes = together(
    one_pass,
    option("--batch-size", metavar="N", type=COUNT, help="images in a pass: 8 on CUDA, or else 1"),
    option("--scheduler", metavar="ADDRESS", help="run the passes on this Dask scheduler"),
    option("--force", is_flag=True, help="run every pass again, whatever is stored"),
    quiet,
)


def one_model(
    spec: str, larger: str | None, trust_remote_code: bool, **running: Any
) -> tuple["Model", "RunOptions"]:
    """From the flags of `one_pass` or `many_passes`."""
    from mdnb.engine.options import RunOptions
    from mdnb.models import model

    options = RunOptions(**running)
    if len(options.runtimes) > 1:
        raise MdnbError("This command runs on one device; only eval and build take several.")
    return model(spec, larger=larger, trust_remote_code=trust_remote_code), options


def fail_if_any(failures: dict[str, str]) -> None:
    """For models that failed while others finished. Their reasons were given as warnings."""
    if failures:
        raise MdnbError(f"{some(list(failures))} failed, for the reasons above. The rest finished.")
