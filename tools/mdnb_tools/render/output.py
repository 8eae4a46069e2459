"""The folder that a rendered set is written to."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mdnb.core.errors import MdnbError
from mdnb.io.files import write_atomically

Pairs = list[dict[str, Any]]


def claim(out: Path, recipe: dict[str, Any]) -> bool:
    """Refuse a folder that holds anything but this recipe's scenes. True if it is a new one."""
    manifest = out / "render.json"
    if manifest.exists():
        if json.loads(manifest.read_bytes())["recipe"] != recipe:
            raise MdnbError(f"{out} was rendered with other settings. Choose another --out.")
        return False
    if out.exists() and any(out.iterdir()):
        raise MdnbError(f"{out} holds other files. Choose an empty folder for --out.")
    return True


def write_annotations(out: Path, pairs: Mapping[str, Pairs]) -> None:
    """In MD-3K's compact schema, a line for each pair."""
    entries = []
    for name, own in pairs.items():
        if lines := ",\n".join(f"  {json.dumps(pair)}" for pair in own):
            entries.append(f'"images/{name}.jpg": [\n{lines}\n]')
    if entries:
        write_atomically(out / "annotations.json", ("{\n" + ",\n".join(entries) + "\n}\n").encode())
