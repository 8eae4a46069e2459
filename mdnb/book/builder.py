"""`mdnb build`: run all passes, execute the chapters, and publish the HTML."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import nbformat
import yaml

from mdnb.book import execution, explorer, publishing, vectors
from mdnb.book.chapter import Need, run_options
from mdnb.book.pages import EXPLORER, Page, Request, listed_chapters, plan_pages
from mdnb.core.errors import ModelError, warn
from mdnb.datasets.sample import Dataset
from mdnb.engine.passes import Engine
from mdnb.engine.run import prompts_of
from mdnb.io.files import bundled, visible_files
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


def run_passes(pages: Sequence[Page], load: Load, force: bool) -> dict[str, str]:
    """One count, one bar and one load for each model. Those that fail are taken off the pages."""
    pages = [page for page in pages if page.run and "models" in page.parameters]
    if not pages:
        return {}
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
    return failures


def execute_page(page: Page) -> execution.Notebook:
    changed = {k: v for k, v in page.parameters.items() if v != page.defaults.get(k)}
    return execution.execute(page.source, changed)


def _write_chapter(page: Page, stage: Path) -> None:
    if page.run:
        notebook, remark = execute_page(page), page.remark
        vectors.move_out(notebook, page.name, stage / vectors.FOLDER)
    else:
        notebook = execution.read_notebook(page.source)
        remark = f"{page.remark} What follows is its stored run."
    markdown: Any = nbformat.v4.new_markdown_cell
    opening = notebook.cells[0] if notebook.cells else markdown()
    if opening.cell_type != "markdown" or not opening.source.startswith("# "):
        notebook.cells.insert(0, markdown(f"# {markdown_text(page.name)}"))
    if remark:
        notebook.cells.insert(1, markdown(f":::{{note}}\n{remark.strip()}\n:::"))
    nbformat.write(notebook, stage / "notebooks" / f"{page.name}.ipynb")


def _stage(stage: Path, pages: Sequence[Page]) -> None:
    # Copied without their modes: an installation may be read-only.
    for file in ["_config.yml", *(f"book/{file}" for file in visible_files(bundled("book")))]:
        (stage / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(bundled(file), stage / file)
    (stage / "notebooks").mkdir()
    toc, listed = yaml.safe_load(bundled("_toc.yml").read_bytes()), [*listed_chapters(), EXPLORER]
    if added := [
        {"file": f"notebooks/{page.name}.ipynb"} for page in pages if page.name not in listed
    ]:
        toc["parts"].insert(-1, {"caption": "Your notebooks", "chapters": added})
    (stage / "_toc.yml").write_text(yaml.safe_dump(toc))


def build_book(request: Request, out: Path, edited: Path | None = None) -> dict[str, str]:
    """Returns the reason for each model that failed while others finished."""
    publishing.check_destination(out, ["index.html"])
    quiet = request.flags.get("quiet", False)
    pages, load = plan_pages(request, edited)
    failures = run_passes(pages, load, request.flags.get("force", False))
    for reason in failures.values():
        warn(reason)
    with tempfile.TemporaryDirectory(prefix="mdnb-") as folder:
        stage = Path(folder)
        _stage(stage, pages)
        for number, page in enumerate(pages, 1):
            if page.run and not quiet:
                print(f"[{number}/{len(pages)}] {page.name}", file=sys.stderr)
            if page.name == EXPLORER:
                explorer.write_data(
                    stage / "book/_static/explorer", page.study() if page.run else None
                )
            else:
                _write_chapter(page, stage)
        if not quiet:
            print("Building the HTML", file=sys.stderr)
        html = publishing.render_html(stage)
        if (stage / vectors.FOLDER).exists():
            (stage / vectors.FOLDER).rename(html / vectors.FOLDER)
        publishing.publish(html, out)
    return failures
