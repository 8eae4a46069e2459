"""The book's contents. A chapter's `sections` in `_toc.yml` are notebooks that share its page."""

from collections.abc import Sequence
from typing import Any

import yaml

from mdnb.io.files import bundled

_FOLDER = "notebooks/"


def _toc() -> Any:
    return yaml.safe_load(bundled("_toc.yml").read_bytes())


def chapters() -> dict[str, list[str]]:
    """Each page under `notebooks`, with what it is made of: itself, and then its sections."""
    toc = _toc()
    entries = [{"file": toc["root"]}, *(each for p in toc["parts"] for each in p["chapters"])]
    parts = (
        [each["file"].removeprefix(_FOLDER) for each in (entry, *entry.get("sections", ()))]
        for entry in entries
        if entry["file"].startswith(_FOLDER)
    )
    return {names[0]: names for names in parts}


def listed_notebooks() -> list[str]:
    """In the book's order. A chapter may also open with a Markdown file, which is left out."""
    names = (name for parts in chapters().values() for name in parts)
    return [name for name in names if bundled(f"{_FOLDER}{name}.ipynb").exists()]


def staged_toc(added: Sequence[str]) -> str:
    """For the pages as they are built: without sections, and with the user's own notebooks."""
    toc = _toc()
    for part in toc["parts"]:
        for entry in part["chapters"]:
            entry.pop("sections", None)
    if added:
        own = [{"file": f"{_FOLDER}{name}.ipynb"} for name in added]
        toc["parts"].insert(-1, {"caption": "Your notebooks", "chapters": own})
    return yaml.safe_dump(toc)
