"""The folder that a rendered set is written to."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError
from mdnb.io.files import write_atomically
from mdnb.io.images import encode

Files = dict[str, bytes]  # by their paths in the folder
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


def png(values: Array) -> bytes:
    """A mask, or metres as whole millimetres."""
    if values.dtype == bool:
        return encode(255 * values.astype(np.uint8), "PNG", optimize=True)
    return encode(np.rint(1000 * values).astype(np.uint16), "PNG", optimize=True)


def layer_files(name: str, first: Array, opaque: Array) -> Files:
    """Both layers, and the mask of where they differ as they are stored."""
    mask = np.rint(1000 * first) != np.rint(1000 * opaque)
    folders = {"masks": mask, "layer1": first, "layer2": opaque}
    return {f"{folder}/{name}.png": png(values) for folder, values in folders.items()}


def write_files(out: Path, files: Files) -> None:
    """In their order, so that the last can mark a scene as finished."""
    for path, content in files.items():
        write_atomically(out / path, content)


def write_annotations(out: Path, pairs: Mapping[str, Pairs]) -> None:
    """In MD-3K's compact schema, a line for each pair."""
    entries = []
    for name, own in pairs.items():
        if lines := ",\n".join(f"  {json.dumps(pair)}" for pair in own):
            entries.append(f'"images/{name}.jpg": [\n{lines}\n]')
    if entries:
        write_atomically(out / "annotations.json", ("{\n" + ",\n".join(entries) + "\n}\n").encode())
