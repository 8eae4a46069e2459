"""The runner gives a model's map of a sample under a prompt: from the store, or from a pass."""

import contextlib
import sys
import tempfile
import uuid
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from mdnb.core.depthmap import Prediction
from mdnb.core.errors import ModelError, note
from mdnb.datasets.sample import Sample
from mdnb.engine import adoption, behaviour, maps
from mdnb.engine.inference import Backend, backend_for, infer
from mdnb.engine.options import RunOptions
from mdnb.engine.passes import Pass, keep
from mdnb.engine.store import Store, folder_of
from mdnb.io.fingerprints import Fingerprints
from mdnb.methods.prompts import Prompt
from mdnb.models.base import Model


class Runner:
    """Collects the passes that are requested, and runs those that the store lacks.

    Results that are not `stored`, or that nothing identifies, last only as long as the runner.
    """

    def __init__(self, options: RunOptions | None = None, stored: bool = True) -> None:
        self.options, self._stored = options or RunOptions(), stored
        self.checked: dict[Model, Model] = {}
        self.passes: dict[Model, dict[Pass, None]] = defaultdict(dict)  # in the order requested
        self._known: dict[tuple[str, ...], Pass] = {}  # so that a request is made once
        self._scratch = tempfile.TemporaryDirectory(prefix="mdnb-")
        self._stores = {True: Store(), False: Store(Path(self._scratch.name))}
        self._stand_ins: dict[object, str] = defaultdict(lambda: uuid.uuid4().hex)
        self._renewed: set[str] = set()  # the addresses that have been written

    def check(self, model: Model) -> Model:
        """The model as it is now, with the identity that its results are stored under."""
        if model not in self.checked:
            with contextlib.redirect_stdout(sys.stderr):  # what a user's code prints is no result
                self.checked[model] = behaviour.checked(model, self.options, self._stored)
        return self.checked[model]

    def _identity(self, part: Model | Prompt) -> dict[str, Any]:
        return part.identity or {"source": part.name, "run": self._stand_ins[part]}

    def request(
        self,
        model: Model,
        prompt: Prompt,
        wanted: Sequence[tuple[Sample, dict[str, str]]],
        fingerprints: Fingerprints,
    ) -> list[Pass]:
        """A pass for each sample, with the keys of the readouts that are wanted of it."""
        now = self.check(model)
        settings = {
            "model": self._identity(now),
            "precision": self.options.precision,
            "prompt": self._identity(prompt),
            "resize": self.options.resize,
        }
        store = self._stores[bool(self._stored and now.identity and prompt.identity)]
        folder, run, found = folder_of(settings), partial(self.run_now, model), []
        saved = model.saved[prompt.name] if model.saved else None
        files = saved.files([sample for sample, _ in wanted]) if saved else [None] * len(wanted)
        for (sample, keys), file in zip(wanted, files, strict=True):
            picture = fingerprints.digest(sample.image) if self._stored else sample.name
            its_map = saved.fingerprints.digest(file) if saved and file else ""
            address = f"{folder}/{'-'.join(filter(None, [picture, prompt.variant, its_map]))}"
            new = Pass(now, prompt, sample, keys, settings, store, address, file, run)
            each = self._known.setdefault((address, model.kind, *keys.values()), new)
            if not self.options.force or address in self._renewed:
                each.look_up()
            found.append(each)
        self.passes[model] |= dict.fromkeys(found)
        if saved:
            saved.fingerprints.save()
        fingerprints.save()
        return found

    def pending(self, model: Model) -> dict[str, list[Pass]]:
        """By address."""
        waiting = defaultdict(list)
        for each in self.passes[model]:
            if each.missing:
                waiting[each.address].append(each)
        return waiting

    def say_what_is_reused(self) -> None:
        if self.options.quiet:
            return
        for model, passes in self.passes.items():
            reused = {p.address: p.store for p in passes if p.values and not model.saved}
            if times := sorted(filter(None, (s.written(address) for address, s in reused.items()))):
                days = dict.fromkeys(str(date.fromtimestamp(t)) for t in (times[0], times[-1]))
                note(
                    f"{model.name}: reusing {len(times):,} passes stored on {' to '.join(days)}; "
                    "--force runs them again."
                )

    def _keep(self, alike: list[Pass], output: Prediction) -> None:
        address = alike[0].address
        keep(alike, output, replace=self.options.force and address not in self._renewed)
        self._renewed.add(address)

    def _finish_from_whole_maps(self, model: Model) -> None:
        """A map that was kept whole gives any further readout without the model."""
        for first, *others in self.pending(model).values():
            if first["whole"] and (npz := first.store.attachment(first.address, first["whole"])):
                self._keep([first, *others], maps.restore_whole(npz, model.kind))

    def _infer(self, model: Model, backend: Backend) -> None:
        waiting, quiet = self.pending(model), self.options.quiet
        interval = 0.1 if sys.stderr.isatty() else 10
        bar = tqdm(None, model.name, len(waiting), unit="pass", mininterval=interval, disable=quiet)

        def finished(each: Pass, output: Prediction) -> None:
            self._keep(waiting[each.address], output)
            bar.update()

        def run(passes: Sequence[Pass]) -> None:
            if distinct := list({each.address: each for each in passes}.values()):
                infer(distinct, finished, self.options, backend)

        with bar:
            if not self.options.force:
                adoption.adopt([each for alike in waiting.values() for each in alike], run)
            run([each for alike in waiting.values() for each in alike if each.missing])

    def run(self, *models: Model) -> dict[str, str]:
        """Run what is pending for these models, or for all. Returns why any of them failed."""
        counts, failures = {}, dict[str, str]()
        for model in models or list(self.passes):
            self._finish_from_whole_maps(model)
            if count := len(self.pending(model)):
                counts[model] = count
                stored = len({each.address for each in self.passes[model]}) - count
                what = "maps to read" if model.saved else "passes to run"
                if not self.options.quiet:
                    note(f"{model.name}: {count:,} {what}, {stored:,} stored")
        if not counts:
            return failures
        with contextlib.redirect_stdout(sys.stderr), backend_for(self.options) as backend:
            for model in counts:
                try:
                    self._infer(model, backend)
                except ModelError as error:
                    failures[model.name] = str(error)
        return failures

    def run_now(self, model: Model) -> None:
        """For a pass that could not be planned."""
        if failures := self.run(model):
            raise ModelError(failures[model.name])
