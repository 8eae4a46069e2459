"""A notebook's parameters, checked, and the measurements that it makes with them."""

import sys
import warnings
from collections.abc import Sequence
from typing import Any

import yaml
from IPython.core.getipython import get_ipython

from mdnb.book.chapters import BOTH, CHAPTERS, Parameters
from mdnb.book.execution import assignments
from mdnb.core.errors import MdnbError, MdnbWarning, ModelError, unknown
from mdnb.datasets import DatasetSpec, is_full_md3k, load_dataset
from mdnb.datasets.sample import Dataset
from mdnb.engine.options import RunOptions
from mdnb.engine.run import Run, measure, resolve_models
from mdnb.methods.prompts import PromptSpec, resolve_prompt
from mdnb.models.base import Model
from mdnb.report import figures
from mdnb.report.display import named, say
from mdnb.report.formats import markdown_text

# These are checked where they are used, and may be given in more than one form.
_FLEXIBLE = ("models", "limit", "larger")
_FEW_IMAGES = 10


def check_parameters(defaults: Parameters, given: Parameters) -> None:
    for name, value in given.items():
        if name not in defaults:
            raise unknown("notebook parameter", name, defaults)
        if name not in _FLEXIBLE and type(value) is not type(defaults[name]):
            raise MdnbError(
                f"The notebook parameter {name} must be a {type(defaults[name]).__name__}, not "
                f"{value!r}. With papermill, pass lists and booleans through -y."
            )


def _check_injected() -> None:
    """Papermill only warns about a misspelled parameter, and then runs with the default."""
    cells = shell.user_ns.get("In", []) if (shell := get_ipython()) else []
    if len(cells) >= 3 and cells[-2].startswith("# Parameters\n"):
        check_parameters(assignments(cells[-3]), assignments(cells[-2]))


def covers(model: Model, dataset: Dataset, prompts: Sequence[PromptSpec]) -> bool:
    """False for a folder of maps that has none for a prompt. A few missing maps are an error."""
    saved = model.saved
    return not saved or all(saved.has_any(resolve_prompt(p).name, dataset.samples) for p in prompts)


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    """Ours belong on the page; others go to stderr, which the book leaves out."""
    if issubclass(category, MdnbWarning):
        say(f"**Caution.** {markdown_text(str(message))}")
    else:
        print(f"{category.__name__}: {message}", file=sys.stderr)


def caution_if_few(dataset: Dataset) -> None:
    if len(dataset.samples) < _FEW_IMAGES:
        say("**Caution.** So few images give intervals that are too narrow. No verdict is final.")


class Study:
    """The models and dataset of one chapter."""

    def __init__(
        self,
        chapter: str,
        models: Any,
        dataset: str,
        limit: int | None,
        larger: str | None,
        options: Parameters,
    ) -> None:
        _check_injected()
        if isinstance(models, str) and models.startswith("["):  # as `papermill -p` passes a list
            models = yaml.safe_load(models)
        for name in options.keys() - {"trust_remote_code", *vars(RunOptions())}:
            raise unknown("option", name, [*vars(RunOptions()), "trust_remote_code"])
        settings = dict(options)
        self.models, failures = resolve_models(
            models, larger, settings.pop("trust_remote_code", False)
        )
        if failures:
            raise ModelError("\n".join(failures.values()))
        self.options, self.limit = RunOptions(**settings), limit
        self.dataset = load_dataset(dataset, limit)
        if not CHAPTERS[chapter].takes(self.dataset):
            raise MdnbError(
                f"This chapter needs {CHAPTERS[chapter].wants}; {dataset} is of another kind."
            )
        if get_ipython():
            figures.use_theme()
            warnings.showwarning = _show_warning
            warnings.filterwarnings("ignore", "IProgress not found")  # text bars serve as well

    @property
    def like_for_like(self) -> bool:
        return is_full_md3k(self.dataset) and self.options.resize == "640x480"

    def introduce(self, dataset: Dataset | None = None, intervals: bool = True) -> None:
        """Say what this run of the chapter measures, on its whole dataset unless given a part."""
        dataset = dataset or self.dataset
        models = ", ".join(named(model.name) for model in self.models)
        text = f"*Measured* here: {models} on {named(dataset.name)}, "
        text += f"{len(dataset.samples):,} images"
        if (self.options.resize, self.options.precision) != (
            RunOptions.resize,
            RunOptions.precision,
        ):
            text += f", at size {self.options.resize} in {self.options.precision}"
        text += ". Brackets and bars are 95% intervals." if intervals else "."
        say(text)
        if intervals:
            caution_if_few(dataset)

    def measure(
        self,
        prompts: Sequence[PromptSpec] = BOTH,
        dataset: DatasetSpec | None = None,
        limit: int | None = None,
    ) -> Run:
        """On the chapter's dataset unless another is named. Only missing passes are run."""
        return self._measure(self.models, load_dataset(dataset or self.dataset, limit), prompts)

    def measure_if_possible(
        self,
        prompts: Sequence[PromptSpec] = BOTH,
        dataset: DatasetSpec | None = None,
        limit: int | None = None,
    ) -> Run | None:
        """As `measure`, but without the folders of maps that have none for it."""
        data = load_dataset(dataset or self.dataset, limit)
        able = [model for model in self.models if covers(model, data, prompts)]
        for model in self.models:
            if model not in able:
                say(f"{named(model.name)} has no saved maps for this part.")
        return self._measure(able, data, prompts) if able else None

    def _measure(self, models: list[Model], data: Dataset, prompts: Sequence[PromptSpec]) -> Run:
        run = measure(models, data, prompts, self.options, sketches=True)
        if run.failures:
            raise ModelError("\n".join(run.failures.values()))
        return run
