"""What a reader must be told beside a table of scores."""

from collections.abc import Iterator

from mdnb.core.dense import natural_alignment
from mdnb.core.errors import warn
from mdnb.datasets.sample import Dataset
from mdnb.engine.run import Run
from mdnb.scores.base import Scoring
from mdnb.scores.pairs import ceiling, pair_table
from mdnb.scores.results import Results

_REVERSED_BELOW = 35  # percent on pairs that have one right answer
_REASONS = {"alpha": "the sign of its alpha", "best": "the better of the two"}


def warn_about_dataset(dataset: Dataset) -> None:
    for gap in dataset.gaps():
        warn(gap)
    dataset.fingerprints.save()


def warn_if_reversed(results: Results) -> None:
    for model, rows in results.ordinary_pairs().groupby("model"):
        decided = rows.loc[rows["ties"] == 0, "sra2"]
        if len(decided) >= 5 and decided.mean() < _REVERSED_BELOW:
            warn(
                f"{model} orders only {decided.mean():.0f}% of the unambiguous pairs correctly. "
                "Its direction is probably reversed: check --larger."
            )


def assignments(run: Run, results: Results, assignment: str) -> Iterator[str]:
    """Which layer each model's RGB map stands for."""
    rows = results.rows("ml_sra", blind=True).drop_duplicates(["model", "prompt"])
    rows = rows[rows["prompt"].isin([method.name for method in run.methods if method.paired])]
    if rows.empty:
        return
    for (model, layer), own in rows.groupby(["model", "rgb_layer"], sort=False):
        why, methods = _REASONS.get(assignment, "as asked"), ", ".join(own["prompt"].unique())
        yield f"{model}: RGB takes layer {layer} ({why}) beside {methods}."
    alpha = results.table.query("prompt == 'rgb' and metric == 'alpha' and subset == 'reverse'")
    if assignment == "alpha":
        for model in alpha.loc[~(alpha["low"] * alpha["high"] > 0), "model"]:
            warn(f"{model}: the interval of RGB's alpha holds zero, so its assignment is unsure.")


def notes(run: Run, scoring: Scoring) -> Iterator[str]:
    """Which alignment and crop were used, and what was left out."""
    dataset, options = run.dataset, run.engine.options
    if dataset.has("pairs"):
        most = ceiling(pair_table(dataset.samples))
        yield f"One map used twice can reach an ML-SRA of {most:.1f} at most."
    for name, model in run.models.items():
        if dataset.has("depth"):
            space = scoring.align or natural_alignment(model.kind)
            yield f"{name}: aligned in {space}; crop: {scoring.crop or dataset.crop}."
        if dataset.has("twin") and not run.has_twins(model, run.methods[0]):
            yield f"{name} has no saved maps of the twins, so the scores that need them are absent."
    if dataset.unsure:
        yield f"{dataset.unsure} pairs are marked unsure, and are left out."
    yield from dataset.notes
    if (options.resize, options.precision) != ("640x480", "float32"):
        yield f"Resize rule: {options.resize}; precision: {options.precision}."
