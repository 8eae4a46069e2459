"""Gather a run's scores into the tidy table, with what a reader must be told about them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import pandas as pd

from mdnb.core.dense import natural_alignment
from mdnb.core.errors import warn
from mdnb.engine.run import Run
from mdnb.scores import ordinal, perimage
from mdnb.scores.controls import control_trials
from mdnb.scores.intervals import summarise
from mdnb.scores.labelfree import label_free
from mdnb.scores.masks import MaskSource, mask_overlaps, mask_trials
from mdnb.scores.trials import trials

COLUMNS = ["source", "dataset", "model", "prompt", "subset", "metric", "value", "low", "high", "n"]
_REVERSED_BELOW = 35  # percent on pairs that have one right answer


@dataclass(frozen=True)
class Scoring:
    assignment: str = "alpha"
    align: str | None = None
    crop: str | None = None
    controls: bool = False
    label_free: bool = False
    masks: dict[str, MaskSource] = field(default_factory=dict)


def _by_image(rows: pd.DataFrame, metrics: Sequence[str]) -> Iterator[pd.DataFrame]:
    for metric in metrics:
        yield summarise(rows, ["model", "prompt"], metric).assign(subset="overall", metric=metric)


def _warn_if_reversed(rows: pd.DataFrame) -> None:
    decided = rows[(rows["prompt"] == "rgb") & (rows["ties"] == 0)]
    for model, hits in decided.groupby("model")["sra2"]:
        if len(hits) >= 5 and hits.mean() < _REVERSED_BELOW:
            warn(
                f"{model} orders only {hits.mean():.0f}% of the unambiguous pairs correctly. "
                "Its direction is probably reversed: check --larger."
            )


def _assignment_notes(pairing: pd.DataFrame, layered: pd.DataFrame, rule: str) -> Iterator[str]:
    free = pairing[~pairing["prompt"].isin(ordinal.MASK_PROMPTS)]
    for (model, layer), rows in free.groupby(["model", "rgb_layer"], sort=False):
        why = "the sign of its alpha" if rule == "alpha" else "the better of the two"
        prompts = ", ".join(rows["prompt"].unique())
        yield f"{model}: RGB takes layer {layer} ({why}) beside {prompts}."
    alpha = layered.query("prompt == 'rgb' and metric == 'alpha' and subset == 'reverse'")
    unsure = alpha[~(alpha["low"] * alpha["high"] > 0) & alpha["model"].isin(free["model"])]
    for model in unsure["model"] if rule == "alpha" else ():
        warn(f"{model}: the interval of RGB's alpha holds zero, so its layer assignment is unsure.")


def _two_layers(run: Run, scoring: Scoring, notes: list[str]) -> Iterator[pd.DataFrame]:
    rows = trials(run)
    _warn_if_reversed(rows[rows["subset"] == "same"])
    derived = [mask_trials(run, prompt, masks) for prompt, masks in scoring.masks.items()]
    rows = pd.concat([rows, *([control_trials(run, rows)] if scoring.controls else []), *derived])
    layered = ordinal.by_subset(ordinal.with_alpha(rows), ["sra1", "sra2", "alpha", "ties"])
    yield layered
    pairing = ordinal.paired(rows, scoring.assignment)
    notes += _assignment_notes(pairing, layered, scoring.assignment)
    yield ordinal.by_subset(pairing, ["ml_sra"])
    for prompt, masks in scoring.masks.items():
        yield from _by_image(mask_overlaps(run, prompt, masks), ["mask_iou"])
    if scoring.label_free:
        sorted_pairs, sorted_images = label_free(run)
        yield ordinal.by_subset(sorted_pairs, ["ml_sra"])
        yield from _by_image(sorted_images, ["mask_iou"])
    notes.append(f"One map used twice can reach an ML-SRA of {ordinal.ceiling(rows):.1f} at most.")


def _one_layer(run: Run) -> pd.DataFrame:
    rows = trials(run)
    _warn_if_reversed(rows)
    return ordinal.by_subset(rows.assign(subset=rows["scene"], sra=rows["sra2"]), ["sra", "ties"])


def _parts(run: Run, scoring: Scoring, notes: list[str]) -> Iterator[pd.DataFrame]:
    dataset = run.dataset
    if dataset.two_layers:
        yield from _two_layers(run, scoring, notes)
        if dataset.has("layers"):
            yield from _by_image(perimage.layer_errors(run), perimage.LAYER_METRICS)
    elif dataset.has("orders"):
        yield _one_layer(run)
    if dataset.has("depth"):
        errors = perimage.dense_errors(run, scoring.align, scoring.crop)
        yield from _by_image(errors, perimage.ERRORS)
        for name, model in run.models.items():
            space = scoring.align or natural_alignment(model.kind)
            notes.append(f"{name}: aligned in {space}; crop: {scoring.crop or dataset.crop}.")
    if dataset.unsure:
        notes.append(f"{dataset.unsure} pairs are marked unsure, and are left out.")


def score(run: Run, scoring: Scoring | None = None) -> pd.DataFrame:
    """The tidy table. `attrs["notes"]` says which assignment, alignment and crop were used."""
    notes: list[str] = []
    parts = [part for part in _parts(run, scoring or Scoring(), notes) if len(part)]
    table = pd.concat(parts, ignore_index=True).assign(source="measured", dataset=run.dataset.name)
    # Models, and prompts within them, keep the order in which they were asked for.
    table = table.sort_values(
        ["model", "prompt"], key=lambda c: pd.Series(pd.factorize(c)[0], c.index)
    )
    table = table[COLUMNS].reset_index(drop=True)
    table.attrs["notes"] = notes
    return table
