"""`mdnb report`: execute one chapter, and write it as a page that needs no other file."""

import html
import re
import tempfile
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt

from mdnb.core.errors import MdnbError, ModelError
from mdnb.io.files import bundled
from mdnb.report.names import title
from mdnb_tools.site import downloads, publishing
from mdnb_tools.site.builder import execute_page
from mdnb_tools.site.execution import Notebook, own_kernel
from mdnb_tools.site.pages import Request, plan_pages
from mdnb_tools.site.planning import run_passes, taken_as_checked

CHAPTER = "report"
_PAGE = "report.html"
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_STYLE = """
:root { --pst-color-text-muted: #555; }
body { color: #222; font: 1rem/1.55 system-ui, sans-serif; margin: 2rem auto; max-width: 54rem;
       padding: 0 1rem; overflow-wrap: break-word; }
h2 { margin-top: 2.2rem; }
figure { margin: 1rem 0; }
img { max-width: 100%; }
pre { overflow-x: auto; }
"""


def _text(markdown: str) -> str:
    """A link to another page of the book would lead nowhere, so it becomes its words."""
    rendered = str(_MARKDOWN.render(markdown))
    return re.sub(r'<a href="(?!https?:)[^>]*>(.*?)</a>', r"\1", rendered, flags=re.DOTALL)


def _output(output: Any, about: dict[str, Any]) -> str:
    data = output.get("data", {})
    for kind in ("image/png", "image/jpeg"):
        if kind in data:
            alt = html.escape(about.get("image", {}).get("alt", ""))
            caption = html.escape(about.get("figure", {}).get("caption", ""))
            picture = f'<img src="data:{kind};base64,{data[kind].strip()}" alt="{alt}">'
            return f"<figure>{picture}<figcaption>{caption}</figcaption></figure>"
    if "text/html" in data:
        return str(data["text/html"])
    if "text/markdown" in data:
        return _text(data["text/markdown"])
    return f"<pre>{html.escape(data.get('text/plain', output.get('text', '')))}</pre>"


def _page(notebook: Notebook, heading: str) -> str:
    """Its text and outputs, without its code. `heading` takes the place of its own title."""
    parts = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            parts.append(_text(cell.source))
        parts += [
            _output(each, cell.metadata.get("mystnb", {})) for each in cell.get("outputs", ())
        ]
    heading, body = html.escape(heading), re.sub(r"\A<h1>.*</h1>", "", "\n".join(parts))
    style = _STYLE + bundled("book/_static/book.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<title>{heading}</title>\n<link rel="icon" href="data:,">\n'
        f"<style>{style}</style>\n"
        f'<main class="bd-article">\n<h1>{heading}</h1>{body}\n</main>\n</html>\n'
    )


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
    with taken_as_checked(models), own_kernel():
        notebook = execute_page(page)
    heading = f"Report card: {', '.join(title(model.name) for model in models)}"
    with tempfile.TemporaryDirectory(prefix="mdnb-") as folder:
        stage = Path(folder)
        downloads.write_figures(notebook, CHAPTER, stage, linked=False)
        (stage / _PAGE).write_text(_page(notebook, heading), encoding="utf-8")
        publishing.publish(stage, out)
    return out / _PAGE
