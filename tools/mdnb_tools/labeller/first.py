"""The first reading: the user places pairs on each photo and orders them."""

import contextlib
import json
import math
from typing import Any

from mdnb.core.errors import MdnbError, some
from mdnb.datasets.annotations import Fields
from mdnb.io.files import write_atomically
from mdnb_tools.labeller.folder import PhotoFolder, pair_in
from mdnb_tools.labeller.steps import (
    CANNOT_TELL,
    OutdatedError,
    Step,
    answers,
    photo_seen,
    photo_view,
)
from mdnb_tools.upright import Point, Upright


def _least_distance(photo: Upright) -> int:
    """In pixels. Closer points are a double click: nobody can see which of them is nearer."""
    return max(4, math.ceil(max(photo.size) / 100))


def _points(step: Step, photo: Upright) -> list[Point]:
    """The two that the page sent, in the frame of the stored pixels."""
    (width, height), least = photo.size, _least_distance(photo)
    match step.get("points"):
        case [[x1, y1], [x2, y2]] if all(type(number) is int for number in (x1, y1, x2, y2)):
            shown = [(x1, y1), (x2, y2)]
            inside = all(0 <= x < width and 0 <= y < height for x, y in shown)
            if inside and math.dist(*shown) >= least:
                return [photo.stored(point) for point in shown]
    raise MdnbError(f"A pair needs two whole pixels inside the photo, at least {least} apart.")


def _ends(record: dict[str, Any]) -> list[Point]:
    """The points of any record, an unsure one included, which need not have any."""
    as_sure = Fields([*((name, record.get(name)) for name in ("point1", "point2")), ("label", 1)])
    with contextlib.suppress(MdnbError):
        if pair := pair_in(as_sure):
            return [pair.first, pair.second]
    return []


class FirstReading:
    def __init__(self, folder: PhotoFolder) -> None:
        self.folder = folder
        self.actions = {"save": self._save, "remove": self._remove}
        self._bookmark = folder.scratch / "position.json"

    def _record(self, step: Step) -> tuple[str, dict[str, Any]]:
        name = str(step.get("item"))
        points = _points(step, photo_seen(self.folder, name, step))
        glass, behind = answers(step)
        if glass == 2:  # in MD-3K, point1 is the nearer one on the glass
            points.reverse()
        label = 1 if glass == behind else 2
        if CANNOT_TELL in (glass, behind):
            label = 0
        record = {"point1": list(points[0]), "point2": list(points[1]), "label": label}
        return name, record | self.folder.labelled_on(name)

    def _shown(self, name: str, record: dict[str, Any]) -> list[Point]:
        return self.folder.shown(name, record, _ends(record))

    def _save(self, step: Step) -> None:
        """No two records get the same points, so a step can name only the one that it made."""
        name, record = self._record(step)
        points = set(self._shown(name, record))
        with self.folder.editing() as records:
            if any(set(self._shown(name, other)) == points for other in records.get(name, [])):
                raise MdnbError("These two points are a saved pair already. Press S to drop them.")
            records.setdefault(name, []).append(record)

    def _remove(self, step: Step) -> None:
        name, record = self._record(step)
        with self.folder.editing() as records:
            if record not in records.get(name, []):
                raise OutdatedError("That pair has been changed elsewhere, and is left as it is.")
            records[name].remove(record)
            if not records[name]:
                del records[name]

    def _resumed(self) -> str:
        """Where a new tab starts."""
        photos, records = self.folder.photos, self.folder.records()
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            stored = json.loads(self._bookmark.read_bytes())
            if stored["version"] == 1 and stored["photo"] in photos:
                return str(stored["photo"])
        return next((photo for photo in photos if not records.get(photo)), photos[0])

    def _moved(self, start: str, move: int) -> tuple[str, str]:
        """The photo to show, and what to say if it is not simply the one that was asked for."""
        photos, gone = self.folder.photos, list[str]()
        here = photos.index(start)
        for name in reversed(photos[:here]) if move < 0 else photos[here + move :]:
            if self.folder.is_readable(name):
                return name, f"Skipped {some(gone)}, which can no longer be read." if gone else ""
            gone.append(name)
        for name in photos[here:] if move < 0 else reversed(photos[: here + 1]):
            if self.folder.is_readable(name):
                return name, f"This is the {'first' if move < 0 else 'last'} photo."
        raise MdnbError(f"No photo is left in {self.folder.root}. Press Q to finish.")

    def view(self, item: str, move: int) -> dict[str, Any]:
        """The photo `item`, or the one after or before it if `move` is 1 or -1."""
        photos = self.folder.photos
        name, note = self._moved(item if item in photos else self._resumed(), move)
        with contextlib.suppress(MdnbError):  # losing the place loses no work
            write_atomically(self._bookmark, json.dumps({"version": 1, "photo": name}).encode())
        photo, saved = Upright.of(self.folder.root / name), []
        for record in self.folder.records().get(name, []):
            pair, ends = pair_in(record), self._shown(name, record)
            if pair and ends:
                saved.append({"points": ends[:: pair.layer1], "subset": pair.subset})
            elif ends:
                saved.append({"points": ends, "subset": "unsure"})
        return photo_view(self.folder, name, photo) | {
            "reading": "first",
            "item": name,
            "note": note,
            "progress": f"Photo {photos.index(name) + 1} of {len(photos)} · {self.summary()}",
            "saved": saved,
            "least_distance": _least_distance(photo),
        }

    def summary(self) -> str:
        counts = [len(listed) for listed in self.folder.records().values() if listed]
        return f"pairs saved: {sum(counts)}; photos with pairs: {len(counts)}"
