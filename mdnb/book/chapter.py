"""What a chapter declares that it needs, and the measurements that it makes."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import yaml
from IPython.core.getipython import get_ipython

from mdnb.book.parameters import FIGURES_VARIABLE, check_injected
from mdnb.core.depthmap import DepthMap, Prediction
from mdnb.core.errors import MdnbError, ModelError, held_warnings, unknown, warn
from mdnb.datasets import DatasetSpec, is_full_md3k, load_dataset
from mdnb.datasets.sample import LABELS, Dataset, Sample
from mdnb.engine import features
from mdnb.engine.options import RunOptions
from mdnb.engine.run import Run, covers, prompts_of
from mdnb.engine.runner import Runner
from mdnb.io.files import bundled
from mdnb.methods import MethodSpec, resolve_methods
from mdnb.models import resolve_models
from mdnb.models.base import Model
from mdnb.models.finder import finder
from mdnb.report import figures, notes
from mdnb.report.display import say
from mdnb.report.formats import markdown_text
from mdnb.report.names import named
from mdnb.report.verdicts import FEWEST_SCENES
from mdnb.scores.base import Scoring
from mdnb.scores.results import Results
from mdnb.scores.scoring import score

SHARED: dict[str, Any] = {
    "models": (),
    "dataset": "glassrooms",
    "limit": None,
    "larger": None,
    "options": {},
}
REFERENCES = ("dpt", "zoedepth")


@dataclass(frozen=True)
class Need:
    """One measurement of a chapter. A build runs the passes of all of them first.

    Args:
        methods: Besides RGB: names as `--method` and `--prompt` take them, `controls` or `all`.
        dataset: By default, the chapter's.
        limit: The number of images; by default, the chapter's.
        twins: Whether the methods are also run on the dataset's twins.
        masks: Where `mask-predicted` and `paint` get their masks.
        features: Whether it asks for the models' features, in place of maps.
        passes: The most that it may cost a model. It takes as many images as fit.
    """

    methods: Sequence[MethodSpec] = ("lvp",)
    dataset: DatasetSpec | None = None
    limit: int | None = None
    twins: bool = True
    masks: str = ""
    features: bool = False
    passes: int | None = None

    def ask(self, runner: Runner, dataset: Dataset, models: Sequence[Model]) -> Run:
        """Plan its passes, for those of the models that can give them."""
        if not self.twins:
            dataset = replace(
                dataset, samples=tuple(replace(s, twin=None) for s in dataset.samples)
            )
        if self.features:
            run = Run(runner, dataset, (), ())
            for model in filter(features.has_features, models):
                run.request(model, features.LATENTS, dataset.samples)
            return run
        methods = resolve_methods(self.methods, dataset, models, self.masks)
        if self.passes:
            each = len(prompts_of(methods)) + sum(bool(m.own_prompt) for m in methods)
            costs = accumulate(each * (2 if sample.twin else 1) for sample in dataset.samples)
            dataset = dataset.limited(max(1, sum(cost <= self.passes for cost in costs)))
        able = [model for model in models if covers(model, dataset.samples, prompts_of(methods))]
        methods = [m for m in methods if m.helper in able or m.helper not in models]
        try:
            return Run(runner, dataset, able, methods)
        except ModelError as error:
            if not any(method.helper is finder() for method in methods):
                raise
            # A book of a plain function must build without PyTorch.
            warn(f"{error} The method auto is left out.")
            runner.passes.pop(finder(), None)
            return Run(runner, dataset, able, [m for m in methods if m.helper is not finder()])


@dataclass(frozen=True, eq=False)
class Measurement(Results):
    """`Results`, with the dataset and the maps that they came from."""

    _run: Run

    @classmethod
    def _of(cls, run: Run, scoring: Scoring | None = None) -> "Measurement":
        if run.models:
            notes.warn_about_maps(run.finish())
            notes.check_crop(run, scoring or Scoring())
        results = score(run, scoring)
        return cls(results.name, results.methods, results.scored, run)

    @property
    def dataset(self) -> Dataset:
        """Its `samples` have a `name`, `pairs`, `glass()`, and `depth` or `layers` to `read`."""
        return self._run.dataset

    @property
    def models(self) -> list[str]:
        """The names of those that were measured."""
        return list(self._run.models)

    def prediction(self, model: str, method: str, sample: Sample) -> Prediction:
        """Its `layers`, as small maps, and its `glass` if the method finds any."""
        (chosen,) = (each for each in self._run.methods if each.name == method)
        return chosen.predict(self._run.view(self._run.models[model], sample))

    def map(self, model: str, method: str, sample: Sample) -> DepthMap:
        """The method's own map, as a small copy with `values`, `disparity()` and `resized`."""
        return self.prediction(model, method, sample).layers[0]

    @cached_property
    def twins(self) -> "Measurement":
        """The same, on the scenes without their glass. Images are named as their scenes are."""
        run = self._run
        dataset = replace(run.dataset, samples=tuple(run.twins.values()))
        models = [m for m in run.models.values() if all(run.has_twins(m, x) for x in run.methods)]
        found = self._of(Run(run.runner, dataset, models, run.methods))
        for rows in found.scored.values():
            rows["image"] = rows["scene"] = rows["image"].str.removesuffix("-twin")
        return found


def run_options(options: Mapping[str, Any]) -> tuple[RunOptions, bool]:
    """From a notebook's `options`: how to run, and whether a checkpoint's code is trusted."""
    settings, known = dict(options), [each.name for each in fields(RunOptions)]
    trusted = settings.pop("trust_remote_code", False)
    if (vector := settings.pop("figures", None)) and vector not in figures.VECTOR_TYPES:
        raise unknown("format of figures", vector, figures.VECTOR_TYPES)
    if others := sorted(settings.keys() - known):
        raise unknown("option", others[0], [*known, "trust_remote_code", "figures"])
    return RunOptions(**settings), trusted


class Study:
    """A chapter's declaration. Make it in a cell tagged `needs`, which a build reads first.

    Args:
        namespace: The notebook's `globals()`, for `models`, `dataset`, `limit`, `larger` and
            `options`.
        takes: The labels of which a dataset must have one. Empty for frames without labels.
        wants: Further labels that parts of the chapter use.
        needs: Its measurements, by name. By default, `main` is RGB and LVP on its dataset.
    """

    def __init__(
        self,
        namespace: Mapping[str, Any],
        takes: Sequence[str] = ("pairs",),
        wants: Sequence[str] = (),
        **needs: Need | None,
    ) -> None:
        check_injected(namespace)
        self._given = {name: namespace.get(name, usual) for name, usual in SHARED.items()}
        self._takes, self._wants = takes, wants
        self.needs = {name: need for name, need in ({"main": Need()} | needs).items() if need}
        self.options, self._trusted = run_options(self._given["options"])
        if get_ipython():
            figures.use_theme(self._given["options"].get("figures") or os.getenv(FIGURES_VARIABLE))

    @property
    def requirement(self) -> str:
        return " or ".join(LABELS[label] for label in self._takes) or "frames without labels"

    def accepts(self, dataset: Dataset) -> bool:
        return any(map(dataset.has, self._takes)) if self._takes else not dataset.labels

    @cached_property
    def dataset(self) -> Dataset:
        """The chapter's own, cut to its limit."""
        dataset = load_dataset(self._given["dataset"])
        if not self.accepts(dataset):
            raise MdnbError(f"This chapter needs {self.requirement}, which {dataset.name} lacks.")
        return dataset.limited(self._given["limit"])

    def source_of(self, need: Need) -> tuple[DatasetSpec, int | None]:
        return need.dataset or self._given["dataset"], need.limit or self._given["limit"]

    @cached_property
    def models(self) -> list[Model]:
        """Each has a `name`, and a `kind` of output."""
        specs = self._given["models"]
        if isinstance(specs, str) and specs.startswith("["):  # as `papermill -p` passes a list
            specs = yaml.safe_load(specs)
        models, failures = resolve_models(specs, self._given["larger"], self._trusted)
        if failures:
            raise ModelError("\n".join(failures.values()))
        return models

    @property
    def like_for_like(self) -> bool:
        """Whether this is the whole of MD-3K under the paper's protocol."""
        return is_full_md3k(self.dataset) and self.options.resize == "640x480"

    def measure(self, need: str | Need = "main", **scoring: Any) -> Measurement:
        """Score a need, running only the passes that are missing.

        `scoring` takes `assignment`, `align` and `crop`, as `mdnb.evaluate` does.
        """
        need = self.needs[need] if isinstance(need, str) else need
        with held_warnings() as cautions:
            # A runner of its own, since a model may have changed since the last cell.
            run = need.ask(Runner(self.options), load_dataset(*self.source_of(need)), self.models)
            notes.warn_about_dataset(run.dataset)
            found = Measurement._of(run, Scoring(**scoring))
        for message in cautions:
            say(f"**Caution.** {markdown_text(message)}")
        if run.failures:
            raise ModelError("\n".join(run.failures.values()))
        for model in self.models:
            if model.name not in found.models:
                say(f"{named(model.name)} has no saved maps for this part.")
        return found

    def references(self, need: str = "main") -> Measurement:
        """A need's scores for DPT and ZoeDepth, if their passes are stored. It runs none.

        One that is among the chapter's own models is left out.
        """
        asked, options = self.needs[need], replace(self.options, force=False)
        dataset, own = load_dataset(*self.source_of(asked)), [model.name for model in self.models]
        others = [model for model in resolve_models(REFERENCES)[0] if model.name not in own]
        planned = asked.ask(Runner(options), dataset, others).runner
        stored = [model for model in others if not planned.pending(model)]
        with held_warnings():
            return Measurement._of(asked.ask(Runner(options), dataset, stored))

    @property
    def is_reference(self) -> bool:
        """Whether it measures only DPT and ZoeDepth, on the renders that come with the book."""
        own_data = not self.dataset.fingerprints.folder.is_relative_to(bundled("data"))
        return not own_data and all(model.name in REFERENCES for model in self.models)

    def beside(self, own: Results, stored: Results) -> list[Results]:
        """Stored results on real pictures lead, unless the reader brought a model or a dataset."""
        if own.name == stored.name:
            return [own]
        return [stored, own] if self.is_reference else [own, stored]

    def features(self, need: str = "main") -> dict[str, dict[str, dict[str, Any]]]:
        """By model and image: `cka` for each block, and four pictures of the features."""
        asked = self.needs[need]
        run = asked.ask(Runner(self.options), load_dataset(*self.source_of(asked)), self.models)
        return {
            model.name: {sample.name: run.features(model, sample) for sample in run.dataset.samples}
            for model in filter(features.has_features, self.models)
        }

    def introduce(self, dataset: Dataset | None = None, intervals: bool = True) -> None:
        """Say what this run of the chapter measures, and what its dataset lacks."""
        own = self.dataset
        dataset, options = dataset or own, self.options
        models = " and ".join(named(model.name) for model in self.models)
        who = f"measures {models} on" if self.needs else "runs no model, and describes"
        text = f"This page {who} {len(dataset.samples):,} images of {named(dataset.name)}"
        if (options.resize, options.precision) != (RunOptions.resize, RunOptions.precision):
            text += f", at size {options.resize} in {options.precision}"
        if intervals:
            text += (
                ". Brackets and bars are 95% intervals, and *blind* is the best that "
                "[a map with no knowledge of glass](../book/primer.md#blind-maps) gets"
            )
        say(f"{text}.")
        if lacking := [LABELS[label] for label in self._wants if not own.has(label)]:
            say(f"{named(own.name)} has no {' or '.join(lacking)}; what needs them is left out.")
        if intervals and len(dataset.samples) < FEWEST_SCENES:
            say(f"**Caution.** Fewer than {FEWEST_SCENES} images are too few to tell anything.")
