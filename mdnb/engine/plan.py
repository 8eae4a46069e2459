"""Work out which passes a question needs, and which the store already has."""

import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from mdnb.core.depthmap import Kind
from mdnb.core.errors import warn
from mdnb.datasets.sample import Sample
from mdnb.engine import features, layers
from mdnb.engine.options import RunOptions
from mdnb.engine.readouts import WHOLE, MapReadout, readouts_for
from mdnb.engine.store import Store, shelf
from mdnb.io.fingerprints import Fingerprints
from mdnb.methods.prompts import Prompt
from mdnb.models.base import Model


@dataclass(eq=False, slots=True)
class Pass:
    """One model on one prompted image. Samples with the same pixels share it."""

    sample: Sample
    prompt: Prompt
    settings: dict[str, Any]
    store: Store
    address: str
    saved_map: Path | None
    forced: bool  # what is stored is to be replaced
    readouts: dict[str, MapReadout] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)

    @property
    def layered(self) -> bool:
        """Whether the model is known to have given several layers, or a mask."""
        return layers.COUNT in self.values

    def lacks(self, readouts: Iterable[MapReadout], layered: bool) -> list[MapReadout]:
        return [r for r in readouts if r.key not in self.values and (layered or not r.layered)]

    @property
    def missing(self) -> list[MapReadout]:
        return self.lacks(self.readouts.values(), self.layered)

    def keep(self, output: Any, **facts: Any) -> None:
        """Store what is missing, read from the model's `output`."""
        facts |= layers.facts(output)
        missing = self.lacks(self.readouts.values(), self.layered or layers.COUNT in facts)
        values = {readout.key: readout.compute(output) for readout in missing}
        provenance = {**self.settings, "image": self.sample.image.name}
        self.values |= self.store.write(self.address, provenance, values | facts, self.forced)
        self.forced = False

    def attachment(self, key: str) -> bytes | None:
        """A readout's file. If that is lost, the readout is missing again."""
        content = self.store.attachment(self.address, self.values[key])
        if content is None:
            warn(f"The {key} of {self.address} is lost or damaged, and is recomputed.")
            del self.values[key]
        return content


@dataclass(frozen=True, slots=True)
class Ticket:
    """A sample's claim on a pass: the key of each readout that it wants, by name."""

    source: Pass
    keys: dict[str, str]

    def __getitem__(self, readout: str) -> Any:
        return self.source.values[self.keys[readout]]


class Wanted(NamedTuple):
    """The readouts of one sample. Its passes share them, so they are never changed in place."""

    keys: dict[str, str]  # by name
    readouts: dict[str, MapReadout]  # by key

    @classmethod
    def of(cls, named: dict[str, MapReadout]) -> "Wanted":
        keys = {name: readout.key for name, readout in named.items()}
        return cls(keys, {readout.key: readout for readout in named.values()})


Known = dict[tuple[str, Kind], Wanted]  # by a sample's name, within one dataset


class Plan:
    """The passes of one model. Results that must not outlive the call go to `scratch`."""

    def __init__(self, model: Model, options: RunOptions, scratch: Store) -> None:
        self.model, self.options = model, options
        self.passes: dict[str, Pass] = {}
        self._store, self._scratch = Store(), scratch
        self._identity = model.identity or {"source": model.name, "run": uuid.uuid4().hex}
        former = model.former_identity
        if former and self._store.inherits(former, self._identity):
            self._identity = former

    def _wanted(
        self, sample: Sample, prompt: Prompt, fingerprints: Fingerprints, whole: bool, known: Known
    ) -> Wanted:
        if prompt is features.LATENTS:
            return Wanted.of(features.READOUTS)
        if self.model.masks:
            return Wanted.of({"whole": WHOLE})
        kind = self.model.kind
        if whole:
            return Wanted.of(readouts_for(sample, kind, fingerprints) | {"whole": WHOLE})
        if (sample.name, kind) not in known:
            known[sample.name, kind] = Wanted.of(readouts_for(sample, kind, fingerprints))
        return known[sample.name, kind]

    def add(
        self,
        samples: Sequence[Sample],
        prompt: Prompt,
        fingerprints: Fingerprints,
        whole: bool = False,
        known: Known | None = None,
    ) -> list[Ticket]:
        """A ticket for each sample. With `whole`, the maps are also kept at their full size."""
        known = {} if known is None else known
        settings = {
            "model": self._identity,
            "precision": self.options.precision,
            "prompt": prompt.identity or {"source": prompt.name, "run": uuid.uuid4().hex},
            "resize": self.options.resize,
        }
        store = self._store if self.model.identity and prompt.identity else self._scratch
        folder, tickets = shelf(settings), []
        saved = self.model.saved[prompt.name] if self.model.saved else None
        files = saved.files(samples) if saved else [None] * len(samples)
        for sample, file in zip(samples, files, strict=True):
            address = f"{folder}/{fingerprints.digest(sample.image)}"
            if prompt.variant:
                address += f"-{prompt.variant}"
            if saved and file:
                address += f"-{saved.fingerprints.digest(file)}"
            new = Pass(sample, prompt, settings, store, address, file, self.options.force)
            wanted = self._wanted(sample, prompt, fingerprints, whole, known)
            tickets.append(self._look_up(new, wanted))
        if saved:
            saved.fingerprints.save()
        fingerprints.save()
        return tickets

    def _look_up(self, new: Pass, wanted: Wanted) -> Ticket:
        shared = self.passes.setdefault(new.address, new)
        lacking = shared.lacks(wanted.readouts.values(), shared.layered)
        if lacking and not shared.forced:
            stored = shared.store.read(shared.address, {readout.key for readout in lacking})
            shared.values = stored | shared.values
        shared.readouts = shared.readouts | wanted.readouts if shared.readouts else wanted.readouts
        return Ticket(shared, wanted.keys)

    @property
    def pending(self) -> list[Pass]:
        """Grouped by image, so that each is decoded once; and by size, so that batches fill."""
        waiting = [each for each in self.passes.values() if each.missing]
        first_seen: dict[Path, int] = {}
        for each in waiting:
            first_seen.setdefault(each.sample.image, len(first_seen))
        waiting.sort(key=lambda each: first_seen[each.sample.image])
        if self.options.resize == "native":
            waiting.sort(key=lambda each: each.sample.size)
        return waiting
