"""`mdnb report`: execute one chapter, and write it as a page that needs no other file."""

import tempfile
from pathlib import Path

from mdnb.book import downloads, publishing, standalone
from mdnb.book.builder import execute_page
from mdnb.book.pages import Request, plan_pages
from mdnb.book.planning import run_passes
from mdnb.core.errors import MdnbError, ModelError
from mdnb.engine.behaviour import taken_as_checked
from mdnb.report.names import title

CHAPTER = "report"
_PAGE = "report.html"


def write_card(request: Request, out: Path, edited: Path | None = None) -> Path:
    if (out / "index.html").exists():
        raise MdnbError(f"{out} holds a book or another site. Choose another --out.")
    publishing.check_destination(out, [_PAGE])
    pages, load = plan_pages(request, edited)
    (page,) = (each for each in pages if each.name == CHAPTER)
    models, failures = run_passes([page], load, request.flags.get("force", False))
    if failures:
        raise ModelError("\n".join(failures.values()))
    if not page.run:
        raise MdnbError(f"No model has maps of {request.datasets[0]}; see `mdnb data export`.")
    with taken_as_checked(models):
        notebook = execute_page(page)
    heading = f"Report card: {', '.join(title(model.name) for model in models)}"
    with tempfile.TemporaryDirectory(prefix="mdnb-") as folder:
        stage = Path(folder)
        downloads.write_figures(notebook, CHAPTER, stage, linked=False)
        (stage / _PAGE).write_text(standalone.page(notebook, heading), encoding="utf-8")
        publishing.publish(stage, out)
    return out / _PAGE
