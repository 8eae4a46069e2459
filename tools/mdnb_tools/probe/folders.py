"""A folder of `probe`'s results. Its `probe.json` says which files are ours, and their units."""

import contextlib
import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from mdnb.core.errors import MdnbError, some
from mdnb.engine.options import RunOptions
from mdnb.engine.store import software
from mdnb.io.files import drafted, write_atomically
from mdnb.models.base import Model

FORMAT, MARK = 1, "probe.json"
# What a `probe.json` without a list of `files` stands for.
_UNLISTED = ["rgb.npy", "lvp.npy", "layer1.npy", "layer2.npy", "ambiguity.npy", "glass.png"]
_UNLISTED += ["side-by-side.png", "latents.png", "layers.ply"]


def ours(folder: Path) -> set[str]:
    """The files that an earlier probe wrote there."""
    if not (folder / MARK).exists():
        return set()
    with contextlib.suppress(ValueError, KeyError, TypeError):
        about = json.loads((folder / MARK).read_bytes())
        if about["format"] == FORMAT:
            return {MARK, *about.get("files", _UNLISTED)} & {f.name for f in folder.iterdir()}
    raise MdnbError(f"{folder / MARK} is damaged or from a newer mdnb. Choose another --out.")


def check_destination(folder: Path, names: Collection[str]) -> None:
    """Only what an earlier probe wrote is ever replaced."""
    own = ours(folder)
    if foreign := [folder / name for name in names if name not in own and (folder / name).exists()]:
        raise MdnbError(f"mdnb probe did not write {some(foreign)}. Choose another --out.")


def provenance(model: Model, options: RunOptions) -> dict[str, Any]:
    larger = "nearer" if model.kind == "disparity" else "farther"
    about = {"format": FORMAT, "model": model.identity, "kind": model.kind, "larger": larger}
    about |= {"resize": options.resize, "precision": options.precision}
    return about | {"software": software()}


@contextlib.contextmanager
def replacing(folder: Path, about: dict[str, Any]) -> Iterator[Path]:
    """A draft, whose files take the place of all the earlier ones. `about` may grow meanwhile."""
    with drafted(folder, beside=folder.parent, last=MARK) as draft:
        yield draft
        new, old = sorted(file.name for file in draft.iterdir()), ours(folder) - {MARK}
        check_destination(folder, new)
        (draft / MARK).write_text(json.dumps(about | {"files": new}, indent=1))
        # Should the process die among the renames, the folder is still known as ours, and says so.
        unfinished = {"format": FORMAT, "whole": False, "files": sorted({*new, *old})}
        write_atomically(folder / MARK, json.dumps(unfinished).encode())
        for name in old:
            (folder / name).unlink()
