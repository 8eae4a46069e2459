"""Finding, naming and safely writing files."""

import contextlib
import functools
import hashlib
import json
import os
import posixpath
import re
import shutil
import time
import unicodedata
import uuid
from collections.abc import Iterator
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from mdnb.core.errors import MdnbError, note, some

_SORTED_JSON = json.JSONEncoder(sort_keys=True)  # made once: a large run takes many digests
_ANY_UUID = "[0-9a-f]" * 32  # as a glob
_STALE_SECONDS = 600


def home() -> Path:
    """Where a user's results and downloads go."""
    folder = os.environ.get("MDNB_HOME") or platformdirs.user_cache_dir("mdnb")
    return Path(folder).expanduser().absolute()


def bundled(name: str) -> Path:
    """A top-level file or folder of the project: inside the package once installed."""
    package = Path(__file__).parents[1]
    installed = package / "_bundle"
    return (installed if installed.is_dir() else package.parent) / name


def _cannot_write(path: Path, error: OSError) -> MdnbError:
    return MdnbError(
        f"Cannot write {path}: {error.strerror or error}. Finished work is kept; "
        "free some space or choose another folder, and run again."
    )


@functools.cache  # once a folder, which may hold many thousands of files
def _remove_stale_drafts(folder: Path) -> None:
    """A file's draft is written in one go, so one that has lain untouched is a killed run's."""
    for draft in folder.glob(f".{_ANY_UUID}.part"):
        with contextlib.suppress(OSError):
            if time.time() - draft.stat().st_mtime > _STALE_SECONDS:
                draft.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    """A reader sees the old file or the new one, whatever happens to the writer."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_stale_drafts(path.parent)
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        raise _cannot_write(path, error) from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


@contextlib.contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder in `parent`, removed afterwards or, if this run is killed, by the next.

    A run holds the lock beside its folder for as long as that exists. The system frees the lock of
    a killed process, which is how its folder is told from a live one.
    """

    def remove(folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        with contextlib.suppress(OSError):
            folder.with_suffix(".lock").unlink()

    parent.mkdir(parents=True, exist_ok=True)
    for other in parent.glob(f".mdnb-{_ANY_UUID}.part"):
        with contextlib.suppress(OSError), FileLock(other.with_suffix(".lock"), timeout=0):
            remove(other)
    folder = parent / f".mdnb-{uuid.uuid4().hex}.part"
    with FileLock(folder.with_suffix(".lock")):
        try:
            folder.mkdir(0o700)
            yield folder
        finally:
            remove(folder)


@contextlib.contextmanager
def drafted(folder: Path, beside: Path | None = None, last: str = "") -> Iterator[Path]:
    """A hidden folder to write in. Its files move into `folder` once all are written, or never.

    The draft lies in `folder`, or in `beside`, which must be on the same file system. The file
    named `last` moves after all the others.
    """
    try:
        with scratch_folder(beside or folder) as draft:
            yield draft
            for file in sorted(draft.rglob("*"), key=lambda file: file.name == last):
                if file.is_file():
                    target = folder / file.relative_to(draft)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    file.replace(target)
    except OSError as error:
        raise _cannot_write(folder, error) from error


def locked(path: Path, work: str) -> contextlib.AbstractContextManager[object]:
    """Wait, and say so, while another process holds the lock file `path`."""
    try:
        return FileLock(path).acquire(timeout=0)
    except Timeout:
        note(f"Waiting for another mdnb, which is {work}.")
    return FileLock(path).acquire()


def digest(*parts: object) -> str:
    """A short fingerprint of JSON values."""
    return hashlib.sha256(_SORTED_JSON.encode(parts).encode()).hexdigest()[:16]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def slug(text: str) -> str:
    """`text` made safe as part of a file name."""
    return re.sub(r"[^A-Za-z0-9_-]+", "-", text).strip("-")[:60] or "x"


def visible_files(folder: Path) -> list[str]:
    """Sorted relative paths under `folder`, without hidden files and macOS's zip debris."""
    found, seen = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__MACOSX"))
            and os.path.realpath(os.path.join(parent, name)) not in seen
        ]
        prefix = Path(parent).relative_to(folder).as_posix()
        prefix = "" if prefix == "." else f"{prefix}/"
        found += [prefix + name for name in names if not name.startswith(".")]
    return sorted(found)


def passed_over(files: list[str], kind: str) -> list[str]:
    """The sentence, if any is needed, that counts the files which are not of a wanted kind."""
    sentence = f"{len(files)} files are not {kind}, and are passed over: {some(files)}."
    return [sentence] if files else []


def folded(name: str) -> str:
    """One spelling for the accented names that macOS and other systems store differently."""
    return unicodedata.normalize("NFC", name)


def inside_path(name: str) -> str:
    """A key or archive member as a plain relative path."""
    path = posixpath.normpath(name.replace("\\", "/"))
    if path.split("/")[0] in ("..", "") or re.match(r"[A-Za-z]:", path) or "\0" in path:
        raise MdnbError(f"{name!r} leads outside the dataset's folder")
    return folded(path)
