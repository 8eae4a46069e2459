"""`mdnb build`: run all passes, execute the chapters, and publish the HTML."""

import functools
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nbformat
import yaml

from mdnb.book import execution, explorer, publishing
from mdnb.book.chapters import CHAPTERS, Need, Parameters
from mdnb.book.study import check_parameters, covers
from mdnb.core.errors import MdnbError, ModelError, unknown, warn
from mdnb.datasets import load_dataset
from mdnb.datasets.sample import Dataset
from mdnb.engine.options import RunOptions
from mdnb.engine.plan import Plan
from mdnb.engine.run import resolve_models, scratch_store
from mdnb.engine.runner import execute
from mdnb.io.files import bundled, visible_files
from mdnb.methods.prompts import resolve_prompt
from mdnb.models import resident
from mdnb.models.base import Model
from mdnb.report.formats import markdown_text

_SHARED = {
    "models": "--model",
    "dataset": "--dataset",
    "limit": "--limit",
    "larger": "--larger",
    "options": "flags",
}


@dataclass(frozen=True)
class Request:
    """What was asked for on the command line. `settings` are notebook parameters, as text."""

    models: list[str]
    datasets: list[str]
    chapters: list[str]
    flags: dict[str, Any]
    settings: dict[str, str]


@dataclass
class _Page:
    name: str
    source: Path
    defaults: Parameters
    parameters: Parameters = field(default_factory=dict)
    remark: str = ""
    run: bool = True

    @property
    def needs(self) -> list[Need]:
        return CHAPTERS[self.name].needs(self.parameters)


class _Datasets:
    """Reads each dataset once in a build."""

    def __init__(self) -> None:
        self.whole = functools.cache(load_dataset)

    def __call__(self, need: Need) -> Dataset:
        return self.whole(need.dataset).limited(need.limit)


def _parsed(name: str, text: str, default: Any) -> Any:
    """The default's type decides, so that a path such as `12345e6` stays text."""
    if isinstance(default, str):
        return text
    try:
        value = yaml.safe_load(
            f"[{text}]" if isinstance(default, list) and text[0] != "[" else text
        )
    except yaml.YAMLError as error:
        raise MdnbError(f"--set {name}={text} cannot be read: {error}") from error
    return value


def _pages(request: Request, datasets: _Datasets, edited: Path | None) -> list[_Page]:
    for name in request.chapters:
        if name not in CHAPTERS:
            raise unknown("chapter", name, CHAPTERS)
    if edited and not any(edited.glob("*.ipynb")):
        raise MdnbError(
            f"{edited} holds no notebook. `mdnb notebooks --out {edited}` makes copies."
        )
    pages = []
    for name in CHAPTERS:
        # The explorer is a page, not a notebook; it shows what the first measured chapter does.
        file = f"{'preference' if name == 'explorer' else name}.ipynb"
        source = (
            edited / file if edited and (edited / file).exists() else bundled("notebooks") / file
        )
        page = _Page(name, source, execution.defaults(execution.read_notebook(source)))
        if request.chapters and name not in request.chapters:
            page.run, page.remark = False, "This build did not ask for this chapter."
        pages.append(page)
    chosen = [page for page in pages if page.run]
    known = {name for page in chosen for name in page.defaults} - _SHARED.keys()
    for name in request.settings:
        if name in _SHARED:
            raise MdnbError(f"Set the notebook parameter {name} with {_SHARED[name]}, not --set.")
        if name not in known:
            raise unknown(
                "notebook parameter", name, sorted(known) or ["(these chapters have none)"]
            )
    flags, usual = dict(request.flags), vars(RunOptions()) | {"trust_remote_code": False}
    shared = {
        "limit": flags.pop("limit"),
        "larger": flags.pop("larger", None),
        "models": request.models or None,
    }
    shared["options"] = {
        name: value for name, value in flags.items() if value != usual[name]
    } or None
    for page in chosen:
        page.parameters = page.defaults | {k: v for k, v in shared.items() if v is not None}
        for name in request.settings.keys() & page.defaults:
            page.parameters[name] = _parsed(name, request.settings[name], page.defaults[name])
        check_parameters(page.defaults, page.parameters)
    _route(request.datasets, chosen, datasets)
    return pages


def _route(specs: Sequence[str], pages: list[_Page], datasets: _Datasets) -> None:
    """Give each dataset to the chapters that can use it. The others keep their default."""
    taken: dict[str, str] = {}
    for spec in specs:
        takers = [page for page in pages if CHAPTERS[page.name].takes(datasets.whole(spec))]
        if not takers:
            wants = "; ".join(dict.fromkeys(CHAPTERS[page.name].wants for page in pages))
            raise MdnbError(f"No chosen chapter can use {spec}. They need: {wants}.")
        for page in takers:
            if taken.setdefault(page.name, spec) != spec:
                raise MdnbError(
                    f"Chapter {page.name} takes one dataset, not {taken[page.name]} and {spec}."
                )
            page.parameters["dataset"] = spec
        if datasets.whole(spec).name == "md3k":
            warn(
                "This book shows MD-3K's photos. "
                "Their terms are non-commercial, and forbid publishing it."
            )


def needed_images(request: Request) -> Iterator[tuple[Dataset, Sequence[str]]]:
    datasets = _Datasets()
    for page in _pages(request, datasets, None):
        for need in page.needs:
            yield datasets(need), need.prompts


def _covering(page: _Page, models: dict[str, Model], datasets: _Datasets) -> list[str]:
    required = [need for need in page.needs if not need.optional]
    return [
        spec
        for spec in page.parameters["models"]
        if spec in models and all(covers(models[spec], datasets(n), n.prompts) for n in required)
    ]


def _run_passes(pages: list[_Page], datasets: _Datasets) -> tuple[dict[str, Model], dict[str, str]]:
    """One count, one bar and one load for each model. Returns those that finished, by spec."""
    first = pages[0].parameters
    settings = dict(first["options"])
    trusted = settings.pop("trust_remote_code", False)
    specs = list(dict.fromkeys(spec for page in pages for spec in page.parameters["models"]))
    found, failures = resolve_models(specs, first["larger"], trusted)
    models = dict(zip((spec for spec in specs if spec not in failures), found, strict=True))
    scratch, lifetime = scratch_store()
    plans = []
    for spec, model in models.items():
        plan = Plan(model, RunOptions(**settings), scratch)
        try:
            for page in pages:
                for need in page.needs if spec in _covering(page, models, datasets) else ():
                    if covers(model, datasets(need), need.prompts):
                        plan.add(
                            datasets(need), [resolve_prompt(p) for p in need.prompts], sketches=True
                        )
            if model.saved and not len(plan) and any(page.needs for page in pages):
                raise ModelError(
                    "its folder has maps for no chapter; see `mdnb data export --book`."
                )
            plans.append(plan)
        except ModelError as error:
            failures[model.name] = f"{model.name}: {error}"
    with lifetime:
        failures |= execute(plans)
    resident.release()
    models = {spec: model for spec, model in models.items() if model.name not in failures}
    if not models:
        raise ModelError("\n".join(failures.values()))
    return models, failures


def _write_chapter(page: _Page, stage: Path) -> None:
    if page.run:
        changed = {k: v for k, v in page.parameters.items() if v != page.defaults[k]}
        notebook, remark = execution.execute(page.source, changed), page.remark
    else:
        notebook = execution.read_notebook(page.source)
        remark = f"{page.remark} What follows is its stored run."
    if remark:
        notebook.cells.insert(1, nbformat.v4.new_markdown_cell(f":::{{note}}\n{remark}\n:::"))
    nbformat.write(notebook, stage / "notebooks" / f"{page.name}.ipynb")


def _stage(stage: Path) -> None:
    # Copied without their modes: an installation may be read-only.
    for file in [
        "_config.yml",
        "_toc.yml",
        *(f"book/{file}" for file in visible_files(bundled("book"))),
    ]:
        (stage / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(bundled(file), stage / file)
    (stage / "notebooks").mkdir()


def build_book(request: Request, out: Path, edited: Path | None = None) -> dict[str, str]:
    """Returns the reason for each model that failed while others finished."""
    publishing.check_destination(out, ["index.html"])
    datasets = _Datasets()
    pages = _pages(request, datasets, edited)
    models, failures = _run_passes([page for page in pages if page.run], datasets)
    for reason in failures.values():
        warn(reason)
    for page in pages:
        if page.run:
            covering = _covering(page, models, datasets)
            absent = [
                models[s].name
                for s in page.parameters["models"]
                if s in models and s not in covering
            ]
            if absent:
                lack = "lacks the maps for this chapter; see `mdnb data export --book`."
                page.remark = f"{markdown_text(', '.join(absent))} {lack}"
                warn(f"{page.name}: {', '.join(absent)} {lack}")
            page.parameters["models"], page.run = covering, bool(covering)
    with tempfile.TemporaryDirectory(prefix="mdnb-") as folder:
        stage = Path(folder)
        _stage(stage)
        for number, page in enumerate(pages, 1):
            if page.run:
                print(f"[{number}/{len(pages)}] {page.name}", file=sys.stderr)
            if page.name != "explorer":
                _write_chapter(page, stage)
            else:
                explorer.write_data(
                    stage / "book/_static/explorer", page.parameters if page.run else None
                )
        print("Building the HTML", file=sys.stderr)
        publishing.publish(publishing.render_html(stage), out)
    return failures
