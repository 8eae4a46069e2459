"""Digests and image headers of files, remembered until a file changes."""

import contextlib
import json
import os
import time
from collections.abc import Callable
from dataclasses import astuple
from pathlib import Path
from typing import Any

from mdnb.core.errors import MdnbError
from mdnb.io.files import digest, home, sha256, write_atomically
from mdnb.io.frames import UPRIGHT, Frame
from mdnb.io.images import SUFFIXES, read_frame

# A file written twice within one tick of its file system's clock keeps its times.
_SETTLED_NS = 2_000_000_000


class Fingerprints:
    """A disposable cache for the files of one folder. Call `save` to keep it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file = home() / "fingerprints" / f"{digest(1, str(folder.absolute()))}.json"
        self._known: dict[str, Any] = {}
        self._changed = False
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            stored = json.loads(self._file.read_bytes())
            if stored["checksum"] == digest(stored["files"]):
                self._known = stored["files"]

    def fact(self, path: Path, name: str, compute: Callable[[Path], Any]) -> Any:
        """`compute(path)`, a JSON value, which is kept under `name` until the file changes."""
        try:
            status = os.stat(path)
            stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
            entry = self._known.get(str(path))
            if not entry or entry["stamp"] != stamp:
                entry = {"stamp": stamp}
            if name not in entry:
                entry[name] = compute(path)
                if time.time_ns() - status.st_ctime_ns > _SETTLED_NS:
                    self._known[str(path)], self._changed = entry, True
        except OSError as error:
            raise MdnbError(f"Cannot read {path}: {error.strerror}.") from error
        return entry[name]

    def checksum(self, path: Path) -> str:
        """The start of its SHA-256."""
        return str(self.fact(path, "digest", lambda file: sha256(file)[:20]))

    def digest(self, path: Path) -> str:
        """What keys a stored result: the file's content, and the frame that it is read in."""
        upright = UPRIGHT in f"{path.parent.name}/{path.name}"
        # Results under a turned photo's bare checksum are of the sideways picture.
        with contextlib.suppress(MdnbError):
            upright |= path.suffix.lower() in SUFFIXES and self.frame(path).turned
        return digest(self.checksum(path), "upright") if upright else self.checksum(path)

    def frame(self, path: Path) -> Frame:
        size, orientation = self.fact(path, "frame", lambda file: astuple(read_frame(file)))
        return Frame(tuple(size), orientation)

    def size(self, path: Path) -> tuple[int, int]:
        """The width and height of the upright picture."""
        return self.frame(path).size

    def save(self) -> None:
        if self._changed:
            content = json.dumps({"checksum": digest(self._known), "files": self._known})
            with contextlib.suppress(MdnbError):  # losing the cache costs only time
                write_atomically(self._file, content.encode())
            self._changed = False
