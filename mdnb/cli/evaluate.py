"""`mdnb eval`, and `mdnb score`, which is the same for saved maps."""

from argparse import Namespace
from typing import Any

from mdnb.cli import flags
from mdnb.cli.shared import RUNNING, fail_if_any, note, picked
from mdnb.core.errors import MdnbError, warn

_SETTINGS = ("limit", "controls", "masks", "assignment", "align", "crop", "larger", "by", "rows")


def add_to(commands: Any) -> None:
    shared = "--dataset", "--limit", "--controls", *flags.SCORING, "--format"
    summary = "Score models on a dataset."
    parser = flags.command(commands, "eval", run, summary, "--prompt", *shared, *flags.MANY_PASSES)
    flags.model_flag(parser, "dpt", repeatable=True)

    summary = "Score maps that were saved by any program."
    parser = flags.command(commands, "score", run_on_maps, summary, "--larger", "--quiet", *shared)
    add = parser.add_argument
    add(
        "--maps",
        metavar="PROMPT=DIR",
        action="append",
        type=flags.name_and_value,
        required=True,
        help="a folder with a .npy, .npz, 16-bit PNG or TIFF for each image stem; repeatable",
    )
    add("--name", default="maps", help="what the table calls the model (default: maps)")


def _print_scores(given: Namespace, models: Any, prompts: Any) -> None:
    from mdnb.api import evaluate
    from mdnb.report.formats import render
    from mdnb.report.latex import paper_tables
    from mdnb.report.paper import published_on_layereddepth

    settings = picked(given, *_SETTINGS, *RUNNING, "trust_remote_code")
    table = evaluate(models, given.dataset, prompts=prompts, methods=given.method or (), **settings)
    for text in table.attrs["warnings"]:
        warn(text)
    if not given.quiet:
        for text in table.attrs["notes"]:
            note(text)
        if table["dataset"].iloc[0] == "layereddepth":
            note(published_on_layereddepth())
    failures, table.attrs = table.attrs["failures"], {}  # or each line would copy the notes
    print(paper_tables(table) if given.format == "paper" else render(table, given.format))
    fail_if_any(failures)


def run(given: Namespace) -> None:
    _print_scores(given, given.model or "dpt", given.prompt or ("rgb" if given.method else "lvp"))


def run_on_maps(given: Namespace) -> None:
    from mdnb.methods.prompts import Prompt
    from mdnb.models import saved_maps
    from mdnb.models.saved import SavedMaps

    folders = dict(given.maps)
    if len(folders) < len(given.maps) or "rgb" not in folders:
        raise MdnbError("Give --maps rgb=DIR, and each other prompt's folder once.")
    saved = saved_maps(given.name, SavedMaps(folders), given.larger)
    # The maps are made already, so a prompt is only a label here and may have any name.
    labels = [
        Prompt(name, {"source": name}, lambda image: image) for name in folders if name != "rgb"
    ]
    _print_scores(given, saved, labels)
