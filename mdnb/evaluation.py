"""`evaluate`: from names to the tidy table."""

from collections.abc import Iterable

import pandas as pd

from mdnb.core.dense import ALIGNMENTS
from mdnb.core.errors import MdnbError, unknown, warn
from mdnb.datasets import DatasetSpec, load_dataset
from mdnb.datasets.sample import Dataset, Sample
from mdnb.engine.options import RunOptions
from mdnb.engine.run import as_list, measure, resolve_models
from mdnb.methods.prompts import PromptSpec
from mdnb.models import ModelSpec
from mdnb.scores.masks import MaskSource
from mdnb.scores.ordinal import ASSIGNMENTS, MASK_PROMPTS
from mdnb.scores.table import Scoring, score
from mdnb.segmenters import predicted_masks

_DERIVED = (*MASK_PROMPTS, "label-free")


def _check(dataset: Dataset, scoring: Scoring, derived: bool) -> None:
    """Before any pass, so that a slip in an option does not cost a run."""
    if scoring.assignment not in ASSIGNMENTS:
        raise unknown("assignment", scoring.assignment, ASSIGNMENTS)
    if scoring.align and scoring.align not in ALIGNMENTS:
        raise unknown("alignment", scoring.align, ALIGNMENTS)
    depth = dataset.samples[0].depth
    if not dataset.labels:
        raise MdnbError(f"{dataset.name} has no labels to score against.")
    if not depth and (scoring.align or scoring.crop):
        raise MdnbError(f"--align and --crop need dense depth, which {dataset.name} lacks.")
    if depth and scoring.crop and scoring.crop not in depth.protocol.crops:
        raise unknown(f"crop for {dataset.name}", scoring.crop, depth.protocol.crops)
    if derived and not dataset.two_layers:
        raise MdnbError(f"Controls, masks and label-free need two layers; {dataset.name} has one.")


def _mask_sources(
    prompts: list[PromptSpec], masks: str | None, dataset: Dataset, device: str
) -> dict[str, MaskSource]:
    sources: dict[str, MaskSource] = {}
    if "mask-true" in prompts:
        next((sample for sample in dataset.samples if not sample.mask), dataset.samples[0]).glass()
        sources["mask-true"] = Sample.glass
    if masks:
        sources["mask-predicted"] = predicted_masks(str(masks), dataset, device)
    elif "mask-predicted" in prompts:
        raise MdnbError("mask-predicted needs --masks: a folder of masks, or a segmenter.")
    return sources


def evaluate(
    models: ModelSpec | Iterable[ModelSpec] = "dpt",
    dataset: DatasetSpec = "glassrooms",
    *,
    prompts: PromptSpec | Iterable[PromptSpec] = ("rgb", "lvp"),
    limit: int | None = None,
    larger: str | None = None,
    controls: bool = False,
    masks: str | None = None,
    assignment: str = "alpha",
    align: str | None = None,
    crop: str | None = None,
    resize: str = "640x480",
    precision: str = "float32",
    device: str = "auto",
    batch_size: int | None = None,
    scheduler: str | None = None,
    trust_remote_code: bool = False,
) -> pd.DataFrame:
    """Score models on a dataset, running only the passes that are not stored yet.

    Each argument means what the flag of `mdnb eval` with its name means. A model or a prompt may
    also be a callable.

    Returns:
        The tidy table. `attrs["notes"]` says which assignment, alignment and crop were used.
        `attrs["failures"]` gives the reason for each model that failed while others finished.
    """
    options = RunOptions(resize, precision, device, batch_size, scheduler)
    asked: list[PromptSpec] = as_list(prompts)
    resolved, failures = resolve_models(models, larger, trust_remote_code)
    data = load_dataset(dataset, limit)
    scoring = Scoring(assignment, align, crop, controls, "label-free" in asked)
    derived = bool(controls or masks) or any(prompt in _DERIVED for prompt in asked)
    _check(data, scoring, derived)
    scoring.masks.update(_mask_sources(asked, masks, data, options.runtimes[0].device))
    # Every other prompt is paired with RGB, so RGB always runs.
    passes = ["rgb", *(p for p in asked if p not in _DERIVED), *["lvp"] * scoring.label_free]
    run = measure(resolved, data, passes, options, sketches=derived)
    table = score(run, scoring)
    if (resize, precision) != ("640x480", "float32"):
        table.attrs["notes"].append(f"Resize rule: {resize}; precision: {precision}.")
    table.attrs["failures"] = failures | run.failures
    for reason in table.attrs["failures"].values():
        warn(reason)
    return table
