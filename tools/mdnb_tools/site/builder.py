"""`mdnb build`: run all passes, execute the chapters, and publish the HTML."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from mdnb.book.parameters import FIGURES_VARIABLE
from mdnb.core.errors import warn
from mdnb_tools.site import downloads, execution, explorer, publishing, rendering, stamp
from mdnb_tools.site.pages import EXPLORER, Page, Request, plan_pages
from mdnb_tools.site.planning import run_passes, taken_as_checked


def execute_page(page: Page, environment: Mapping[str, str] = {}) -> execution.Notebook:
    changed = {k: v for k, v in page.parameters.items() if v != page.defaults.get(k)}
    return execution.execute(page.source, changed, environment)


def _write_site(pages: Sequence[Page], stage: Path, say: Callable[[str], None]) -> Path:
    notebooks, beside = {}, stage / "beside"
    for number, page in enumerate(pages, 1):
        if page.run:
            say(f"[{number}/{len(pages)}] {page.name}")
        if page.name == EXPLORER:
            explorer.write_data(beside / "_static/explorer", page.study() if page.run else None)
            continue
        if page.run:
            notebook, remark = execute_page(page, {FIGURES_VARIABLE: "pdf"}), page.remark
        else:
            notebook = execution.read_notebook(page.source)
            remark = f"{page.remark} What follows is its stored run."
        downloads.write_notebook(notebook, page.name, beside)
        downloads.write_figures(notebook, page.name, beside)
        downloads.write_tables(notebook, page.name, beside)
        notebooks[page.name] = rendering.with_remark(notebook, page.name, remark)
    say("Building the HTML")
    html = rendering.render(notebooks, stage / "source", all(page.is_ours for page in pages))
    shutil.copytree(beside, html, dirs_exist_ok=True)
    return html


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
    with tempfile.TemporaryDirectory(prefix="mdnb-") as folder, taken_as_checked(models):
        html = _write_site(pages, Path(folder), say)
        publishing.publish(html, out, stamp.with_store(inputs))
    return failures
