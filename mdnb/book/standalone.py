"""An executed notebook as one HTML file: its text and outputs, without its code."""

import html
import re
from typing import Any

from markdown_it import MarkdownIt

from mdnb.book.execution import Notebook
from mdnb.io.files import bundled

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


def page(notebook: Notebook, heading: str) -> str:
    """`heading` takes the place of the notebook's own title."""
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
