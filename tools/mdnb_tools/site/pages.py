"""The notebooks of a build, and the parameters that each gets."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from mdnb.book.chapter import REFERENCES, SHARED, Study
from mdnb.book.parameters import Parameters, assignments, check_parameters
from mdnb.core.errors import MdnbError, unknown, warn
from mdnb.datasets import load_dataset
from mdnb.datasets.sample import Dataset
from mdnb.engine.options import RunOptions
from mdnb.io.files import bundled
from mdnb.report.names import named
from mdnb_tools.site.execution import read_notebook, tagged_source
from mdnb_tools.site.rendering import listed_notebooks

EXPLORER = "explorer"  # a page without a notebook
_EXPLORER_NEEDS = "from mdnb_tools.site.explorer import declare; study = declare(globals())"
_FLAGS = {"models": "--model", "dataset": "--dataset", "limit": "--limit", "larger": "--larger"}
_FLAGS |= {"options": "flags", "full": "--full", "more_datasets": "--dataset"}
_PHOTOS_OF_GDD = ("md3k", "gdd-pairs", "gdd-pairs-tuning")


@dataclass(frozen=True)
class Request:
    """What was asked for on the command line. `settings` are notebook parameters, as text."""

    models: list[str]
    datasets: list[str]
    chapters: list[str]
    flags: dict[str, Any]
    settings: dict[str, str]
    full: bool = True


@dataclass
class Page:
    name: str
    source: Path
    defaults: Parameters
    declaration: str  # the code of its `needs` cell, if it has one
    parameters: Parameters = field(default_factory=dict)
    remark: str = ""
    run: bool = True

    @property
    def is_ours(self) -> bool:
        return self.source.parent in (bundled("notebooks"), bundled("book"))

    def study(self) -> Study | None:
        """What it needs under its present parameters."""
        namespace = self.defaults | self.parameters
        try:
            exec(self.declaration, namespace)
        except MdnbError:
            raise
        except Exception as error:
            raise MdnbError(f"The `needs` cell of {self.source} raised {error!r}") from error
        return next((value for value in namespace.values() if isinstance(value, Study)), None)


def _all_pages(edited: Path | None) -> list[Page]:
    if edited and not any(edited.glob("*.ipynb")):
        raise MdnbError(
            f"{edited} holds no notebook. `mdnb notebooks --out {edited}` makes copies."
        )
    sources = {name: bundled(f"notebooks/{name}.ipynb") for name in listed_notebooks()}
    for folder in filter(None, (bundled("notebooks"), edited)):
        sources |= {path.stem: path for path in sorted(folder.glob("[!.]*.ipynb"))}
    if EXPLORER in sources:
        raise MdnbError(f"The book has a page called {EXPLORER}. Rename {sources[EXPLORER]}.")
    pages = []
    for name, source in sources.items():
        notebook = read_notebook(source)
        defaults = assignments(tagged_source(notebook, "parameters"))
        pages.append(Page(name, source, defaults, tagged_source(notebook, "needs")))
    defaults = SHARED | {"models": list(REFERENCES)}
    return [*pages, Page(EXPLORER, bundled("book/explorer.md"), defaults, _EXPLORER_NEEDS)]


def _shared_parameters(request: Request) -> Parameters:
    # The build forces the passes itself, once; each chapter would do it again.
    flags = {name: value for name, value in request.flags.items() if name != "force"}
    shared = {
        "models": request.models,
        "limit": flags.pop("limit"),
        "larger": flags.pop("larger", None),
    }
    usual = vars(RunOptions()) | {"trust_remote_code": False, "figures": None}
    shared["options"] = {name: value for name, value in flags.items() if value != usual[name]}
    return {name: value for name, value in shared.items() if value}


def _parsed(name: str, text: str, default: Any) -> Any:
    """The value of `--set`. The default's type decides, so a path such as `12345e6` stays text."""
    if isinstance(default, str):
        return text
    if isinstance(default, list) and not text.startswith("["):
        text = f"[{text}]"
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise MdnbError(f"--set {name}={text} cannot be read: {error}") from error


def _set_parameters(request: Request, pages: Sequence[Page]) -> None:
    known = {name for page in pages for name in page.defaults} - _FLAGS.keys()
    for name in request.settings:
        if name in _FLAGS:
            raise MdnbError(f"Set the notebook parameter {name} with {_FLAGS[name]}, not --set.")
        if name not in known:
            raise unknown(
                "notebook parameter", name, sorted(known) or ["(these chapters have none)"]
            )
    shared = _shared_parameters(request)
    full = request.full or request.chapters or set(request.models) <= set(REFERENCES)
    for page in pages:
        page.parameters = {name: shared.get(name, usual) for name, usual in page.defaults.items()}
        for name in request.settings.keys() & page.defaults:
            page.parameters[name] = _parsed(name, request.settings[name], page.defaults[name])
        if not full and page.is_ours and "full" in page.defaults:
            page.parameters["full"] = False
        check_parameters(page.defaults, page.parameters)


def _give_datasets(page: Page, study: Study, datasets: dict[str, Dataset]) -> list[str]:
    """Returns those that it can use. One without labels is a page's `frames`, if it has those."""
    frames = [spec for spec in datasets if "frames" in page.defaults and not datasets[spec].labels]
    usable = [spec for spec, dataset in datasets.items() if study.accepts(dataset)]
    if "more_datasets" in page.defaults and usable:
        page.parameters |= {"dataset": usable[0], "more_datasets": usable[1:]}
        return usable
    for name, specs in {"dataset": usable, "frames": frames}.items():
        if len(specs) > 1:
            raise MdnbError(f"Chapter {page.name} takes one dataset, not {' and '.join(specs)}.")
        if specs:
            page.parameters[name] = specs[0]
    if not usable + frames:
        names = " or ".join(named(dataset.name) for dataset in datasets.values())
        page.remark = (
            f"This chapter needs {study.requirement}. It cannot use {names}, and keeps its "
            "own dataset."
        )
    return usable + frames


def _route(datasets: dict[str, Dataset], pages: Sequence[Page]) -> None:
    """Give each dataset to the chapters that can use it. The others keep their default."""
    studies = [(page, study) for page in pages if (study := page.study())]
    used = [spec for page, study in studies for spec in _give_datasets(page, study, datasets)]
    for spec, dataset in datasets.items():
        if spec not in used:
            wants = "; ".join(dict.fromkeys(study.requirement for _, study in studies))
            raise MdnbError(f"No chosen chapter can use {spec}. It lacks: {wants}.")
        if dataset.name.removesuffix("-partial") in _PHOTOS_OF_GDD:
            warn(
                "This book shows GDD's photos. "
                "Their terms are non-commercial, and forbid publishing it."
            )


def plan_pages(
    request: Request, edited: Path | None = None
) -> tuple[list[Page], Callable[[Any], Dataset]]:
    """The pages with their parameters, and a `load_dataset` that reads each dataset once."""
    pages, load = _all_pages(edited), functools.cache(load_dataset)
    names = [page.name for page in pages]
    for name in request.chapters:
        if name not in names:
            raise unknown("chapter", name, names)
    for page in pages:
        if request.chapters and page.name not in request.chapters:
            page.run, page.remark = False, "This build did not ask for this chapter."
    chosen = [page for page in pages if page.run]
    _set_parameters(request, chosen)
    if request.datasets:
        _route({spec: load(spec) for spec in request.datasets}, chosen)
    return pages, load
