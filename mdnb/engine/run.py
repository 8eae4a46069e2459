"""Some models, under some methods, on one dataset."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from mdnb.core.arrays import Array
from mdnb.core.errors import ModelError, some, warn
from mdnb.core.prediction import Prediction
from mdnb.datasets.sample import Dataset, Sample
from mdnb.engine import layers
from mdnb.engine.passes import Engine, StoredMap
from mdnb.engine.plan import Known, Ticket
from mdnb.methods.base import Method
from mdnb.methods.prompts import Prompt, PromptSpec, resolve_prompt
from mdnb.models.base import Model

_MAP_FAULTS = {
    "flat": "are constant, so all their pairs tie and score 0",
    "coarse": "have only 8 bits, which makes ties; save floats or 16 bits",
}


def prompts_of(methods: Sequence[Method]) -> list[Prompt]:
    """The passes that the methods ask for, RGB first."""
    specs = ["rgb", *(spec for method in methods for spec in method.prompts)]
    return list({prompt.name: prompt for prompt in map(resolve_prompt, specs)}.values())


def covers(model: Model, samples: Sequence[Sample], prompts: Sequence[Prompt]) -> bool:
    """False for a folder of maps that has none for a prompt. A few missing maps are an error."""
    return not model.saved or all(model.saved.has_any(prompt.name, samples) for prompt in prompts)


class Run:
    """Asks the engine for every pass that the methods need. `finish` has them run."""

    def __init__(
        self, engine: Engine, dataset: Dataset, models: Sequence[Model], methods: Sequence[Method]
    ) -> None:
        self.engine, self.dataset, self.methods = engine, dataset, methods
        self.models = {model.name: model for model in models}
        self.failures: dict[str, str] = {}
        self.twins = {s.name: s.without_glass() for s in dataset.with_labels("twin")}
        self._tickets: dict[tuple[Model, str, str], Ticket] = {}
        self._known: Known = {}
        self._on_twins: set[tuple[Model, str]] = set()
        self._own_prompts: dict[tuple[Method, str], Prompt | None] = {}
        for method in methods:
            if method.helper and method.helper not in models and any(self._able(method)):
                self._ask(method.helper, resolve_prompt("rgb"), self._shots(method))
                if method.own_prompt:  # which cannot be planned before the helper has answered
                    engine.run_now(method.helper)
        for model in models:
            try:
                self._ask_for(model)
            except ModelError as error:
                self.failures[model.name] = f"{model.name}: {error}"
                engine.drop(model)

    def _able(self, method: Method) -> list[Model]:
        """A folder of maps cannot look at a picture that a method makes."""
        return [model for model in self.models.values() if not (model.saved and method.own_prompt)]

    def _shots(self, method: Method) -> list[Sample]:
        return [*self.dataset.samples, *(self.twins.values() if method.on_twins else ())]

    def _ask(self, model: Model, prompt: Prompt, samples: Sequence[Sample]) -> None:
        tickets = self.engine.ask(model, prompt, self.dataset, samples, self._known)
        for sample, ticket in zip(samples, tickets, strict=True):
            self._tickets[model, prompt.name + prompt.variant, sample.name] = ticket

    def own_prompt(self, model: Model, method: Method, sample: Sample) -> Prompt | None:
        """It is the same for every model."""
        if method.own_prompt and (method, sample.name) not in self._own_prompts:
            self._own_prompts[method, sample.name] = method.own_prompt(View(self, model, sample))
        return self._own_prompts.get((method, sample.name))

    def _ask_for(self, model: Model) -> None:
        twins = list(self.twins.values())
        for prompt in prompts_of(self.methods):
            self._ask(model, prompt, self.dataset.samples)
            if twins and covers(model, twins, [prompt]):
                self._ask(model, prompt, twins)
                self._on_twins.add((model, prompt.name))
        for method in self.methods:
            if method.own_prompt and model in self._able(method):
                for sample in self._shots(method):
                    if own := self.own_prompt(model, method, sample):
                        self._ask(model, own, [sample])

    def finish(self) -> "Run":
        """A model that fails is left out, unless all of them do."""
        self.failures |= self.engine.run()
        helpers_failed = self.failures.keys() - self.models.keys()
        self.models = {name: m for name, m in self.models.items() if name not in self.failures}
        if helpers_failed or not self.models:
            raise ModelError("\n".join(self.failures.values()))
        self.methods = [
            method
            for method in self.methods
            if not (method.helper and method.helper.name in self.failures)
            and any(self.outputs(model, method) for model in self.models.values())
        ]
        for model in self.models.values():
            self._warn_about_maps(model)
            self._warn_about_order(model)
        return self

    def _layered(self, model: Model) -> list[Ticket]:
        tickets = (self._tickets[model, "rgb", sample.name] for sample in self.dataset.samples)
        return [ticket for ticket in tickets if ticket.source.layered]

    def outputs(self, model: Model, method: Method) -> set[str]:
        """What a method gives with this model. A native one gives nothing with a single map."""
        if model not in self._able(method):
            return set()
        if not method.native:
            return set(method.outputs)
        tickets, found = self._layered(model), set()
        if any(ticket.source.values[layers.COUNT] > 1 for ticket in tickets):
            found |= {"front", "back"}
        if any(ticket["own glass"] for ticket in tickets):
            found |= {"front", "glass"}
        return found

    def _warn_about_order(self, model: Model) -> None:
        counts = [ticket.source.values[layers.RISE] for ticket in self._layered(model)]
        larger, smaller = sum(each[0] for each in counts), sum(each[1] for each in counts)
        nearer, farther = (larger, smaller) if model.kind == "disparity" else (smaller, larger)
        if nearer > 2 * farther:
            warn(
                f"{model.name}: its last layer is mostly nearer than its first. Layers go nearest "
                "first, and are scored as given. If that map is no layer but, say, a confidence, "
                "return the depth alone."
            )

    def _warn_about_maps(self, model: Model) -> None:
        own = {key[1:]: t.source.values for key, t in self._tickets.items() if key[0] is model}
        for fault, text in _MAP_FAULTS.items():
            if found := [
                f"{image} ({p})" for (p, image), values in own.items() if values.get(fault)
            ]:
                warn(f"{model.name}: {len(found)} of {len(own)} maps {text}: {some(found, 3)}.")

    def has_twins(self, model: Model, method: Method) -> bool:
        asked = prompts_of([method])
        return method.on_twins and all((model, prompt.name) in self._on_twins for prompt in asked)

    def ticket(self, model: Model, spec: PromptSpec, sample: Sample) -> Ticket:
        """Of a finished pass. One that was not planned is run now."""
        if isinstance(spec, str) and (model, spec, sample.name) in self._tickets:
            return self._tickets[model, spec, sample.name]
        prompt = resolve_prompt(spec)
        key = model, prompt.name + prompt.variant, sample.name
        if key not in self._tickets:
            self._ask(model, prompt, [sample])
            self.engine.run_now(model)
        return self._tickets[key]


class View:
    """What a method sees: one sample in front of one model."""

    def __init__(self, run: Run, model: Model, sample: Sample) -> None:
        self.sample, self._run, self._model = sample, run, model
        self._maps: dict[int, StoredMap] = {}

    @cached_property
    def points(self) -> Array:
        return self.sample.points

    def map(self, prompt: PromptSpec = "rgb", model: Model | None = None) -> StoredMap:
        model = model or self._model
        ticket = self._run.ticket(model, prompt, self.sample)
        new = StoredMap(self._run.engine, model, self.points, ticket)
        return self._maps.setdefault(id(ticket), new)

    def own(self) -> Prediction:
        return self.map().own()

    @cached_property
    def twin(self) -> "View":
        return View(self._run, self._model, self._run.twins[self.sample.name])


@dataclass(frozen=True)
class Trial:
    """One method on one sample: what a score reads."""

    view: View
    method: Method

    @property
    def sample(self) -> Sample:
        return self.view.sample

    @cached_property
    def prediction(self) -> Prediction:
        return self.method.predict(self.view)

    @cached_property
    def twin(self) -> "Trial":
        """The same method on the same scene without its glass."""
        return Trial(self.view.twin, self.method)
