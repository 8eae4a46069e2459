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
from mdnb.core.prediction import Prediction
from mdnb.datasets.sample import Dataset, Sample
from mdnb.engine import features, layers, runner, sketch
from mdnb.engine.options import RunOptions
from mdnb.engine.plan import Known, Plan, Ticket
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
        self,
        model: Model,
        prompt: Prompt,
        dataset: Dataset,
        samples: Sequence[Sample],
        known: Known | None = None,
    ) -> list[Ticket]:
        return self.plan(model).add(samples, prompt, dataset.fingerprints, known=known)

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
        for model, plan in () if self.options.quiet else self._plans.items():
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

    def __init__(self, engine: Engine, model: Model, points: Array, ticket: Ticket) -> None:
        self.kind: Kind = model.kind
        self.ticket, self._engine, self._model, self._points = ticket, engine, model, points

    def attachment(self, name: str) -> bytes:
        return self._engine.attachment(self._model, self.ticket, name)

    def holds(self, points: Array) -> bool:
        """Whether these are the points whose exact values were kept."""
        return "points" in self.ticket.keys and np.array_equal(points, self._points)

    @cached_property
    def values(self) -> Array:  # type: ignore[override]
        if "sketch" not in self.ticket.keys:
            return sketch.restore_whole(self.attachment("whole"), self.kind).values
        png = self.attachment("sketch")
        return sketch.restore(self.ticket["sketch"], png, self.kind).values

    def at(self, points: Array, size: tuple[int, int]) -> Array:
        """Exact at the sample's own pairs."""
        if not self.holds(points):
            return super().at(points, size)
        return _with_sky(self.ticket["points"])

    def own(self) -> Prediction:
        """All that the model gave: this map, any layers behind it, and any glass mask."""
        if not self.ticket.source.layered:
            return Prediction((self,))
        count, glass = self.ticket.source.values[layers.COUNT], None
        if self.ticket["own glass"]:
            glass = sketch.restore_glass(self.attachment("own glass"))
        return Prediction((self, *(_StoredLayer(self, i) for i in range(1, count))), glass)


class _StoredLayer(DepthMap):
    """A layer behind the `first` of a pass, kept as that is."""

    def __init__(self, first: StoredMap, index: int) -> None:
        self.kind, self._first, self._index = first.kind, first, index

    @cached_property
    def values(self) -> Array:  # type: ignore[override]
        png, stored = self._first.attachment("own sketch"), self._first.ticket["own sketch"]
        return sketch.restore_layer(stored, png, self.kind, self._index).values

    def at(self, points: Array, size: tuple[int, int]) -> Array:
        if not self._first.holds(points):
            return super().at(points, size)
        return _with_sky(self._first.ticket["own points"][self._index])


def _with_sky(stored: Any) -> Array:
    values = np.array(stored, float)  # null, which is sky, becomes NaN
    return np.where(np.isnan(values), np.inf, values)
