"""The passes that a build needs: planned for all its pages, and run before any of them."""

import contextlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from mdnb.book.chapter import Need, run_options
from mdnb.core.errors import ModelError, warn
from mdnb.datasets.sample import Dataset
from mdnb.engine.behaviour import CHECKED_VARIABLE
from mdnb.engine.run import prompts_of
from mdnb.engine.runner import Runner
from mdnb.io.usercode import UserFunction
from mdnb.methods.prompts import PromptSpec
from mdnb.models import resident, resolve_models
from mdnb.models.base import Model
from mdnb.report.formats import markdown_text
from mdnb_tools.site.pages import Page, Request, plan_pages

Load = Callable[[Any], Dataset]
_EXPORT = "see `mdnb data export --book`"


def _needs(page: Page, load: Load) -> Iterator[tuple[str, Need, Dataset]]:
    if study := page.study():
        for name, need in study.needs.items():
            spec, limit = study.source_of(need)
            yield name, need, load(spec).limited(limit)


def needed_images(request: Request) -> Iterator[tuple[Dataset, Sequence[PromptSpec]]]:
    """Every image that a build shows a model, with its prompts."""
    pages, load = plan_pages(request)
    for page in pages:
        for _, need, dataset in _needs(page, load):
            if not need.features:
                run = need.ask(Runner(), dataset, ())
                shown = replace(dataset, samples=(*run.dataset.samples, *run.twins.values()))
                yield shown, prompts_of(run.methods)


def _plan(
    page: Page, load: Load, runner: Runner, models: dict[str, Model], failures: dict[str, str]
) -> None:
    """Ask for a page's passes. A folder without maps for its main need is left out of it."""
    specs = [spec for spec in page.parameters["models"] if spec in models]
    for name, need, dataset in _needs(page, load):
        run = need.ask(
            runner, dataset, [models[s] for s in specs if models[s].name not in failures]
        )
        failures |= run.failures
        if name == "main" and not need.features:
            names = [models[spec].name for spec in specs]
            if absent := [each for each in names if each not in run.models | failures]:
                lack = f"{', '.join(absent)} lacks the maps for this chapter"
                warn(f"{page.name}: {lack}; {_EXPORT}.")
                page.remark += f" {markdown_text(lack)}; {_EXPORT}."
            specs = [spec for spec in specs if models[spec].name in run.models]
    page.parameters["models"] = specs


def run_passes(
    pages: Sequence[Page], load: Load, force: bool
) -> tuple[list[Model], dict[str, str]]:
    """The models, and why any failed. Each gets one count, one bar and one load.

    Those that fail are taken off the pages.
    """
    pages = [page for page in pages if page.run and "models" in page.parameters]
    if not pages:
        return [], {}
    options, trusted = run_options(pages[0].parameters.get("options", {}))
    specs = list(dict.fromkeys(spec for page in pages for spec in page.parameters["models"]))
    found, failures = resolve_models(specs, pages[0].parameters.get("larger"), trusted)
    models = dict(zip((spec for spec in specs if spec not in failures), found, strict=True))
    runner = Runner(replace(options, force=force))
    for page in pages:
        _plan(page, load, runner, models, failures)
    asked = any(any(_needs(page, load)) for page in pages)
    for model in found:
        if asked and model.saved and not runner.passes[model]:
            failures.setdefault(model.name, f"{model.name} has maps for no chapter; {_EXPORT}.")
    runner.say_what_is_reused()
    failures |= runner.run()
    resident.release()
    if all(model.name in failures for model in found):
        raise ModelError("\n".join(failures.values()))
    for page in pages:
        finished = [s for s in page.parameters["models"] if models[s].name not in failures]
        page.parameters["models"], page.run = finished, bool(finished)
    return [runner.checked.get(model, model) for model in found], failures


@contextlib.contextmanager
def taken_as_checked(models: Iterable[Model]) -> Iterator[None]:
    """Inside, this process and its children do not load these functions to check them again."""
    functions = ((model.arguments.get("function"), model.identity) for model in models)
    known = {each.spec: identity for each, identity in functions if isinstance(each, UserFunction)}
    os.environ[CHECKED_VARIABLE] = json.dumps(known)
    try:
        yield
    finally:
        del os.environ[CHECKED_VARIABLE]
