"""Someone's photos and their annotations.json, which is read afresh before every change."""

import contextlib
import json
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock

from mdnb.core.errors import MdnbError, some
from mdnb.datasets.annotations import parse_pair, read_annotations
from mdnb.datasets.folders import ANNOTATIONS, Pictures, read_ordinal
from mdnb.datasets.labelled import labelled_frame, labelled_on
from mdnb.datasets.sample import Pair
from mdnb.io.files import digest, home, visible_files, write_atomically
from mdnb.io.fingerprints import Fingerprints
from mdnb.io.frames import Point
from mdnb.io.images import KINDS, SUFFIXES

Records = dict[str, list[Any]]  # by photo
_OTHER_PHOTOS = (".gif", ".dng", ".cr2", ".cr3", ".nef", ".arw")
_LABEL_FOLDERS = ("masks", "mask", "layer1", "layer2", "twins")


def _naturally(name: str) -> list[tuple[str, int]]:
    """So that 2.jpg comes before 10.jpg."""
    return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d*)", name.lower())]


def pair_in(record: Any) -> Pair | None:
    """Its points are checked against their photo at the start only, since the photo may go."""
    return parse_pair(record, (sys.maxsize, sys.maxsize), da2k=False)


class PhotoFolder:
    """`photos` are relative paths, and `notes` say which files were left out."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise MdnbError(f"{root} is not a folder. Name the folder that holds your photos.")
        self.root, self.file = root, root / ANNOTATIONS
        self.notes: list[str] = []
        self.scratch = home() / "labeller" / digest(str(root.resolve()))
        self.lock = FileLock(self.scratch / "lock")  # against a second `mdnb label`
        files = visible_files(root)
        self._pictures = Pictures(root, files)
        if self.file.exists() and (problems := read_ordinal(root.name, root).problems):
            listed = "".join(f"\n  {problem}" for problem in problems[:5])
            raise MdnbError(f"{self.file} is left as it is. Mend its problems first:{listed}")
        self._fingerprints = Fingerprints(root)  # with what that reading has saved
        self.photos = self._usable(files)
        if not self.photos:
            reason = f"{root} holds no {KINDS} photo, loose or under images/."
            raise MdnbError(" ".join([reason, *self.notes]))

    def _usable(self, files: list[str]) -> list[str]:
        labelled, wanted = self.records(), set(self._pictures.photos())
        photos, unreadable, elsewhere = [], [], []
        for file in sorted(files, key=_naturally):
            if file in labelled or (file in wanted and self._is_usable(file)):
                photos.append(file)
            elif file in wanted or file.lower().endswith(_OTHER_PHOTOS):
                unreadable.append(file)
            elif file.lower().endswith(SUFFIXES) and file.split("/")[0] not in _LABEL_FOLDERS:
                elsewhere.append(file)
        left_out = {
            "cannot be read (HEIC needs the 'formats' extra; or save them as JPEG, under plain "
            "names)": unreadable,
            "are neither loose nor under images/": elsewhere,
        }
        for reason, found in left_out.items():
            if found:
                self.notes.append(f"{len(found)} photos {reason}, and are left out: {some(found)}.")
        return photos

    def _is_usable(self, file: str) -> bool:
        """Whether it can be read, under a name that annotations.json can hold."""
        try:
            self._fingerprints.size(self.root / file)
            return self._pictures.named_by(file) == file
        except MdnbError:
            return False

    def is_readable(self, photo: str) -> bool:
        return photo in self.photos and self._is_usable(photo)

    def stamp(self, photo: str) -> str:
        """Changes when the file's content does."""
        return self._fingerprints.digest(self.root / photo)

    def labelled_on(self, photo: str) -> dict[str, Any]:
        """The field of a new record that lets its points follow the photo if that is turned."""
        return labelled_on(self.root / photo, self._fingerprints)

    def shown(self, photo: str, record: Any, points: list[Point]) -> list[Point]:
        """A record's `points` on the upright photo; none if it was made on another picture."""
        with contextlib.suppress(MdnbError):
            frame = labelled_frame(record, self.root / photo, self._fingerprints)
            return [frame.shown(point) for point in points]
        return []

    def check_writable(self) -> None:
        """Before the first answer, and not after it."""
        remedies = {
            self.file.resolve().parent: "Labels are saved there, so label a copy of the folder.",
            self.scratch: "Set MDNB_HOME to a folder that you can write to.",
        }
        for folder, remedy in remedies.items():
            try:
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
            except OSError as error:
                raise MdnbError(f"Cannot write in {folder}: {error.strerror}. {remedy}") from error

    def _read(self) -> tuple[Records, dict[str, str]]:
        """Each photo's records, and the key that the file has for it."""
        if not self.file.exists():
            return {}, {}
        content = read_annotations(self.file)
        records: Records = {}
        keys = {}
        for key, given in content.items():
            photo = self._pictures.named_by(key)
            if photo is None or photo in keys or key in content.repeated:
                raise MdnbError(f"{self.file}: {key} is repeated or unknown. Mend it and restart.")
            keys[photo], records[photo] = key, given if isinstance(given, list) else [given]
        return records, keys

    def records(self) -> Records:
        return self._read()[0]

    @contextlib.contextmanager
    def editing(self) -> Iterator[Records]:
        """Records to change in place. All else is written back as it was read."""
        with self.lock:
            records, keys = self._read()
            for photo, listed in records.items():
                for number, record in enumerate(listed, 1):
                    try:
                        pair_in(record)
                    except MdnbError as error:
                        raise MdnbError(f"{self.file}: {photo}, pair {number}: {error}.") from None
            yield records
            lines = [
                f" {json.dumps(keys.get(photo, photo))}: {json.dumps(listed)}"
                for photo, listed in records.items()
            ]
            if lines:
                text = "{\n" + ",\n".join(lines) + "\n}\n"
                write_atomically(self.file.resolve(), text.encode())
            else:  # without the file, a folder with masks is a dataset again
                self.file.resolve().unlink(missing_ok=True)
