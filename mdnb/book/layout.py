"""Executed notebooks as pages to read: the answer first, the code folded, sections joined."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import nbformat

from mdnb.book.execution import Notebook
from mdnb.report.formats import markdown_text

Cell = Any
_markdown: Any = nbformat.v4.new_markdown_cell
# A fenced block is matched first, so that its comments are not taken for headings.
_HEADING = re.compile(r"(?ms)(^```.*?^```)|^(?=#+ )")
_LINK = re.compile(r"\]\((?:\.\./notebooks/)?([\w-]+)\.ipynb(#[\w-]+)?\)")


def _tags(cell: Cell) -> list[str]:
    tags: list[str] = cell.metadata.setdefault("tags", [])
    return tags


def _take_answer(notebook: Notebook) -> str:
    """The words of the cells tagged `answer`, which leave only their code behind."""
    texts = []
    for cell in [cell for cell in notebook.cells if "answer" in _tags(cell)]:
        if cell.cell_type == "markdown":
            texts.append(re.sub(r"\A#+ .*", "", cell.source))
            notebook.cells.remove(cell)
        else:
            said = [out for out in cell.outputs if "text/markdown" in out.get("data", {})]
            texts += [out.data["text/markdown"] for out in said]
            cell.outputs = [out for out in cell.outputs if out not in said]
            cell.metadata["mystnb"] = {"code_prompt_show": "Show the code of the answer"}
    return "\n\n".join(texts).strip()


def _folded(cells: Sequence[Cell]) -> list[Cell]:
    """Code is one click away. Code that shows nothing is folded with the code that follows."""
    result: list[Cell] = []
    for cell in cells:
        if cell.cell_type == "code" and not {"remove-cell", "remove-input"} & set(_tags(cell)):
            if "remove-output" in _tags(cell):
                cell.outputs = []
            if result and "hide-input" in _tags(result[-1]) and not result[-1].get("outputs"):
                cell.source = f"{result.pop().source}\n\n{cell.source}"
            cell.metadata["tags"] = ["hide-input"]
        result.append(cell)
    return result


def arrange(notebook: Notebook, name: str, remark: str, fold: bool) -> None:
    """Put under the title any `remark` on this build, and then the notebook's answer."""
    answer, first = _take_answer(notebook), notebook.cells[0] if notebook.cells else _markdown()
    if first.cell_type == "markdown" and first.source.startswith("# "):
        heading, _, first.source = first.source.partition("\n")
    else:
        heading = f"# {markdown_text(name)}"
    top = [heading]
    if remark:
        top.append(f":::{{note}}\n{remark.strip()}\n:::")
    if answer:
        top.append(f":::{{admonition}} The answer\n:class: answer\n\n{answer}\n:::")
    cells = _folded(notebook.cells) if fold else notebook.cells
    notebook.cells = [_markdown("\n\n".join(top)), *cells]


def anchor(name: str) -> str:
    return f"section-{name}"


def append_section(chapter: Notebook, name: str, section: Notebook) -> None:
    for cell in section.cells:
        cell["id"] = f"{name}-{cell.get('id', '')}"[:64]
        if cell.cell_type == "markdown":
            cell.source = _HEADING.sub(lambda match: match[1] or "#", cell.source)
    section.cells[0].source = f"({anchor(name)})=\n{section.cells[0].source}"
    chapter.cells += section.cells


def relinked(text: str, chapter_of: Mapping[str, str]) -> str:
    """Markdown whose links to notebooks lead to the pages that those are on."""

    def target(link: re.Match[str]) -> str:
        name, fragment = link.groups()
        if name not in chapter_of:
            return link[0]
        return (
            f"](/notebooks/{chapter_of[name]}.ipynb{fragment})"
            if fragment
            else f"](#{anchor(name)})"
        )

    return _LINK.sub(target, text)


def relink(notebook: Notebook, chapter_of: Mapping[str, str]) -> None:
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = relinked(cell.source, chapter_of)
        for data in (output.get("data", {}) for output in cell.get("outputs", ())):
            if "text/markdown" in data:
                data["text/markdown"] = relinked(data["text/markdown"], chapter_of)
