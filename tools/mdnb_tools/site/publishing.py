"""Put a book in a folder that may hold other files."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path

from mdnb.core.errors import MdnbError, some
from mdnb.io.files import digest, drafted, locked, visible_files, write_atomically

_MANIFEST, _LOCK = ".mdnb-book.json", ".mdnb-book.lock"


def _ours(out: Path) -> set[str]:
    if not (out / _MANIFEST).exists():
        return set()
    try:
        manifest = json.loads((out / _MANIFEST).read_bytes())
        if manifest["format"] == 1:
            return set(manifest["files"]) & set(visible_files(out))
    except (ValueError, KeyError, TypeError):
        pass
    raise MdnbError(f"{out / _MANIFEST} is damaged or from a newer mdnb. Choose another --out.")


def check_destination(out: Path, files: list[str]) -> None:
    """A file that an earlier build did not write is never replaced."""
    if out.exists() and not out.is_dir():
        raise MdnbError(f"{out} is a file. --out must be a folder.")
    ours = _ours(out)
    if foreign := [file for file in files if file not in ours and (out / file).exists()]:
        raise MdnbError(f"The book would overwrite {some(foreign)} in {out}. Choose another --out.")


def _written(out: Path, files: Iterable[str], stamp: str) -> str:
    """Tied to the files' sizes, so that a book with one lost or cut short is made again."""
    return digest(stamp, [(file, (out / file).stat().st_size) for file in sorted(files)])


def is_published(out: Path, stamp: str | None) -> bool:
    """Whether `out` holds the whole of a book that was published with this stamp."""
    if not (stamp and (ours := _ours(out))):
        return False
    recorded = json.loads((out / _MANIFEST).read_bytes()).get("stamp")
    return bool(recorded == _written(out, ours, stamp))


def publish(html: Path, out: Path, stamp: str | None = None) -> None:
    """The old book stays until all of the new one is on its disk. Two builds take turns."""
    files = visible_files(html)

    def record(names: set[str], **more: str | None) -> None:
        manifest = {"format": 1, "files": sorted(names), **more}
        write_atomically(out / _MANIFEST, json.dumps(manifest).encode())

    out.mkdir(parents=True, exist_ok=True)
    with locked(out / _LOCK, f"writing a book to {out}"):
        check_destination(out, files)
        before = _ours(out)
        with drafted(out) as draft:
            for file in files:
                (draft / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(html / file, draft / file)
            record(before | set(files))  # first, so that an interrupted move is still known as ours
        for file in before - set(files):
            (out / file).unlink()
        record(set(files), stamp=stamp and _written(out, files, stamp))
