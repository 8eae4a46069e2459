"""What is read from a method's prediction. Each model and image has one record of these."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

from mdnb.datasets.sample import Sample
from mdnb.engine.readouts import label_key
from mdnb.engine.run import Run, Trial, View, prompts_of
from mdnb.engine.store import shelf
from mdnb.io.files import digest
from mdnb.methods.base import Method
from mdnb.methods.prompts import PromptSpec
from mdnb.models.base import Model

# Fewer images get no progress bar, or a chapter's output would depend on the machine's speed.
_MANY_IMAGES = 200


@dataclass(frozen=True, eq=False)
class Readout:
    """What a score keeps of a prediction.

    Attributes:
        read: From a trial to a small JSON value.
        labels: The labels that it reads. Samples without them are passed over.
        version: Values are stored under this, so change it with the code. With None, they are
            computed each time.
    """

    name: str
    read: Callable[[Trial], Any]
    labels: tuple[str, ...] = ()
    version: int | None = None


Job = tuple[Method, Readout]


class _Record:
    """The stored readouts of one model on one sample, beside its RGB pass."""

    def __init__(self, run: Run, model: Model, sample: Sample) -> None:
        self._run, self._model, self._sample = run, model, sample
        self._stamps: dict[object, str] = {}

    def _pass_stamp(self, prompt: PromptSpec, sample: Sample) -> str:
        """The sketch is in it, so a pass that was run again with another result has another."""
        if (prompt, sample.name) not in self._stamps:
            ticket = self._run.ticket(self._model, prompt, sample)
            stamp = f"{ticket.source.address} {ticket['sketch']}"
            if ticket.source.layered:
                stamp += f" {ticket['own sketch']} {ticket['own glass']}"
            self._stamps[prompt, sample.name] = stamp
        return self._stamps[prompt, sample.name]

    def _pass_stamps(self, method: Method, prompts: Sequence[str], sample: Sample) -> list[str]:
        own = self._run.own_prompt(self._model, method, sample)
        return [self._pass_stamp(prompt, sample) for prompt in (*prompts, own) if prompt]

    def _label_stamp(self, label: str) -> str:
        if label not in self._stamps:
            self._stamps[label] = digest(
                label_key(self._sample, label, self._run.dataset.fingerprints)
            )
        return self._stamps[label]

    def key(self, method: Method, readout: Readout, prompts: Sequence[str]) -> str | None:
        """Covers all that can change the value. None if that cannot be known."""
        if method.version is None or readout.version is None:
            return None
        stamps = [self._label_stamp(label) for label in (*readout.labels, *method.peeks)]
        stamps += self._pass_stamps(method, prompts, self._sample)
        if "twin" in readout.labels:
            stamps += self._pass_stamps(method, prompts, self._run.twins[self._sample.name])
        inputs = f"{method.version} {readout.version} {self._model.kind} {' '.join(stamps)}"
        return f"{method.name} {readout.name} {digest(inputs)}"

    def values(self, keys: Mapping[Job, str | None], folder: str) -> dict[Job, Any]:
        rgb = self._run.ticket(self._model, "rgb", self._sample).source
        address, force = (
            f"{folder}/{rgb.address.rpartition('/')[2]}",
            self._run.engine.options.force,
        )
        stored = {} if force else rgb.store.read(address, set(filter(None, keys.values())))
        view, trials = View(self._run, self._model, self._sample), dict[Method, Trial]()
        values, new = {}, {}
        for (method, readout), key in keys.items():
            if key in stored:
                values[method, readout] = stored[key]
                continue
            trial = trials.setdefault(method, Trial(view, method))
            values[method, readout] = readout.read(trial)
            if key:
                new[key] = values[method, readout]
        if new:
            provenance = _settings(rgb.settings) | {"image": self._sample.image.name}
            rgb.store.write(address, provenance, new, replace=force)
        return values


def _settings(of_rgb_pass: dict[str, Any]) -> dict[str, Any]:
    return of_rgb_pass | {"prompt": {"source": "methods"}}


def read_trials(run: Run, model: Model, jobs: Sequence[Job]) -> dict[Job, list[Any]]:
    """For each job, a value for each sample that has the readout's labels."""
    prompts = {method: [prompt.name for prompt in prompts_of([method])] for method, _ in jobs}
    folder = shelf(_settings(run.ticket(model, "rgb", run.dataset.samples[0]).source.settings))
    found: dict[Job, list[Any]] = {job: [] for job in jobs}
    title, samples = f"Scoring {model.name}", run.dataset.samples
    quiet = run.engine.options.quiet or len(samples) < _MANY_IMAGES
    for sample in tqdm(samples, title, unit="image", delay=5, mininterval=5, disable=quiet):
        record = _Record(run, model, sample)
        keys = {
            (method, readout): record.key(method, readout, prompts[method])
            for method, readout in found
            if all(map(sample.label, readout.labels))
        }
        for job, value in record.values(keys, folder).items():
            found[job].append(value)
    run.dataset.fingerprints.save()
    return found
