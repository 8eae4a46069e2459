"""Lay out what Jupyter Book reads, and the files that go beside its pages."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat

from mdnb.book import contents, layout
from mdnb.book.execution import Notebook
from mdnb.io.files import bundled, visible_files, write_atomically


def _opening(name: str) -> Notebook:
    """Of a chapter that has no notebook of its own."""
    v4: Any = nbformat.v4
    text = bundled(f"notebooks/{name}.md").read_text(encoding="utf-8")
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    metadata = {"kernelspec": kernel, "language_info": {"name": "python"}}
    return v4.new_notebook(cells=[v4.new_markdown_cell(text)], metadata=metadata)


def _forward(section: str, chapter: str, beside: Path) -> None:
    """Each notebook has an address of its own, whichever page it is on."""
    target = f"{chapter}.html#{layout.anchor(section)}"
    page = (
        f'<!doctype html><html lang="en"><title>{section}</title>'
        f'<meta http-equiv="refresh" content="0; url={target}"><a href="{target}">Go on</a></html>'
    )
    write_atomically(beside / f"notebooks/{section}.html", page.encode())


def stage_book(notebooks: Mapping[str, Notebook], stage: Path, beside: Path) -> None:
    chapters = contents.chapters()
    chapter_of = {section: name for name, parts in chapters.items() for section in parts[1:]}
    added = [name for name in notebooks if name not in chapters | chapter_of]
    write_atomically(stage / "_toc.yml", contents.staged_toc(added).encode())
    # Copied without their modes: an installation may be read-only.
    for file in ["_config.yml", *(f"book/{file}" for file in visible_files(bundled("book")))]:
        (stage / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(bundled(file), stage / file)
    for page in stage.glob("book/*.md"):
        page.write_text(layout.relinked(page.read_text("utf-8"), chapter_of), "utf-8")

    (stage / "notebooks").mkdir()
    for name, *sections in [*chapters.values(), *([name] for name in added)]:
        chapter = notebooks.get(name) or _opening(name)
        for section in sections:
            layout.append_section(chapter, section, notebooks[section])
            _forward(section, name, beside)
        layout.relink(chapter, chapter_of)
        nbformat.write(chapter, stage / f"notebooks/{name}.ipynb")
