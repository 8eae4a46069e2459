"""The book's text by section, for `book/_static/searchtools.js`.

Sphinx's own index holds no numbers or phrases, and a page opened from `file://` cannot fetch the
others for an excerpt.
"""

import json
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup

# A chapter's code names everything, and would bury the pages that are about it.
_NOT_PROSE = ".cell_input, details, .headerlink, .cell_output .download, .toctree-wrapper, script"


def sections_of(body: str) -> list[dict[str, str]]:
    """Each with its own text, without that of the sections inside it."""
    page, found = BeautifulSoup(body, "html.parser"), []
    for part in page.select(_NOT_PROSE):
        part.extract()
    for cell in page.select("td, th"):
        cell.append(" ")
    for section in reversed(page.select("section[id]")):
        heading = section.select_one("h1, h2, h3, h4")
        title = heading.extract().get_text() if heading else ""
        text = " ".join(section.extract().get_text().split())
        found.append({"anchor": str(section["id"]), "title": title, "text": text})
    return found[::-1]


def connect(app: Any) -> None:
    pages = []

    def add_page(app: Any, name: str, template: str, context: Any, tree: Any) -> None:
        if tree is not None and (sections := sections_of(context["body"])):
            listed = app.env.external_site_map.get(name)  # for its name in the sidebar
            title = (listed and listed.title) or sections[0]["title"]
            pages.append({"address": f"{name}.html", "title": title, "sections": sections})

    def write_index(app: Any, error: Exception | None) -> None:
        Path(app.outdir, "searchindex.js").write_text(f"const mdnbPages = {json.dumps(pages)};\n")

    app.connect("html-page-context", add_page)
    app.connect("build-finished", write_index)
