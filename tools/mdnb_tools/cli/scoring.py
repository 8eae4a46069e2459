"""The commands that print scores."""

from typing import Any

from click import Choice, command, option

from mdnb.core.errors import MdnbError, ModelError, note, warn
from mdnb_tools.cli import flags

WORSE = 3  # a mistake exits with 1, and a misused flag with 2
_FORMS = ["table", "csv", "json", "markdown", "latex"]
_scoring = flags.together(
    flags.limit,
    option(
        "--method",
        "methods",
        metavar="M",
        multiple=True,
        help="auto, paint, native, label-free, mask-true, a control or a prompt; "
        "without --prompt, it takes the place of lvp",
    ),
    flags.masks,
    flags.assignment,
    option(
        "--align",
        type=Choice(["depth", "disparity"]),
        help="where dense errors fit scale and shift; by default, the model's own space",
    ),
    option(
        "--crop",
        type=Choice(["none", "nyu", "eigen", "garg"]),
        help="the pixels that dense errors score; by default, the layout's usual crop",
    ),
    option(
        "--by",
        metavar="KEY",
        help="also split every score by kind (of scene), area (of glass) or FILE.csv:COLUMN",
    ),
    option(
        "--rows", metavar="FILE", type=flags.path, help="write a CSV row for each pair or image"
    ),
)
_table = flags.together(
    option("--controls", is_flag=True, help="add second maps that know nothing about glass"),
    option(
        "--format",
        "form",
        type=Choice([*_FORMS, "paper"]),
        default="table",
        help="csv and json are tidy rows; paper is LaTeX in the paper's order",
    ),
)


def _scores(models: Any, dataset: Any, given: dict[str, Any]) -> tuple[Any, dict[str, str]]:
    """The table, and why any model failed. Its notes and warnings are given now."""
    from mdnb.api import evaluate
    from mdnb_tools.tables import published_on_layereddepth

    table = evaluate(models, dataset, **given)
    for text in table.attrs["warnings"]:
        warn(text)
    if not given["quiet"]:
        for text in table.attrs["notes"]:
            note(text)
        if dataset.name == "layereddepth":
            note(published_on_layereddepth())
    failures, table.attrs = table.attrs["failures"], {}  # or each line would copy the notes
    return table, failures


def _print_scores(models: Any, specs: list[str], form: str, limit: int, **given: Any) -> None:
    import pandas as pd

    from mdnb.datasets import load_dataset
    from mdnb_tools.latex import comparable, paper_tables
    from mdnb_tools.tables import render

    datasets = [load_dataset(spec, limit) for spec in dict.fromkeys(specs)]
    if len({dataset.name for dataset in datasets}) < len(datasets):
        raise MdnbError("Two of these datasets have the same name. Score them in two commands.")
    if len(datasets) > 1 and (given["rows"] or given["masks"]):
        raise MdnbError("--rows and --masks are for one dataset. Give each its own command.")
    tables, failures = [], dict[str, str]()
    any_dense = any(dataset.has("depth") for dataset in datasets)
    for dataset in datasets:
        if len(datasets) > 1 and not given["quiet"]:
            note(f"On {dataset.name}:")
        unused = {"align": None, "crop": None} if any_dense and not dataset.has("depth") else {}
        table, failed = _scores(models, dataset, given | unused)
        tables.append(table)
        failures |= failed
    table, resize = pd.concat(tables, ignore_index=True), given.get("resize", "640x480")
    published_on = [dataset.name for dataset in datasets if comparable(dataset, resize)]
    print(paper_tables(table, published_on) if form == "paper" else render(table, form))
    flags.fail_if_any(failures)


@command("eval")
@flags.together(flags.models, flags.datasets, flags.prompts, _scoring, _table, flags.many_passes)
def evaluate(prompts: list[str], datasets: list[str], **given: Any) -> None:
    """Score models on one or more datasets."""
    prompts = prompts or ([] if given["methods"] else ["lvp"])
    _print_scores(specs=datasets, prompts=prompts, **given)


@command()
@option(
    "--maps",
    metavar="PROMPT=DIR",
    multiple=True,
    type=flags.name_and_value,
    required=True,
    help="a folder with a .npy, .npz, 16-bit PNG or TIFF for each image stem",
)
@option("--name", default="maps", help="what the table calls the model")
@flags.together(flags.larger, flags.dataset, _scoring, _table, flags.quiet)
def score(maps: list[tuple[str, str]], name: str, dataset: str, **given: Any) -> None:
    """Score maps that were saved by any program."""
    from mdnb.methods.prompts import Prompt
    from mdnb.models import saved_maps
    from mdnb.models.saved import SavedMaps

    folders = dict(maps)
    if len(folders) < len(maps) or "rgb" not in folders:
        raise MdnbError("Give --maps rgb=DIR, and each other prompt's folder once.")
    # The maps are made already, so a prompt is only a label here and may have any name.
    labels = [Prompt(key, {"source": key}, lambda image: image) for key in folders if key != "rgb"]
    model = saved_maps(name, SavedMaps(folders), given["larger"])
    _print_scores(model, [dataset], prompts=labels, **given)


def _evaluate_both(specs: list[str], given: dict[str, Any]) -> Any:
    from dataclasses import fields, replace

    from mdnb.apps.evaluation import Evaluation
    from mdnb.datasets import load_dataset
    from mdnb.engine.options import RunOptions
    from mdnb.models import model
    from mdnb.scores.base import Scoring

    if len(specs) != 2:
        raise MdnbError("Give --model twice: the baseline first, and then the model to judge.")
    larger, trusted = given["larger"], given["trust_remote_code"]
    a, b = (model(spec, larger=larger, trust_remote_code=trusted) for spec in specs)
    if a.name == b.name:
        a, b = replace(a, name=f"{a.name} (A)"), replace(b, name=f"{b.name} (B)")
    evaluation = Evaluation(
        [a, b],
        load_dataset(given["dataset"], given["limit"]),
        [*given["prompts"], *given["methods"]] or ["lvp"],
        RunOptions(**{each.name: given[each.name] for each in fields(RunOptions)}),
        Scoring(given["assignment"], given["align"], given["crop"]),
        given["masks"],
        given["by"],
        given["rows"],
    )
    if failures := evaluation.run.failures:
        raise ModelError("\n".join(failures.values()))
    return evaluation


@command()
@option(
    "--model",
    metavar="M",
    multiple=True,
    required=True,
    help=f"twice: A, the baseline, and then B. Each is {flags.MODEL}",
)
@option(
    "--fail-if-worse",
    metavar="METRIC",
    multiple=True,
    help=f"exit with {WORSE} if B is clearly worse in [METHOD/]METRIC[/SUBSET]",
)
@option("--format", "form", type=Choice(_FORMS), default="table", help="csv and json are tidy rows")
@flags.together(flags.dataset, flags.prompts, _scoring, flags.many_passes)
def compare(model: list[str], fail_if_worse: list[str], form: str, **given: Any) -> int:
    """Compare two models on the same pairs, and fail if the second is worse."""
    import pandas as pd

    from mdnb_tools import comparison
    from mdnb_tools.tables import TIDY, tidy_text, titled

    gates = [comparison.Gate.read(text) for text in fail_if_worse]
    evaluation = _evaluate_both(model, given)
    (first, second), results = evaluation.run.models, list(evaluation.results())
    if len(results) < 2:
        raise MdnbError(f"The two models have no score in common on {given['dataset']}.")
    a, b = results
    if not given["quiet"]:
        note("\n".join(evaluation.notes))
    if alone := set(a.table["prompt"]) ^ set(b.table["prompt"]):
        warn(f"Only one of the models has {', '.join(sorted(alone))}, which is not compared.")
    table = comparison.differences(a, b, evaluation.groups)
    watched = pd.concat([table[:0], *(gate.rows(table) for gate in gates)])
    worse = watched[watched["change"] == comparison.WORSE]

    # The scenes that are listed are those of a gate that failed, of any gate, or of the headline.
    row: Any = next(pd.concat([worse, watched]).itertuples(), None) or comparison.headline(table)
    scenes, about = comparison.scene_lines(a, b, row), f"{row.prompt} {row.metric}, {row.subset}"
    moved = "" if form == "latex" else f"No scene changed in {about}."
    if len(scenes) > 1:
        title = f"The scenes that changed most in {about}"
        moved = titled(title, scenes, "table" if form in TIDY else form, names=2)
    if form in TIDY:
        names = {"dataset": a.name, "model_a": first, "model_b": second}
        print(tidy_text(table.assign(**names)[[*names, *table.columns]], form))
        if not given["quiet"]:
            note(moved)
    else:
        title = f"Measured on {a.name}: A is {first} and B is {second}; [95% interval]"
        print(titled(title, comparison.as_lines(table), form, names=4 if evaluation.groups else 3))
        print(f"\n{moved}")
    for line in comparison.gate_lines(worse if given["quiet"] else watched):
        note(line)
    return WORSE if len(worse) else 0


COMMANDS = [evaluate, score, compare]
