"""The engine: every network pass is asked for here, and comes back as a stored map."""

import io
import sys
import tempfile
from collections.abc import Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap, Kind
from mdnb.core.errors import ModelError
from mdnb.datasets.sample import Dataset, Sample
from mdnb.engine import features, runner, sketch
from mdnb.engine.options import RunOptions
from mdnb.engine.plan import Plan, Ticket
from mdnb.engine.store import Store
from mdnb.methods.prompts import Prompt
from mdnb.models.base import Model


class Engine:
    """Collects the passes that are asked for, and runs those that the store lacks."""

    def __init__(self, options: RunOptions | None = None) -> None:
        self.options = options or RunOptions()
        self._plans: dict[Model, Plan] = {}
        self._scratch = tempfile.TemporaryDirectory(prefix="mdnb-")

    def plan(self, model: Model) -> Plan:
        if model not in self._plans:
            self._plans[model] = Plan(model, self.options, Store(Path(self._scratch.name)))
        return self._plans[model]

    def ask(
        self, model: Model, prompt: Prompt, dataset: Dataset, samples: Sequence[Sample]
    ) -> list[Ticket]:
        return self.plan(model).add(samples, prompt, dataset.fingerprints)

    def drop(self, model: Model) -> None:
        self._plans.pop(model, None)

    def run(self) -> dict[str, str]:
        """Returns the reason for each model that failed."""
        return runner.execute(list(self._plans.values()))

    def run_now(self, model: Model) -> None:
        """For a pass that could not be planned."""
        if failures := runner.execute([self.plan(model)]):
            raise ModelError(failures[model.name])

    def say_what_is_reused(self) -> None:
        """mdnb cannot see every change to a user's model, so the user must be able to."""
        for model, plan in self._plans.items():
            reused = (each for each in plan.passes.values() if each.values and not model.saved)
            if times := sorted(filter(None, (p.store.written(p.address) for p in reused))):
                days = dict.fromkeys(str(date.fromtimestamp(t)) for t in (times[0], times[-1]))
                print(
                    f"{model.name}: reusing {len(times):,} passes stored on {' to '.join(days)}; "
                    "--force runs them again.",
                    file=sys.stderr,
                )

    def attachment(self, model: Model, ticket: Ticket, name: str) -> bytes:
        """A readout's file. If that is lost, its pass runs again."""
        while (content := ticket.source.attachment(ticket.keys[name])) is None:
            self.run_now(model)
        return content

    def features(self, model: Model, dataset: Dataset) -> dict[str, dict[str, Any]]:
        """For each sample, `cka` by block and the pictures of its features."""
        tickets = self.ask(model, features.LATENTS, dataset, dataset.samples)
        self.run_now(model)
        found = {}
        for sample, ticket in zip(dataset.samples, tickets, strict=True):
            files = {name: self.attachment(model, ticket, name) for name in features.PICTURES}
            pictures = {name: np.asarray(Image.open(io.BytesIO(f))) for name, f in files.items()}
            found[sample.name] = {"cka": ticket["cka"], **pictures}
        return found


class StoredMap(DepthMap):
    """The map of a pass. Its `values` are a small copy, and its readouts those of the whole."""

    def __init__(self, engine: Engine, model: Model, sample: Sample, ticket: Ticket) -> None:
        self.kind: Kind = model.kind
        self.ticket, self._engine, self._model, self._sample = ticket, engine, model, sample

    @cached_property
    def values(self) -> Array:  # type: ignore[override]
        if "sketch" not in self.ticket.keys:
            npz = self._engine.attachment(self._model, self.ticket, "whole")
            return sketch.restore_whole(npz, self.kind).values
        png = self._engine.attachment(self._model, self.ticket, "sketch")
        return sketch.restore(self.ticket["sketch"], png, self.kind).values

    def at(self, points: Array, size: tuple[int, int]) -> Array:
        """Exact at the sample's own pairs."""
        if "points" not in self.ticket.keys or not np.array_equal(points, self._sample.points):
            return super().at(points, size)
        stored = np.array(self.ticket["points"], float)  # null, which is sky, becomes NaN
        return np.where(np.isnan(stored), np.inf, stored)
