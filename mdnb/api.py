"""`evaluate`, `probe` and `layers`: from names to results."""

import contextlib
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError, MdnbWarning, warn
from mdnb.datasets import DatasetSpec, load_dataset
from mdnb.engine.options import RunOptions
from mdnb.engine.passes import Engine
from mdnb.engine.pictures import Sitting, sitting_of
from mdnb.engine.run import Run
from mdnb.io.images import Picture, read_image
from mdnb.methods.prompts import PromptSpec
from mdnb.models import ModelSpec
from mdnb.models import model as identify
from mdnb.models.specs import as_list, resolve_models
from mdnb.report import notes
from mdnb.report.evaluation import Asked, flat_scores, verdicts
from mdnb.report.rows import check_destination, rows_of, write_rows
from mdnb.scores.base import Scoring
from mdnb.scores.groups import groups_of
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
    with _held_back(quiet) as cautions:
        options = RunOptions(resize, precision, device, batch_size, scheduler, force, quiet)
        found, failures = resolve_models(models, larger, trust_remote_code, preprocess)
        data = load_dataset(dataset, limit)
        scoring = Scoring(str(assignment), align, crop)
        checked(scoring, data)
        groups = groups_of(data, by) if by else {}
        rows_file = Path(rows).expanduser() if rows else None
        if rows_file:
            check_destination(rows_file)

        asked = Asked(as_list(prompts), as_list(methods), controls, masks)
        run = asked.run(Engine(options), data, found)
        asked.check_native([run])
        table = _table(run, scoring, groups, rows_file)
        table.attrs["scores"] = flat_scores(table, with_model=len(found) + len(failures) > 1)
        table.attrs["failures"] = failures | run.failures
        for reason in table.attrs["failures"].values():
            warn(reason)
    table.attrs["warnings"] = cautions
    return table


@contextlib.contextmanager
def _held_back(quiet: bool) -> Iterator[list[str]]:
    """With `quiet`, mdnb's warnings are not shown. They fill the list when the block ends."""
    held: list[str] = []
    if not quiet:
        yield held
        return
    with warnings.catch_warnings(record=True, action="always", category=MdnbWarning) as caught:
        yield held
    for each in caught or ():
        if each.category is not MdnbWarning:
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
        elif str(each.message) not in held:
            held.append(str(each.message))


def _table(
    run: Run, scoring: Scoring, groups: dict[str, list[str]], rows_file: Path | None
) -> pd.DataFrame:
    """One model's rows are in memory at a time."""
    tables, rows, assigned, judged = [], [], list[str](), list[str]()
    for name in run.models:
        results = score(run, scoring, name)
        if not results.scored:
            continue
        notes.warn_if_reversed(results)
        assigned += notes.assignments(run, results, scoring.assignment)
        judged += verdicts(results)
        tables += [part.table.assign(group=group) for group, part in results.split(groups).items()]
        if rows_file:
            rows.append(rows_of(run, results, groups))
        del results
    if not tables:
        raise MdnbError(f"Nothing that was asked for can be scored on {run.dataset.name}.")
    if rows_file:
        write_rows(rows_file, rows)
    columns = [*COLUMNS, *BASELINE, "group"] if groups else [*COLUMNS, *BASELINE]
    table = pd.concat(tables, ignore_index=True)[columns]
    table.attrs["notes"] = [*assigned, *notes.notes(run, scoring), *judged]
    return table


def _sitting(image: Picture, model: ModelSpec, larger: str | None, options: RunOptions) -> Sitting:
    file = Path(image) if isinstance(image, str | os.PathLike) else None
    pixels, name = read_image(image), file.name if file else "the image"
    return sitting_of(identify(model, larger=larger), pixels, name, options, file)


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
    sitting = _sitting(image, model, larger, RunOptions(resize, precision, device))
    rgb, lvp = (sitting.map(prompt).resized(sitting.size) for prompt in ("rgb", "lvp"))
    return Depths(rgb.values, lvp.values)


class TwoDepths(NamedTuple):
    """The nearest surface, what is seen through the glass, and where the glass is."""

    front: Array
    back: Array
    glass: Array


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
    """Both depths of one picture by the method `auto`, in at most two passes of the model.

    Args:
        image: As for `probe`.
        model: Anything that `mdnb.model` takes or returns.
        mask: A boolean array of the upright image's shape, true on glass. With it the glass
            finder is not run, which makes this the method `paint`.

    Returns:
        `(front, back, glass)`, at the image's size. `back` is the model's own map. `front` is in
        the same units, is never farther, and equals it wherever the boolean `glass` is false.
    """
    sitting = _sitting(image, model, larger, RunOptions(resize, precision, device))
    if mask is not None:
        mask = np.asarray(mask)
        if mask.dtype != bool or mask.shape != sitting.size[::-1]:
            raise MdnbError(
                f"The mask is {mask.dtype} of shape {mask.shape}; it must be bool of shape "
                f"{sitting.size[::-1]}."
            )
    own = sitting.map("rgb").resized(sitting.size)
    found = sitting.painted_layers(own, mask)
    return TwoDepths(own.brought_forward(found.glass.values), own.values, found.ambiguous)
