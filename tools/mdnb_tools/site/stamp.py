"""A fingerprint of all that a book is made from, so that an unchanged one is not made again."""

import os
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path

import mdnb
from mdnb.engine.store import Store
from mdnb.io.files import bundled, digest, visible_files
from mdnb.models.base import Model
from mdnb_tools.site.pages import Page, Request

_CODE = Path(mdnb.__file__).parent, Path(__file__).parent
_BOOK = ("book", "notebooks", "data", "_config.yml", "_toc.yml")


def _states(paths: Iterable[Path]) -> list[tuple[str, int, int]]:
    states = []
    for path in paths:
        for file in [path / name for name in visible_files(path)] if path.is_dir() else [path]:
            if file.suffix != ".pyc" and file.exists():
                status = file.stat()
                states.append((str(file), status.st_size, status.st_mtime_ns))
    return states


def of_inputs(
    request: Request, pages: Sequence[Page], models: Iterable[Model], folders: Iterable[Path]
) -> str | None:
    """None where a build may read files that mdnb does not know of. `folders` hold its datasets."""
    models = list(models)
    if request.settings or not all(page.is_ours for page in pages):
        return None
    if request.flags.get("force") or any(model.saved or not model.identity for model in models):
        return None
    return digest(
        [(page.name, page.run, page.remark, page.parameters) for page in pages],
        [(model.name, model.kind, model.identity) for model in models],
        _states([*_CODE, *map(bundled, _BOOK), *folders]),
        sorted(f"{each.name} {each.version}" for each in metadata.distributions()),
        os.environ.get("MDNB_REFERENCE"),
    )


def with_store(inputs: str | None) -> str | None:
    """Chapters add to the store, so its state is taken apart, after they have run."""
    folders = sorted(Store().folder.glob("*/*"))
    return inputs and digest(inputs, [(str(each), each.stat().st_mtime_ns) for each in folders])
