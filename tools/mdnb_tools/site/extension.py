"""The book's Sphinx extension: maths, a search that finds pages, and no unused scripts."""

from typing import Any

from docutils import nodes
from latex2mathml.converter import convert

from mdnb_tools.site import search


def _write_maths(translator: Any, node: nodes.Element) -> None:
    """As MathML, which browsers draw themselves: MathJax would be the only remote load."""
    if isinstance(node, nodes.math_block):
        maths = convert(node.astext(), display="block")
        translator.body.append(f'<div class="math" tabindex="0">{maths}</div>')
    else:
        translator.body.append(convert(node.astext()))
    raise nodes.SkipNode


def _drop_thebe(app: Any, *page: Any) -> None:
    """Jupyter Book always loads Thebe, which nothing here uses, and declares its names twice."""
    context = page[2]
    for kind in ("script_files", "css_files"):
        context[kind] = [
            file
            for file in context.get(kind, ())
            if "thebe" not in f"{file.filename} {file.attributes.get('body')}".lower()
        ]


def setup(app: Any) -> dict[str, bool]:
    app.add_html_math_renderer("mathml", (_write_maths, None), (_write_maths, None))
    search.connect(app)
    app.connect("html-page-context", _drop_thebe, priority=900)
    return {"parallel_read_safe": True}
