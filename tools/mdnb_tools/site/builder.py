"""`mdnb build`: run all passes, execute the chapters, and publish the HTML."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.pool import ThreadPool
from pathlib import Path

from mdnb.book.parameters import FIGURES_VARIABLE
from mdnb.core.errors import warn
from mdnb_tools.site import downloads, execution, explorer, publishing, rendering, stamp
from mdnb_tools.site.pages import EXPLORER, Page, Request, plan_pages
from mdnb_tools.site.planning import run_passes, taken_as_checked

_KERNELS = 2  # at once; each takes up to 1 GB


def execute_page(page: Page) -> execution.Notebook:
    changed = {k: v for k, v in page.parameters.items() if v != page.defaults.get(k)}
    return execution.execute(page.source, changed)


def _executed(
    pages: Sequence[Page], kernels: int, say: Callable[[str], None]
) -> dict[str, execution.Notebook]:
    environment = {FIGURES_VARIABLE: "pdf", "OPENBLAS_NUM_THREADS": "1"}
    notebooks = {}
    # Unlike an executor, this pool does not make Ctrl-C wait for the chapters that are running.
    with execution.own_kernel(environment), ThreadPool(kernels) as pool:
        for page, notebook in zip(pages, pool.imap(execute_page, pages), strict=True):
            notebooks[page.name] = notebook
            say(f"[{len(notebooks)}/{len(pages)}] {page.name}")
    return notebooks


def _write_site(
    pages: Sequence[Page], kernels: int, stage: Path, say: Callable[[str], None]
) -> Path:
    chapters = {page.name: page for page in pages}
    scenes, notebooks, beside = chapters.pop(EXPLORER), {}, stage / "beside"
    executed = _executed([page for page in chapters.values() if page.run], kernels, say)
    for name, page in chapters.items():
        notebook = executed.get(name) or execution.read_notebook(page.source)
        remark = page.remark if page.run else f"{page.remark} What follows is its stored run."
        downloads.write_notebook(notebook, name, beside)
        rendering.shorten_empty_sections(notebook)
        downloads.write_figures(notebook, name, beside)
        downloads.write_tables(notebook, name, beside)
        notebooks[name] = rendering.with_remark(notebook, name, remark)
    say("Building the HTML and the explorer")
    strict = all(page.is_ours for page in pages)
    with ThreadPoolExecutor(1) as other_core:
        html = other_core.submit(rendering.render, notebooks, stage / "source", strict)
        explorer.write_data(beside / "_static/explorer", scenes.study() if scenes.run else None)
    shutil.copytree(beside, html.result(), dirs_exist_ok=True)
    return html.result()


def build_book(request: Request, out: Path, edited: Path | None = None) -> dict[str, str]:
    """Returns the reason for each model that failed while others finished."""

    def say(text: str) -> None:
        if not request.flags.get("quiet"):
            print(text, file=sys.stderr)

    publishing.check_destination(out, ["index.html"])
    pages, load = plan_pages(request, edited)
    if any(page.parameters.get("full") is False for page in pages):
        say("Some chapters are shortened, and say what they leave out. --full runs everything.")
    models, failures = run_passes(pages, load, request.flags.get("force", False))
    for reason in failures.values():
        warn(reason)
    folders = [load(spec).fingerprints.folder for spec in request.datasets]
    inputs = stamp.of_inputs(request, pages, models, folders)
    if publishing.is_published(out, stamp.with_store(inputs)):
        say("Nothing has changed since this book was built.")
        return failures
    # A user's notebook may read what an earlier one wrote, and each kernel would load a model
    # whose results cannot be stored.
    apart = all(page.is_ours for page in pages) and all(model.identity for model in models)
    with tempfile.TemporaryDirectory(prefix="mdnb-") as folder, taken_as_checked(models):
        html = _write_site(pages, _KERNELS if apart else 1, Path(folder), say)
        publishing.publish(html, out, stamp.with_store(inputs))
    return failures
