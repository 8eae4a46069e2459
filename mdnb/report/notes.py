"""What a reader must be told beside a table of scores."""

from collections.abc import Iterator

from mdnb.core.dense import natural_alignment
from mdnb.core.errors import MdnbError, some, warn
from mdnb.datasets.sample import Dataset
from mdnb.engine.run import Run
from mdnb.models.base import Model
from mdnb.report.verdicts import verdict
from mdnb.scores.base import Scoring
from mdnb.scores.pairs import pair_table
from mdnb.scores.results import Results

_REVERSED_BELOW = 35  # percent on pairs that have one right answer
_MAP_FAULTS = {
    "flat": "are constant, so all their points tie",
    "coarse": "have only 8 bits, which makes ties; save floats or 16 bits",
    "last is zero": "have a last layer that is mostly 0, which in disparity is the sky; where a "
    "ray has no further surface, repeat the layer before",
}
_REASONS = {"alpha": "the sign of its alpha", "best": "the better of the two"}


def warn_about_dataset(dataset: Dataset) -> None:
    for gap in dataset.gaps():
        warn(gap)
    dataset.fingerprints.save()


def _warn_about_layers(run: Run, model: Model) -> None:
    rgb = [run.stored(model, "rgb", sample) for sample in run.dataset.samples]
    if not (layered := [each for each in rgb if each["layer count"]]):
        return
    larger, smaller = (sum(each["layers rise"][side] for each in layered) for side in (0, 1))
    nearer, farther = (larger, smaller) if model.kind == "disparity" else (smaller, larger)
    if nearer > 2 * farther:
        warn(
            f"{model.name}: its last layer is mostly nearer than its first. Layers go nearest "
            "first, and are scored as given. If that map is no layer but, say, a confidence, "
            "return the depth alone."
        )
    if listed := layered[0]["listed"]:
        count, *shape = listed
        warn(
            f"{model.name} returned {count} maps of shape {tuple(shape)}. They were taken for "
            "layers, and the first was scored as its depth. If they are side outputs, return the "
            "depth alone; if they are layers, return {'layers': maps}."
        )


def warn_about_maps(run: Run) -> None:
    """What is odd about each model's output, whether it has just run or was stored."""
    for model in run.models.values():
        own = {f"{key[2]} ({p.prompt.name})": p for key, p in run.passes.items() if key[0] is model}
        for fault, text in _MAP_FAULTS.items():
            if found := [name for name, each in own.items() if each[fault]]:
                warn(f"{model.name}: {len(found)} of {len(own)} maps {text}: {some(found, 3)}.")
        if empty := sum(each["empty"] or 0 for each in own.values()) / len(own):
            warn(
                f"{model.name}: {100 * empty:.2g}% of its pixels are 0 m or less. They count as no "
                "prediction, and are left out of dense scores and point clouds."
            )
        _warn_about_layers(run, model)


def check_crop(run: Run, scoring: Scoring) -> None:
    """Outside the window that a map covers, there is nothing to score."""
    cropped = next((each for each in run.passes.values() if each["cropped"]), None)
    if cropped and run.dataset.has("depth") and (scoring.crop or run.dataset.crop) == "none":
        raise MdnbError(
            f"The maps of {cropped.model.name} cover only KITTI's 1216x352 window, and the crop "
            "`none` would score the whole frame. Pass --crop eigen or --crop garg."
        )


def warn_if_reversed(results: Results) -> None:
    for model, rows in results.ordinary_pairs().groupby("model"):
        decided = rows.loc[rows["ties"] == 0, "sra2"]
        if len(decided) >= 5 and decided.mean() < _REVERSED_BELOW:
            warn(
                f"{model} orders only {decided.mean():.0f}% of the unambiguous pairs correctly. "
                "Its direction is probably reversed: check --larger."
            )
    for name, percent in results.reversed_fits().items():
        if 100 - percent < _REVERSED_BELOW:
            warn(
                f"{percent:.0f}% of {name}'s maps fit the true depth only with a negative scale, "
                "and are scored as constants. Its direction is probably reversed: check --larger."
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
    dataset, options = run.dataset, run.runner.options
    if dataset.has("pairs"):
        most = 100 * (pair_table(dataset.samples)["subset"] == "same").mean()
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


def verdicts(results: Results) -> Iterator[str]:
    judged = results.table.query("metric == 'ml_sra' and subset == 'overall'")
    for name, method in zip(judged["model"], judged["prompt"], strict=True):
        if not method.startswith("control-"):
            yield f"Verdict on {name}, {method}: {verdict(results, name, method)}"
