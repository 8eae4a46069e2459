"""Digests and image headers of files, remembered until a file changes."""

import contextlib
import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mdnb.core.errors import MdnbError
from mdnb.io.files import digest, home, sha256, write_atomically
from mdnb.io.images import is_turned, opened

# A file written twice within one tick of its file system's clock keeps its times.
_SETTLED_NS = 2_000_000_000


def _header(path: Path) -> list[int]:
    with opened(path) as image:
        return [*image.size, is_turned(image)]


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

    def _fact(self, path: Path, name: str, compute: Callable[[Path], Any]) -> Any:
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

    def digest(self, path: Path) -> str:
        content = str(self._fact(path, "digest", lambda file: sha256(file)[:20]))
        # mdnb 1.0 read these upright, so what it stored for them is in another frame.
        with contextlib.suppress(MdnbError):
            if path.suffix.lower() in (".tif", ".tiff") and self.turned(path):
                return digest(content, "as stored")
        return content

    def size(self, path: Path) -> tuple[int, int]:
        """The width and height of the stored pixels."""
        width, height, _ = self._fact(path, "header", _header)
        return width, height

    def turned(self, path: Path) -> bool:
        """Whether its EXIF orientation makes a viewer show it in another frame."""
        return bool(self._fact(path, "header", _header)[2])

    def verify(self, path: Path, name: str, check: Callable[[], object]) -> None:
        """Run `check`, which raises, unless the file has passed the check of this name before."""

        def passes(_: Path) -> bool:
            check()
            return True

        self._fact(path, f"passes {name}", passes)

    def save(self) -> None:
        if self._changed:
            content = json.dumps({"checksum": digest(self._known), "files": self._known})
            with contextlib.suppress(MdnbError):  # losing the cache costs only time
                write_atomically(self._file, content.encode())
            self._changed = False
