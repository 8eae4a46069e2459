"""`mdnb build`: run all passes, execute the chapters, and publish the HTML."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mdnb.book import downloads, execution, explorer, layout, publishing, shortening, stamp
from mdnb.book.chapter import Need, run_options
from mdnb.book.contents import listed_notebooks
from mdnb.book.pages import EXPLORER, Page, Request, plan_pages
from mdnb.book.staging import stage_book
from mdnb.core.errors import ModelError, warn
from mdnb.datasets.sample import Dataset
from mdnb.engine.passes import Engine
from mdnb.engine.run import prompts_of
from mdnb.methods.prompts import PromptSpec
from mdnb.models import resident
from mdnb.models.base import Model
from mdnb.models.specs import resolve_models
from mdnb.report.formats import markdown_text

Load = Callable[[Any], Dataset]
_EXPORT = "see `mdnb data export --book`"


def _needs(page: Page, load: Load) -> Iterator[tuple[str, Need, Dataset]]:
    if study := page.study():
        for name, need in study.needs.items():
            if not (page.shorter and name in page.shorter.without):
                spec, limit = study.source_of(need)
                yield name, need, load(spec).limited(limit)


def needed_images(request: Request) -> Iterator[tuple[Dataset, Sequence[PromptSpec]]]:
    """Every image that a build shows a model, with its prompts."""
    pages, load = plan_pages(request)
    for page in pages:
        for _, need, dataset in _needs(page, load):
            if not need.features:
                run = need.ask(Engine(), dataset, ())
                shown = replace(dataset, samples=(*run.dataset.samples, *run.twins.values()))
                yield shown, prompts_of(run.methods)


def _plan(
    page: Page, load: Load, engine: Engine, models: dict[str, Model], failures: dict[str, str]
) -> None:
    """Ask for a page's passes. A folder without maps for its main need is left out of it."""
    specs = [spec for spec in page.parameters["models"] if spec in models]
    for name, need, dataset in _needs(page, load):
        run = need.ask(
            engine, dataset, [models[s] for s in specs if models[s].name not in failures]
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
    engine = Engine(replace(options, force=force))
    for page in pages:
        _plan(page, load, engine, models, failures)
    asked = any(any(_needs(page, load)) for page in pages)
    for model in found:
        if asked and model.saved and not engine.plan(model).passes:
            failures.setdefault(model.name, f"{model.name} has maps for no chapter; {_EXPORT}.")
    engine.say_what_is_reused()
    failures |= engine.run()
    resident.release()
    if all(model.name in failures for model in found):
        raise ModelError("\n".join(failures.values()))
    for page in pages:
        finished = [s for s in page.parameters["models"] if models[s].name not in failures]
        page.parameters["models"], page.run = finished, bool(finished)
    return found, failures


def execute_page(page: Page, figures: str = "") -> execution.Notebook:
    changed = {k: v for k, v in page.parameters.items() if v != page.defaults.get(k)}
    return execution.execute(page.source, changed, shortening.TAG if page.shorter else "", figures)


def _notebook(page: Page, beside: Path) -> execution.Notebook:
    if page.run:
        notebook, remark = execute_page(page, figures="pdf"), page.remark
    else:
        notebook = execution.read_notebook(page.source)
        remark = f"{page.remark} What follows is its stored run."
    downloads.write_figures(notebook, page.name, beside)
    downloads.write_tables(notebook, page.name, beside)
    layout.arrange(notebook, page.name, remark, fold=page.name in listed_notebooks())
    return notebook


def _write_site(pages: Sequence[Page], stage: Path, say: Callable[[str], None]) -> Path:
    notebooks, beside = {}, stage / "_beside"
    for number, page in enumerate(pages, 1):
        if page.run:
            say(f"[{number}/{len(pages)}] {page.name}")
        if page.name == EXPLORER:
            explorer.write_data(beside / "_static/explorer", page.study() if page.run else None)
        else:
            notebooks[page.name] = _notebook(page, beside)
    say("Building the HTML")
    stage_book(notebooks, stage / "source", beside)
    html = publishing.render_html(stage / "source")
    shutil.copytree(beside, html, dirs_exist_ok=True)
    return html


def build_book(request: Request, out: Path, edited: Path | None = None) -> dict[str, str]:
    """Returns the reason for each model that failed while others finished."""

    def say(text: str) -> None:
        if not request.flags.get("quiet"):
            print(text, file=sys.stderr)

    publishing.check_destination(out, ["index.html"])
    pages, load = plan_pages(request, edited)
    if any(page.shorter for page in pages):
        say("Some chapters are shortened, and say what they leave out. --full runs everything.")
    models, failures = run_passes(pages, load, request.flags.get("force", False))
    for reason in failures.values():
        warn(reason)
    folders = [load(spec).fingerprints.folder for spec in request.datasets]
    inputs = stamp.of_inputs(request, pages, models, folders)
    if publishing.is_published(out, stamp.with_store(inputs)):
        say("Nothing has changed since this book was built.")
        return failures
    with tempfile.TemporaryDirectory(prefix="mdnb-") as folder:
        html = _write_site(pages, Path(folder), say)
        publishing.publish(html, out, stamp.with_store(inputs))
    return failures
