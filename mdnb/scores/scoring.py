"""Compute every score that a dataset's labels and a method's outputs allow."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import pandas as pd

from mdnb.core.errors import MdnbError, some, unknown, warn
from mdnb.datasets.sample import Dataset
from mdnb.engine.reading import read_predictions
from mdnb.engine.run import Run
from mdnb.methods import METHODS
from mdnb.methods.base import RGB, Method
from mdnb.models.base import Model
from mdnb.scores import SCORES
from mdnb.scores.base import Outcome, Score, Scoring
from mdnb.scores.depth_errors import BETWEEN_LAYERS
from mdnb.scores.pairs import ORDERS, pair_table, rgb_is_glass
from mdnb.scores.results import Results


def checked(scoring: Scoring, dataset: Dataset) -> Scoring:
    """With the dataset's usual crop. Call it before any pass, so that a slip costs no run."""
    depths = [sample.depth for sample in dataset.samples if sample.depth]
    if not depths and (scoring.align or scoring.crop):
        raise MdnbError(f"--align and --crop need dense depth, which {dataset.name} lacks.")
    if scoring.crop and scoring.crop not in depths[0].protocol.crops:
        raise unknown(f"crop for {dataset.name}", scoring.crop, depths[0].protocol.crops)
    return replace(scoring, crop=scoring.crop or dataset.crop)


def _allowed(run: Run, model: Model) -> Iterator[tuple[Score, Method]]:
    """Each score with the methods that it applies to, and then with its blind ones."""
    outputs = {method: run.outputs(model, method) for method in run.methods}
    for score in SCORES:
        labels = score.readout.labels
        methods = [
            method
            for method in run.methods
            if run.dataset.has(*labels)
            and set(score.outputs) <= outputs[method]
            and method.helper is not model
            and ("twin" not in labels or run.has_twins(model, method))
        ]
        if methods:
            methods += [METHODS[name] for name in score.blind if METHODS[name] not in methods]
        yield from ((score, method) for method in methods)


def _warn_of_images_without_rows(run: Run, score: Score, rows: pd.DataFrame) -> None:
    names = {sample.name for sample in run.dataset.with_labels(*score.readout.labels)}
    if left_out := sorted(names - set(rows["image"].unique() if len(rows) else ())):
        count = f"{len(left_out)} of {len(names)} images have {score.lacking}"
        warn(f"{count}, and are left out of the scores that need that: {some(left_out)}.")


def _rows_of(run: Run, model: Model, scoring: Scoring) -> dict[Score, pd.DataFrame]:
    samples_with = cache(run.dataset.with_labels)
    pairs_with = cache(lambda *labels: pair_table(samples_with(*labels)))
    frames, allowed = defaultdict(list), list(_allowed(run, model))
    values = read_predictions(run, model, [(method, each.readout) for each, method in allowed])

    @cache
    def swapped(method: Method) -> bool:
        if not method.paired or scoring.assignment in ("1", "2"):
            return method.paired and scoring.assignment == "1"
        if (method, ORDERS) in values:
            return rgb_is_glass(values[method, ORDERS], pairs_with("pairs"), scoring.assignment)
        # Without pairs, dense layers tell which of them the RGB map is nearer to.
        errors = filter(None, values.get((RGB, BETWEEN_LAYERS.readout), ()))
        return bool(sum(each["layer_position"] - 0.5 for each in errors) < 0)

    for each, method in allowed:
        labels, is_beside_rgb = each.readout.labels, method.paired and method.name not in each.blind
        read = samples_with(*labels), values[method, each.readout], pairs_with(*labels)
        rgb = values.get((RGB, each.readout)) if is_beside_rgb else None
        kind = (method.helper if method.paired and method.helper else model).kind
        rows = each.rows(Outcome(*read, kind, scoring, swapped(method), method.native, rgb))
        own_layer = 2 if swapped(method) else 1
        frames[each].append(rows.assign(model=model.name, prompt=method.name, own_layer=own_layer))
    return {each: pd.concat(frames.pop(each), ignore_index=True) for each in list(frames)}


def score(run: Run, scoring: Scoring | None = None, model: str | None = None) -> Results:
    """All the run's models, or only one: the rows of many models may not fit in memory."""
    scoring = checked(scoring or Scoring(), run.dataset)
    found = [
        _rows_of(run, run.models[name], scoring) for name in ([model] if model else run.models)
    ]
    scored = {}
    for each in SCORES:
        if frames := [own.pop(each) for own in found if each in own]:
            rows = pd.concat(frames, ignore_index=True)
            _warn_of_images_without_rows(run, each, rows)
            if len(rows):
                scored[each] = rows
    return Results(run.dataset.name, [method.name for method in run.methods], scored)
