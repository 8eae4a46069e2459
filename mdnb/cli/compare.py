"""`mdnb compare`."""

from argparse import Namespace
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from mdnb.cli import flags
from mdnb.cli.shared import RUNNING, note, picked
from mdnb.core.errors import MdnbError, warn

if TYPE_CHECKING:
    from mdnb.models.base import Model
    from mdnb.scores.results import Results

WORSE = 3  # a mistake exits with 1, and a misused flag with 2


def add_to(commands: Any) -> None:
    summary = "Compare two models on the same pairs, and fail if the second is worse."
    shared = "--dataset", "--limit", "--prompt", *flags.SCORING, *flags.MANY_PASSES
    add = flags.command(commands, "compare", run, summary, *shared).add_argument
    add(
        "--model",
        metavar="M",
        action="append",
        required=True,
        help=f"twice: A, the baseline, and then B. Each is {flags.MODEL}",
    )
    add(
        "--fail-if-worse",
        metavar="METRIC",
        action="append",
        default=[],
        help=f"exit with {WORSE} if B is clearly worse in [METHOD/]METRIC[/SUBSET]; repeatable",
    )
    add(
        "--format",
        choices=("table", "csv", "json", "markdown", "latex"),
        default="table",
        help="csv and json give tidy rows (default: table)",
    )


def _two_models(given: Namespace) -> list["Model"]:
    from mdnb.models import model

    if len(given.model) != 2:
        raise MdnbError("Give --model twice: the baseline first, and then the model to judge.")
    a, b = (model(m, **picked(given, "larger", "trust_remote_code")) for m in given.model)
    if a.name == b.name:
        return [replace(a, name=f"{a.name} (A)"), replace(b, name=f"{b.name} (B)")]
    return [a, b]


def _measure(
    given: Namespace, models: list["Model"]
) -> tuple[list["Results"], dict[str, list[str]]]:
    """The results of each, and the groups of `--by`."""
    from mdnb.datasets import load_dataset
    from mdnb.engine.options import RunOptions
    from mdnb.engine.passes import Engine
    from mdnb.report import notes, rows
    from mdnb.report.evaluation import Asked
    from mdnb.scores.base import Scoring
    from mdnb.scores.groups import groups_of
    from mdnb.scores.scoring import checked, score

    options = RunOptions(**picked(given, *RUNNING))
    dataset = load_dataset(given.dataset, given.limit)
    scoring = Scoring(given.assignment, given.align, given.crop)
    checked(scoring, dataset)
    groups = groups_of(dataset, given.by) if given.by else {}
    if given.rows:
        rows.check_destination(given.rows)
    prompts = given.prompt or ["rgb" if given.method else "lvp"]
    asked = Asked(prompts, given.method or (), masks=given.masks)
    # One after the other, so that a model that is compared with itself runs once.
    runs = [asked.run(Engine(options), dataset, [model]) for model in models]
    asked.check_native(runs)
    results, said = [score(run, scoring) for run in runs], list[str]()
    for run, own in zip(runs, results, strict=True):
        notes.warn_if_reversed(own)
        said += [*notes.assignments(run, own, scoring.assignment), *notes.notes(run, scoring)]
    for text in () if given.quiet else dict.fromkeys(said):
        note(text)
    if alone := set(results[0].methods) ^ set(results[1].methods):
        warn(f"Only one of the models has {', '.join(sorted(alone))}, which is not compared.")
    if given.rows:
        each = zip(runs, results, strict=True)
        rows.write_rows(given.rows, [rows.rows_of(run, own, groups) for run, own in each])
    return results, groups


def run(given: Namespace) -> int:
    import pandas as pd

    from mdnb.report import comparison, verdicts
    from mdnb.report.formats import TIDY, tidy_text, titled

    gates = [comparison.Gate.read(text) for text in given.fail_if_worse]
    first, second = _two_models(given)
    (a, b), groups = _measure(given, [first, second])
    table = comparison.differences(a, b, groups)
    watched = pd.concat([table[:0], *(gate.rows(table) for gate in gates)])
    worse = watched[watched["change"] == verdicts.WORSE]

    row: Any = next((worse if len(worse) else watched).itertuples(), None) or comparison.headline(
        table
    )
    scenes = comparison.scene_lines(a, b, row)
    about = f"{row.prompt} {row.metric}, {row.subset}"
    moved = f"No scene changed in {about}."
    if len(scenes) > 1:
        form = "table" if given.format in TIDY else given.format
        moved = titled(f"The scenes that changed most in {about}", scenes, form, names=2)
    elif given.format == "latex":
        moved = ""
    if given.format in TIDY:
        names = {"dataset": a.name, "model_a": first.name, "model_b": second.name}
        print(tidy_text(table.assign(**names)[[*names, *table.columns]], given.format))
        if not given.quiet:
            note(moved)
    else:
        title = f"Measured on {a.name}: A is {first.name} and B is {second.name}; [95% interval]"
        print(titled(title, comparison.as_lines(table), given.format, names=4 if groups else 3))
        print(f"\n{moved}")
    for line in comparison.gate_lines(worse if given.quiet else watched):
        note(line)
    return WORSE if len(worse) else 0
