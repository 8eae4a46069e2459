"""`evaluate`, `probe` and `layers`: from names to results."""

import contextlib
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mdnb.apps.evaluation import Evaluation
from mdnb.apps.photos import Photo, in_own_units
from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError, held_warnings, warn
from mdnb.datasets import DatasetSpec, load_dataset
from mdnb.engine.options import RunOptions
from mdnb.io.images import Picture
from mdnb.methods import METHODS
from mdnb.methods.givenmasks import Masks
from mdnb.methods.painting import paint
from mdnb.methods.prompts import PromptSpec
from mdnb.models import ModelSpec, as_list, resolve_models
from mdnb.models import model as identify
from mdnb.report.notes import verdicts
from mdnb.scores.base import Scoring
from mdnb.scores.results import BASELINE, COLUMNS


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
    by: str | None = None,
    rows: str | os.PathLike[str] | None = None,
    quiet: bool = False,
    preprocess: Callable[[Any], Any] | None = None,
) -> pd.DataFrame:
    """Score models on a dataset, running only the passes that are not stored yet.

    Each argument means what the flag of `mdnb eval` with its name means. A model or a prompt may
    also be a callable, and a model a `torch.nn.Module`, with `preprocess` as in `mdnb.model`.

    Returns:
        The tidy table. `attrs["notes"]` says which assignment, alignment and crop were used, and
        gives the verdicts. `attrs["failures"]` gives the reason for each model that failed while
        others finished. `attrs["scores"]` is a flat dict for a logger, with keys such as
        `lvp/ml_sra` and `rgb/sra1/reverse`. With `quiet`, no warning is shown either, and
        `attrs["warnings"]` lists them.
    """
    with contextlib.ExitStack() as stack:
        cautions = stack.enter_context(held_warnings()) if quiet else []
        options = RunOptions(resize, precision, device, batch_size, scheduler, force, quiet)
        found, failures = resolve_models(models, larger, trust_remote_code, preprocess)
        asked = as_list(prompts)
        if "label-free" in asked:
            asked.append("lvp")  # given as a prompt, it brings LVP's rows with it
        asked += [*as_list(methods), *(["controls"] if controls else [])]
        evaluation = Evaluation(
            found,
            load_dataset(dataset, limit),
            asked,
            options,
            Scoring(str(assignment), align, crop),
            masks and str(masks),
            by,
            Path(rows).expanduser() if rows else None,
        )
        table = _table(evaluation)
        table.attrs["scores"] = _flat_scores(table, with_model=len(found) + len(failures) > 1)
        table.attrs["failures"] = failures | evaluation.run.failures
        for reason in table.attrs["failures"].values():
            warn(reason)
    table.attrs["warnings"] = cautions
    return table


def _table(evaluation: Evaluation) -> pd.DataFrame:
    tables, judged, groups = [], list[str](), evaluation.groups
    for results in evaluation.results():
        judged += verdicts(results)
        tables += [part.table.assign(group=group) for group, part in results.split(groups).items()]
        del results
    if not tables:
        name = evaluation.run.dataset.name
        raise MdnbError(f"Nothing that was asked for can be scored on {name}.")
    table = pd.concat(tables, ignore_index=True)[COLUMNS + BASELINE + (["group"] if groups else [])]
    table.attrs["notes"] = [*evaluation.notes, *judged]
    return table


class _Shared(dict[str, float]):
    """pandas copies a table's `attrs` at every step, which would make a long one quadratic."""

    def __deepcopy__(self, _: object) -> "_Shared":
        return self


def _flat_scores(table: pd.DataFrame, with_model: bool) -> dict[str, float]:
    """Values under keys of the form `[MODEL/]METHOD/METRIC[/SUBSET][/GROUP]`."""
    scores = _Shared()
    for row in table.to_dict("records"):
        parts = [row["model"]] if with_model else []
        parts += [row["prompt"], row["metric"]]
        if row["subset"] != "overall":
            parts.append(row["subset"])
        if row.get("group", "all") != "all":
            parts.append(row["group"])
        scores["/".join(parts)] = float(row["value"])
    return scores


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
    found, options = identify(model, larger=larger), RunOptions(resize, precision, device)
    passes = Photo.of(image).passes(found, options, METHODS["lvp"])
    return Depths(passes.map("rgb").values, passes.map("lvp").values)


class _Layers(NamedTuple):
    front: Array
    back: Array
    glass: Array


class TwoDepths(_Layers):
    """The nearest surface, what is seen through the glass, and where the glass is."""

    outcome = ""


def layers(
    image: Picture,
    model: ModelSpec = "dpt",
    *,
    mask: Array | None = None,
    larger: str | None = None,
    resize: str = "640x480",
    precision: str = "float32",
    device: str = "auto",
) -> TwoDepths:
    """Both depths of one picture by the method `auto`, in at most three passes of the model.

    Args:
        image: As for `probe`.
        model: Anything that `mdnb.model` takes or returns.
        mask: A boolean array of the upright image's shape, true on glass. With it the glass
            finder is not run, which makes this the method `paint`.

    Returns:
        `(front, back, glass)`, at the image's size and in the model's units. The result's
        `outcome` says where they came from: `own layers`,
        `looks through`, `reports the pane`, `no glass` or, with a warning, `no second surface`.
        But for a model's own layers, `front` is never farther than `back`, and both are the
        model's own map wherever the boolean `glass` is false.
    """
    found, options = identify(model, larger=larger), RunOptions(resize, precision, device)
    photo, method = Photo.of(image), METHODS["auto"]
    if mask is not None:
        given = np.asarray(mask)
        if given.dtype != bool or given.shape != photo.sample.size[::-1]:
            raise MdnbError(
                f"The mask is {given.dtype} of shape {given.shape}; it must be bool of shape "
                f"{photo.sample.size[::-1]}."
            )
        method = paint(Masks(lambda _: given))
    both = in_own_units(method, photo.passes(found, options))
    assert both.glass is not None
    if both.outcome == "no second surface":
        warn(f"{found.name} shows no second surface at the glass, so both depths are its own map.")
    result = TwoDepths(both.layers[0].values, both.layers[1].values, both.glass)
    result.outcome = both.outcome
    return result
