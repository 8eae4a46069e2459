"""A run: some models, under some methods, on one dataset."""

import io
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from PIL import Image

from mdnb.core.depthmap import Prediction
from mdnb.core.errors import ModelError
from mdnb.datasets.sample import Dataset, Sample
from mdnb.engine import features
from mdnb.engine.passes import Pass
from mdnb.engine.readouts import keys_for
from mdnb.engine.runner import Runner
from mdnb.methods.base import Method, Passes
from mdnb.methods.prompts import Prompt, PromptSpec, resolve_prompt
from mdnb.models.base import Model

_WHOLE = {"whole": "whole"}
_FEATURES = {name: name for name in ("cka", *features.PICTURES)}


def prompts_of(methods: Sequence[Method]) -> list[Prompt]:
    """The passes that the methods ask for, RGB first."""
    specs = ["rgb", *(spec for method in methods for spec in method.prompts)]
    return list({prompt.name: prompt for prompt in map(resolve_prompt, specs)}.values())


def covers(model: Model, samples: Sequence[Sample], prompts: Sequence[Prompt]) -> bool:
    """False for a folder of maps that has none for a prompt. A few missing maps are an error."""
    return not model.saved or all(model.saved.has_any(prompt.name, samples) for prompt in prompts)


class Run:
    """Requests every pass that the methods need. `finish` has them run.

    The methods work on small copies of the maps or, with `whole`, on the maps themselves. Those
    are large, so a pass that a method may not need is then left until it asks.
    """

    def __init__(
        self,
        runner: Runner,
        dataset: Dataset,
        models: Sequence[Model],
        methods: Sequence[Method],
        whole: bool = False,
    ) -> None:
        self.runner, self.dataset, self.methods, self._whole = runner, dataset, methods, whole
        self.models = {model.name: model for model in models}
        self.failures: dict[str, str] = {}
        self.twins = {s.name: s.without_glass() for s in dataset.with_labels("twin")}
        self.passes: dict[tuple[Model, str, str], Pass] = {}  # by model, prompt and sample
        self._keys: dict[tuple[str, str], dict[str, str]] = {}
        self._own_prompts: dict[tuple[Method, str], Prompt | None] = {}
        self._planned = () if whole else methods
        for method in self._planned:
            able = any(self._can_use(model, method) for model in models)
            if method.helper and method.helper not in models and able:
                self.request(method.helper, resolve_prompt("rgb"), self._samples_for(method))
                if method.own_prompt:  # which cannot be planned before the helper has answered
                    runner.run_now(method.helper)
        for model in models:
            try:
                self._plan(model)
            except ModelError as error:
                reason = str(error).removeprefix(f"{model.name} ")
                self.failures[model.name] = f"{model.name}: {reason}"
                runner.passes.pop(model, None)

    @staticmethod
    def _can_use(model: Model, method: Method) -> bool:
        """A folder of maps cannot look at a picture that a method makes."""
        return not (model.saved and method.own_prompt)

    def _samples_for(self, method: Method) -> list[Sample]:
        return [*self.dataset.samples, *(self.twins.values() if method.on_twins else ())]

    def _keys_for(self, model: Model, prompt: Prompt, sample: Sample) -> dict[str, str]:
        if prompt is features.LATENTS:
            return _FEATURES
        if self._whole or model.masks:
            return _WHOLE
        if (at := (sample.name, model.kind)) not in self._keys:
            self._keys[at] = keys_for(sample, model.kind, self.dataset.fingerprints)
        return self._keys[at]

    def request(self, model: Model, prompt: Prompt, samples: Sequence[Sample]) -> None:
        wanted = [(sample, self._keys_for(model, prompt, sample)) for sample in samples]
        found = self.runner.request(model, prompt, wanted, self.dataset.fingerprints)
        for sample, each in zip(samples, found, strict=True):
            self.passes[model, prompt.name + prompt.variant, sample.name] = each

    def own_prompt(self, model: Model, method: Method, sample: Sample) -> Prompt | None:
        """It is the same for every model."""
        if method.own_prompt and (method, sample.name) not in self._own_prompts:
            self._own_prompts[method, sample.name] = method.own_prompt(self.view(model, sample))
        return self._own_prompts.get((method, sample.name))

    def _plan(self, model: Model) -> None:
        twins = list(self.twins.values())
        for prompt in prompts_of(self.methods):
            self.request(model, prompt, self.dataset.samples)
            if twins and covers(model, twins, [prompt]):
                self.request(model, prompt, twins)
        for method in self._planned:
            if method.own_prompt and self._can_use(model, method):
                for sample in self._samples_for(method):
                    if own := self.own_prompt(model, method, sample):
                        self.request(model, own, [sample])

    def run_last_passes(self, model: Model, method: Method, samples: Iterable[Sample]) -> None:
        """Those that depend on the model's earlier answers, together rather than one by one."""
        for sample in samples:
            if method.last_prompt and (name := method.last_prompt(self.view(model, sample))):
                self.request(model, resolve_prompt(name), [sample])
        self.runner.run_now(model)

    def finish(self) -> "Run":
        """A model that fails is left out, unless all of them do."""
        self.failures |= self.runner.run()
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
        return self

    def outputs(self, model: Model, method: Method) -> set[str]:
        """What a method gives with this model. A native one gives nothing with a single map."""
        if not self._can_use(model, method):
            return set()
        if not method.native:
            return set(method.outputs)
        rgb, found = [self.stored(model, "rgb", sample) for sample in self.dataset.samples], set()
        if any((each["layer count"] or 1) > 1 for each in rgb):
            found |= {"front", "back"}
        if any(each["own glass"] for each in rgb):
            found |= {"front", "glass"}
        return found

    def has_twins(self, model: Model, method: Method) -> bool:
        twins = list(self.twins.values())
        return bool(twins) and method.on_twins and covers(model, twins, prompts_of([method]))

    def stored(self, model: Model, spec: PromptSpec, sample: Sample) -> Pass:
        """A finished pass. One that was not planned is run now."""
        if isinstance(spec, str) and (model, spec, sample.name) in self.passes:
            return self.passes[model, spec, sample.name]
        prompt = resolve_prompt(spec)
        key = model, prompt.name + prompt.variant, sample.name
        if key not in self.passes:
            self.request(model, prompt, [sample])
            self.runner.run_now(model)
        return self.passes[key]

    def view(self, model: Model, sample: Sample) -> Passes:
        """What methods see of a sample. It opens each map once."""
        opened: dict[Pass, Prediction] = {}

        def output(prompt: PromptSpec, other: Model | None) -> Prediction:
            if (each := self.stored(other or model, prompt, sample)) not in opened:
                opened[each] = each.output()
            return opened[each]

        return Passes(sample, output)

    def features(self, model: Model, sample: Sample) -> dict[str, Any]:
        """`cka` by block, and the pictures of the features."""
        each = self.stored(model, features.LATENTS, sample)
        files = {name: io.BytesIO(each.attachment(name)) for name in features.PICTURES}
        return {"cka": each["cka"]} | {k: np.asarray(Image.open(f)) for k, f in files.items()}
