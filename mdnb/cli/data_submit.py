"""`mdnb data submit`."""

from argparse import Namespace
from typing import Any

from mdnb.cli import flags
from mdnb.cli.shared import note, one_model
from mdnb.core.errors import MdnbError


def add_to(actions: Any) -> None:
    summary = "Write the files that LayeredDepth's server scores."
    parser = flags.command(actions, "submit", run, summary, "--out", *flags.MANY_PASSES)
    flags.model_flag(parser, "dpt", repeatable=False)
    add = parser.add_argument
    add(
        "--dataset",
        metavar="D",
        default="layereddepth-test",
        help="layereddepth-test:PATH for a local copy (default: layereddepth-test)",
    )
    add("--method", metavar="M", default="rgb", help="a method or a prompt (default: rgb)")
    add("--masks", metavar="M", help="for mask-predicted: a folder of masks or a segmenter")


def run(given: Namespace) -> None:
    from mdnb.apps.submit import submit
    from mdnb.datasets import load_dataset
    from mdnb.engine.passes import Engine
    from mdnb.methods import resolve_methods

    model, options = one_model(given)
    dataset = load_dataset(given.dataset)
    rgb, *asked = resolve_methods([given.method], dataset, [model], given.masks)
    if len(asked) > 1:
        raise MdnbError(f"A submission is of one method, and {given.method} stands for several.")
    count = submit(Engine(options), dataset, model, asked[0] if asked else rgb, given.out)
    note(f"Wrote {count:,} files.")
    print(given.out)
