"""Take the scores' readouts from each method's prediction, into a record a model and image."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from tqdm import tqdm

from mdnb.core.depthmap import Prediction
from mdnb.core.errors import MdnbError
from mdnb.datasets.sample import Sample
from mdnb.engine.readouts import Readout, label_key
from mdnb.engine.run import Run, prompts_of
from mdnb.engine.store import folder_of
from mdnb.io.files import digest
from mdnb.methods.base import Method
from mdnb.methods.prompts import PromptSpec
from mdnb.models.base import Model

Job = tuple[Method, Readout]
# Fewer images get no progress bar, or a chapter's output would depend on the machine's speed.
_MANY_IMAGES = 200


def _keys(
    run: Run, model: Model, sample: Sample, jobs: Iterable[Job], prompts: dict[Method, list[str]]
) -> dict[Job, str]:
    """Each covers all that can change the value. A job whose code has no version gets none."""

    @cache
    def of_label(label: str) -> str:
        return digest(label_key(sample, label, run.dataset.fingerprints))

    @cache
    def of_pass(prompt: PromptSpec, twin: bool) -> str:
        """The small copy is in it, so a pass that was run again with another result has another."""
        each = run.stored(model, prompt, run.twins[sample.name] if twin else sample)
        copies = ["sketch", "own sketch", "own glass"] if each["layer count"] else ["sketch"]
        return " ".join([each.address, *(str(each[name]) for name in copies)])

    def of_passes(method: Method, twin: bool) -> list[str]:
        own = run.own_prompt(model, method, run.twins[sample.name] if twin else sample)
        return [of_pass(prompt, twin) for prompt in (*prompts[method], own) if prompt]

    keys = {}
    for method, readout in jobs:
        if method.version is not None and readout.version is not None:
            stamps = [*map(of_label, (*readout.labels, *method.peeks)), *of_passes(method, False)]
            if "twin" in readout.labels:
                stamps += of_passes(method, True)
            inputs = f"{method.version} {readout.version} {model.kind} {' '.join(stamps)}"
            keys[method, readout] = f"{method.name} {readout.name} {digest(inputs)}"
    return keys


def _computed(run: Run, model: Model, sample: Sample, jobs: Iterable[Job]) -> dict[Job, Any]:
    view, twin = run.view(model, sample), run.view(model, run.twins.get(sample.name, sample))

    @cache
    def predict(method: Method, of_twin: bool, to_fit: bool) -> Prediction:
        passes = twin if of_twin else view
        if to_fit:  # in the model's units, so that it gets the kind of fit that the RGB map gets
            return predict(method, of_twin, False).in_units_of(passes.map())
        return method.predict(passes)

    values = {}
    for method, readout in jobs:
        to_fit = "depth" in readout.labels or "layers" in readout.labels
        more = [predict(method, True, to_fit)] if "twin" in readout.labels else []
        values[method, readout] = readout.read(sample, predict(method, False, to_fit), *more)
    return values


def _due(jobs: Iterable[Job], sample: Sample) -> list[Job]:
    return [job for job in jobs if all(map(sample.label, job[1].labels))]


def read_predictions(run: Run, model: Model, jobs: Sequence[Job]) -> dict[Job, list[Any]]:
    """For each job, a value for each sample that has the readout's labels."""
    samples, options = run.dataset.samples, run.runner.options
    prompts = {method: [prompt.name for prompt in prompts_of([method])] for method, _ in jobs}
    first = run.stored(model, "rgb", samples[0])
    store, settings = first.store, first.settings | {"prompt": {"source": "methods"}}
    folder, quiet = folder_of(settings), options.quiet or len(samples) < _MANY_IMAGES
    found: dict[Job, list[Any]] = {job: [] for job in jobs}

    def look_up(sample: Sample, due: Sequence[Job]) -> tuple[dict[Job, str], str, dict[str, Any]]:
        keys, rgb = _keys(run, model, sample, due, prompts), run.stored(model, "rgb", sample)
        address = f"{folder}/{rgb.address.rpartition('/')[2]}"
        return keys, address, {} if options.force else store.read(address, set(keys.values()))

    def unread(method: Method) -> Iterator[Sample]:
        for sample in samples:
            due = [job for job in _due(found, sample) if job[0] is method]
            keys, _, stored = look_up(sample, due)
            if missing := [job for job in due if keys.get(job) not in stored]:
                yield sample
                if any("twin" in readout.labels for _, readout in missing):
                    yield run.twins[sample.name]

    for method in (method for method in prompts if method.last_prompt):
        run.run_last_passes(model, method, unread(method))

    title = f"Scoring {model.name}"
    for sample in tqdm(samples, title, unit="image", delay=5, mininterval=5, disable=quiet):
        due = _due(found, sample)
        keys, address, stored = look_up(sample, due)
        values = _computed(run, model, sample, [job for job in due if keys.get(job) not in stored])
        if new := {keys[job]: value for job, value in values.items() if job in keys}:
            with contextlib.suppress(MdnbError):  # they follow from the passes: only time is lost
                provenance = settings | {"image": sample.image.name}
                store.write(address, provenance, new, options.force)
        for job in due:
            found[job].append(values[job] if job in values else stored[keys[job]])
    run.dataset.fingerprints.save()
    return found
