"""The notebooks of a build, and the parameters that each gets."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mdnb.book.chapter import REFERENCES, Study
from mdnb.book.contents import listed_notebooks
from mdnb.book.execution import read_notebook, tagged_source
from mdnb.book.parameters import Parameters, assignments, check_parameters, parsed
from mdnb.book.shortening import SHORTER, Shorter
from mdnb.core.errors import MdnbError, unknown, warn
from mdnb.datasets import load_dataset
from mdnb.datasets.sample import Dataset
from mdnb.engine.options import RunOptions
from mdnb.io.files import bundled
from mdnb.report.names import named

EXPLORER = "explorer"  # a page, not a notebook; it has the parameters of this chapter:
_EXPLORED = "modulation"
_EXPLORER_NEEDS = "from mdnb.book.explorer import declare; study = declare(globals())"
_FLAGS = {"models": "--model", "dataset": "--dataset", "limit": "--limit", "larger": "--larger"}
_FLAGS |= {"options": "flags"}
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
    shorter: Shorter | None = None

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


def _page(name: str, source: Path) -> Page:
    notebook = read_notebook(source)
    declaration, original = tagged_source(notebook, "needs"), bundled("notebooks") / source.name
    if not declaration and original.exists():
        # A copy from before chapters declared their needs has those of its original.
        namesake = read_notebook(original)
        declaration = tagged_source(namesake, "needs")
        for key, value in assignments(tagged_source(namesake, "parameters")).items():
            declaration = f"globals().setdefault({key!r}, {value!r})\n{declaration}"
    return Page(name, source, assignments(tagged_source(notebook, "parameters")), declaration)


def _all_pages(edited: Path | None) -> list[Page]:
    sources = {name: bundled(f"notebooks/{name}.ipynb") for name in listed_notebooks()}
    if edited and not any(edited.glob("*.ipynb")):
        raise MdnbError(
            f"{edited} holds no notebook. `mdnb notebooks --out {edited}` makes copies."
        )
    for folder in filter(None, (bundled("notebooks"), edited)):
        sources |= {path.stem: path for path in sorted(folder.glob("[!.]*.ipynb"))}
    if EXPLORER in sources:
        raise MdnbError(f"The book has a page called {EXPLORER}. Rename {sources[EXPLORER]}.")
    explorer = _page(EXPLORER, bundled(f"notebooks/{_EXPLORED}.ipynb"))
    explorer.declaration = _EXPLORER_NEEDS
    return [*(_page(name, source) for name, source in sources.items()), explorer]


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
    for page in pages:
        page.parameters = {name: shared.get(name, usual) for name, usual in page.defaults.items()}
        for name in request.settings.keys() & page.defaults:
            page.parameters[name] = parsed(name, request.settings[name], page.defaults[name])
        check_parameters(page.defaults, page.parameters)


def _route(datasets: dict[str, Dataset], pages: Sequence[Page]) -> None:
    """Give each dataset to the chapters that can use it. The others keep their default."""
    studies = [(page, study) for page in pages if (study := page.study())]
    for spec, dataset in datasets.items():
        if not any(study.accepts(dataset) for _, study in studies):
            wants = "; ".join(dict.fromkeys(study.requirement for _, study in studies))
            raise MdnbError(f"No chosen chapter can use {spec}. It lacks: {wants}.")
        if dataset.name.removesuffix("-partial") in _PHOTOS_OF_GDD:
            warn(
                "This book shows GDD's photos. "
                "Their terms are non-commercial, and forbid publishing it."
            )
    for page, study in studies:
        usable = [spec for spec, dataset in datasets.items() if study.accepts(dataset)]
        if len(usable) > 1:
            raise MdnbError(f"Chapter {page.name} takes one dataset, not {' and '.join(usable)}.")
        if usable:
            page.parameters["dataset"] = usable[0]
        elif datasets:
            names = " or ".join(named(dataset.name) for dataset in datasets.values())
            page.remark = (
                f"This chapter needs {study.requirement}. It cannot use {names}, and keeps its "
                "own dataset."
            )


def _shorten(page: Page, settings: dict[str, str]) -> None:
    """What the user asked for stands: a setting, a smaller limit, and all of their own dataset."""
    page.shorter = shorter = SHORTER[page.name]
    for name, value in shorter.parameters.items():
        if name == "limit" and page.parameters["dataset"] == page.defaults["dataset"]:
            page.parameters[name] = min(value, page.parameters[name] or value)
        elif name != "limit" and name not in settings:
            page.parameters[name] = value
    if shorter.adds:
        page.remark += f" This run is shortened. `mdnb build --full` adds {shorter.adds}."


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
    _route({spec: load(spec) for spec in request.datasets}, chosen)
    if not (request.full or request.chapters or set(request.models) <= set(REFERENCES)):
        for page in chosen:
            if page.name in SHORTER and page.source.parent == bundled("notebooks"):
                _shorten(page, request.settings)
    return pages, load
