"""`evaluate` and `probe`: from names to results."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError, warn
from mdnb.datasets import DatasetSpec, load_dataset
from mdnb.engine.options import RunOptions
from mdnb.engine.passes import Engine
from mdnb.engine.pictures import both_maps
from mdnb.engine.run import Run, covers, prompts_of
from mdnb.io.images import Picture, read_image
from mdnb.methods import METHODS, MethodSpec, resolve_methods
from mdnb.methods.prompts import PromptSpec
from mdnb.models import ModelSpec
from mdnb.models import model as identify
from mdnb.models.specs import as_list, resolve_models
from mdnb.report import notes
from mdnb.report.verdicts import verdict
from mdnb.scores.base import Scoring
from mdnb.scores.results import BASELINE, COLUMNS
from mdnb.scores.scoring import checked, score


def evaluate(
    models: ModelSpec | Iterable[ModelSpec] = "dpt",
    dataset: DatasetSpec = "glassrooms",
    *,
    prompts: PromptSpec | Iterable[PromptSpec] = ("rgb", "lvp"),
    methods: str | Iterable[str] = (),
    limit: int | None = None,
    larger: str | None = None,
    controls: bool = False,
    masks: str | None = None,
    assignment: str | int = "alpha",
    align: str | None = None,
    crop: str | None = None,
    resize: str = "640x480",
    precision: str = "float32",
    device: str = "auto",
    batch_size: int | None = None,
    scheduler: str | None = None,
    trust_remote_code: bool = False,
    force: bool = False,
) -> pd.DataFrame:
    """Score models on a dataset, running only the passes that are not stored yet.

    Each argument means what the flag of `mdnb eval` with its name means. A model or a prompt may
    also be a callable.

    Returns:
        The tidy table. `attrs["notes"]` says which assignment, alignment and crop were used, and
        gives the verdicts. `attrs["failures"]` gives the reason for each model that failed while
        others finished.
    """
    engine = Engine(RunOptions(resize, precision, device, batch_size, scheduler, force))
    found, failures = resolve_models(models, larger, trust_remote_code)
    data = load_dataset(dataset, limit)
    if not data.labels:
        raise MdnbError(f"{data.name} has no labels to score against.")
    scoring = Scoring(str(assignment), align, crop)
    checked(scoring, data)

    asked: list[MethodSpec] = as_list(prompts)
    if "label-free" in asked:
        asked.append("lvp")  # given as a prompt, it brings LVP's rows with it
    asked += as_list(methods)
    if controls:
        asked.append("controls")
    if masks:
        asked.append("mask-predicted")
    label_free = prompts_of([METHODS["label-free"]])
    if data.labels == {"mask"} and all(covers(each, data.samples, label_free) for each in found):
        asked.append("label-free")  # or nothing would be scored against the masks
    run = Run(engine, data, found, resolve_methods(asked, data, found, masks and str(masks)))
    notes.warn_about_dataset(data)
    engine.say_what_is_reused()

    results = score(run.finish(), scoring)
    if results.table.empty:
        raise MdnbError(f"Nothing that was asked for can be scored on {data.name}.")
    notes.warn_if_reversed(results)
    table = results.table[[*COLUMNS, *BASELINE]]
    judged = table.query("metric == 'ml_sra' and subset == 'overall'")
    table.attrs["notes"] = [
        *notes.notes(run, results, scoring),
        *(
            f"Verdict on {name}, {method}: {verdict(results, name, method)}"
            for name, method in zip(judged["model"], judged["prompt"], strict=True)
            if not method.startswith("control-")
        ),
    ]
    table.attrs["failures"] = failures | run.failures
    for reason in table.attrs["failures"].values():
        warn(reason)
    return table


class Depths(NamedTuple):
    """A model's raw float output for the RGB image and for its Laplacian, at the image's size."""

    rgb: Array
    lvp: Array


def probe(
    image: Picture,
    model: ModelSpec = "dpt",
    *,
    larger: str | None = None,
    resize: str = "640x480",
    precision: str = "float32",
    device: str = "auto",
) -> Depths:
    """Run a model on one picture and on its Laplacian.

    Args:
        image: A path, a PIL image, or an array (8 or 16 bits, or floats in 0..1). EXIF rotation
            is applied.
        model: Anything that `mdnb.model` takes or returns.

    Returns:
        `(rgb, lvp)`, two float arrays of the image's size, as the model gave them.
        `mdnb.model(model).kind` says whether they are `disparity`, `depth` or `metres`.
    """
    options = RunOptions(resize, precision, device)
    file = Path(image) if isinstance(image, str | os.PathLike) else None
    pixels, name = read_image(image, upright=True), file.name if file else "the image"
    rgb, lvp = both_maps(identify(model, larger=larger), pixels, name, options, file)
    return Depths(rgb.values, lvp.values)
