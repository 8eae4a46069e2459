"""Measure models on a dataset, and hand back what the store holds for them."""

import os
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap
from mdnb.core.errors import MdnbError, ModelError, some, warn
from mdnb.datasets.sample import Dataset
from mdnb.engine import sketch
from mdnb.engine.options import RunOptions
from mdnb.engine.plan import Plan, Result
from mdnb.engine.runner import execute
from mdnb.engine.store import Store
from mdnb.methods.prompts import PromptSpec, resolve_prompt
from mdnb.models import ModelSpec, model
from mdnb.models.base import Model


def as_list(one_or_many: Any) -> list[Any]:
    single = isinstance(one_or_many, str | os.PathLike) or callable(one_or_many)
    return [one_or_many] if single or not isinstance(one_or_many, Iterable) else list(one_or_many)


def resolve_models(
    specs: ModelSpec | Iterable[ModelSpec], larger: str | None = None, trusted: bool = False
) -> tuple[list[Model], dict[str, str]]:
    """The models, and why others are out of reach. A mistake in any spec stops everything."""
    found: dict[str, Model] = {}
    failures = {}
    asked: list[ModelSpec] = as_list(specs)
    for spec in dict.fromkeys(asked):
        try:
            each = model(spec, larger=larger, trust_remote_code=trusted)
        except ModelError as error:
            failures[str(spec)] = str(error)
            continue
        if found.setdefault(each.name, each) is not each:
            raise MdnbError(f"Two models are called {each.name!r}. Name them, as in NAME=MODEL.")
    if not found:
        raise ModelError("\n".join(failures.values()) or "No model was given.")
    return list(found.values()), failures


def scratch_store() -> tuple[Store, Any]:
    """A store that disappears with the second value."""
    folder = tempfile.TemporaryDirectory(prefix="mdnb-")
    return Store(Path(folder.name)), folder


@dataclass
class Run:
    """The readouts of some models, under some prompts, on one dataset."""

    dataset: Dataset
    prompts: list[str]
    models: dict[str, Model]
    results: dict[str, dict[tuple[str, str], Result]] = field(repr=False)
    failures: dict[str, str]
    scratch: Any = field(default=None, repr=False)

    def readout(self, model: str, prompt: str, image: str, name: str) -> Any:
        return self.results[model][prompt, image][name]

    def points(self, model: str, prompt: str, image: str) -> Array:
        """Raw values, one row for each pair."""
        rows = self.readout(model, prompt, image, "points")
        return np.array([[np.inf if value is None else value for value in row] for row in rows])

    def sketch(self, model: str, prompt: str, image: str) -> DepthMap:
        result = self.results[model][prompt, image]
        png = result.source.store.picture(result.source.address, result["sketch"])
        if png is None:
            raise MdnbError(f"The stored sketch of {image} has just been removed. Run again.")
        return sketch.restore(result["sketch"], png, self.models[model].kind)


def _warn_about_maps(name: str, results: dict[tuple[str, str], Result]) -> None:
    for flag, text in (
        ("flat", "are constant, so all their pairs tie and score 0"),
        ("coarse", "have only 8 bits, which makes ties; save floats or 16 bits"),
    ):
        if flagged := [f"{i} ({p})" for (p, i), r in results.items() if r.source.values.get(flag)]:
            warn(f"{name}: {len(flagged)} of {len(results)} maps {text}: {some(flagged, 3)}.")


def measure(
    models: Sequence[Model],
    dataset: Dataset,
    prompts: Iterable[PromptSpec] = ("rgb", "lvp"),
    options: RunOptions | None = None,
    sketches: bool = False,
) -> Run:
    """Run what the store lacks. A model that fails is left out, unless all of them do."""
    resolved = [resolve_prompt(spec) for spec in dict.fromkeys(prompts)]
    names = [prompt.name for prompt in resolved]
    if len(set(names)) < len(names):
        raise MdnbError(f"Two prompts have one name: {some(names, 20)}. Rename one function.")
    scratch, lifetime = scratch_store()
    plans, results, failures = [], {}, {}
    for each in models:
        plan = Plan(each, options or RunOptions(), scratch)
        try:
            results[each.name] = plan.add(dataset, resolved, sketches)
            plans.append(plan)
        except ModelError as error:
            failures[each.name] = f"{each.name}: {error}"
    failures |= execute(plans)
    finished = {each.name: each for each in models if each.name not in failures}
    if failures and not finished:
        raise ModelError("\n".join(failures.values()))
    for name in finished:
        _warn_about_maps(name, results[name])
    return Run(dataset, names, finished, results, failures, lifetime)
