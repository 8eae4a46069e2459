"""A pass: one model on one prompted picture, and its record in the store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from mdnb.core.arrays import Array
from mdnb.core.depthmap import Prediction
from mdnb.core.errors import warn
from mdnb.datasets.sample import Sample
from mdnb.engine import maps
from mdnb.engine.readouts import AT_FULL_SIZE, facts
from mdnb.engine.store import Store
from mdnb.methods.prompts import Prompt
from mdnb.models.base import Model


@dataclass(eq=False, slots=True)
class Pass:
    """Passes on the same pixels have one address, and the network runs once for all of them."""

    model: Model
    prompt: Prompt
    sample: Sample
    keys: dict[str, str]  # of the readouts that it needs, by their names
    settings: dict[str, Any]
    store: Store
    address: str
    saved_map: Path | None
    run: Callable[[], None]  # runs whatever is pending for its model
    values: dict[str, Any] = field(default_factory=dict)  # by key

    def __getitem__(self, name: str) -> Any:
        """A readout, or None if it has no such readout."""
        return self.values.get(self.keys.get(name, name))

    @property
    def missing(self) -> list[str]:
        layered = "layer count" in self.values
        return [
            name
            for name, key in self.keys.items()
            if key not in self.values and (layered or not name.startswith("own "))
        ]

    def look_up(self) -> None:
        if missing := self.missing:
            self.values |= self.store.read(self.address, {self.keys[name] for name in missing})

    def attachment(self, name: str) -> bytes:
        """A readout's file. If that is lost, or was not bundled, the pass runs again."""
        while (content := self.store.attachment(self.address, self[name])) is None:
            warn(f"A map of {self.model.name} is not stored, or is damaged, and is recomputed.")
            del self.values[self.keys[name]]
            self.run()
        return content

    def _small(self, name: str, index: int) -> Array:
        png = self.attachment(name)  # first, since it may renew the readout
        return maps.restore_small(self[name], png, self.model.kind, index)

    def _layer(self, index: int) -> maps.StoredMap:
        name, at_pairs = "sketch", self["points"]
        if index:
            name, at_pairs = "own sketch", self["own points"] and self["own points"][index]
        load = partial(self._small, name, index)
        return maps.StoredMap(self.model.kind, load, self.sample, at_pairs)

    def output(self) -> Prediction:
        """What the model gave: at the sample's size if it was asked for whole, and else small."""
        if "whole" not in self.keys:
            layers = tuple(map(self._layer, range(self["layer count"] or 1)))
            glass = maps.decoded(self.attachment("own glass")) > 0 if self["own glass"] else None
            exact = {name: self.values[k] for name, k in self.keys.items() if k in self.values}
            return Prediction(layers, glass, exact)
        whole = maps.restore_whole(self.attachment("whole"), self.model.kind)
        if self.model.masks:
            return whole
        return Prediction(tuple(m.resized(self.sample.size) for m in whole.layers), whole.glass)


def keep(alike: Sequence[Pass], output: Prediction, replace: bool = False) -> None:
    """Read from an output what the passes at its address lack, and store that."""
    first, found = alike[0], facts(output) | dict(output.exact)
    for each in alike:
        for name, key in each.keys.items():
            wanted = not (output.is_one_map and name.startswith("own "))
            if wanted and key not in found and key not in each.values:
                found[key] = AT_FULL_SIZE[name](each.sample, output)
    provenance = {**first.settings, "image": first.sample.image.name}
    stored = first.store.write(first.address, provenance, found, replace)
    for each in alike:
        each.values |= stored
