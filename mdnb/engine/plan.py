"""Work out which passes a question needs, and which the store already has."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mdnb.core.errors import warn
from mdnb.datasets.sample import Dataset, Sample
from mdnb.engine.options import RunOptions
from mdnb.engine.readouts import Readout, readouts_for
from mdnb.engine.store import Store, shelf
from mdnb.methods.prompts import Prompt
from mdnb.models.base import Model

ALWAYS_SKETCHED = ("rgb", "lvp")


@dataclass(eq=False)
class Pass:
    """One model on one prompted image. Samples with the same pixels share it."""

    sample: Sample
    prompt: Prompt
    settings: dict[str, Any]
    store: Store
    address: str
    saved_map: Path | None
    readouts: dict[str, Readout] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)

    @property
    def missing(self) -> list[Readout]:
        return [readout for key, readout in self.readouts.items() if key not in self.values]


@dataclass(frozen=True)
class Result:
    """A sample's view of its pass."""

    source: Pass
    keys: dict[str, str]

    def __getitem__(self, readout: str) -> Any:
        return self.source.values[self.keys[readout]]


class Plan:
    """The passes of one model. Results that must not outlive the call go to `scratch`."""

    def __init__(self, model: Model, options: RunOptions, scratch: Store) -> None:
        self.model, self.options = model, options
        self._stores = {True: Store(), False: scratch}
        self._passes: dict[str, Pass] = {}

    def add(
        self, dataset: Dataset, prompts: Sequence[Prompt], sketches: bool
    ) -> dict[tuple[str, str], Result]:
        """The future results by prompt and image. `sketches` says that they will be opened."""
        results = {}
        for prompt in prompts:
            settings = {
                "model": self.model.identity
                or {"source": self.model.name, "run": uuid.uuid4().hex},
                "precision": self.options.precision,
                "prompt": prompt.identity or {"source": prompt.name, "run": uuid.uuid4().hex},
                "resize": self.options.resize,
            }
            folder, store = (
                shelf(settings),
                self._stores[bool(self.model.identity and prompt.identity)],
            )
            saved = self.model.saved[prompt.name] if self.model.saved else None
            files = saved.files(dataset.samples) if saved else [None] * len(dataset.samples)
            for sample, file in zip(dataset.samples, files, strict=True):
                address = f"{folder}/{dataset.fingerprints.digest(sample.image)}"
                if saved and file:
                    address += f"-{saved.fingerprints.digest(file)}"
                new = Pass(sample, prompt, settings, store, address, file)
                sketched = sketches or prompt.name in ALWAYS_SKETCHED
                wanted = readouts_for(sample, self.model.kind, dataset.fingerprints, sketched)
                results[prompt.name, sample.name] = self._look_up(new, wanted, sketches)
            if saved:
                saved.fingerprints.save()
        dataset.fingerprints.save()
        return results

    def _look_up(self, new: Pass, wanted: dict[str, Readout], sketches: bool) -> Result:
        shared = self._passes.setdefault(new.address, new)
        keys = {name: readout.key for name, readout in wanted.items()}
        if not all(key in shared.values for key in keys.values()):
            shared.values = shared.store.read(shared.address, set(keys.values())) | shared.values
        stored = shared.values.get(keys["sketch"]) if sketches else None
        if stored and not shared.store.picture(shared.address, stored):
            warn(f"{shared.address}-{stored['png']}.png is lost or damaged, and is recomputed.")
            del shared.values[keys["sketch"]]
        shared.readouts |= {r.key: r for r in wanted.values() if r.key not in shared.values}
        return Result(shared, keys)

    @property
    def pending(self) -> list[Pass]:
        """Grouped by image, so that each is decoded once; and by size, so that batches fill."""
        native = self.options.resize == "native"
        waiting = [each for each in self._passes.values() if each.missing]
        first_seen: dict[Path, int] = {}
        for each in waiting:
            first_seen.setdefault(each.sample.image, len(first_seen))
        return sorted(waiting, key=lambda p: (p.sample.size * native, first_seen[p.sample.image]))

    def __len__(self) -> int:
        return len(self._passes)
