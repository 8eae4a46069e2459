"""The first reading: the user places pairs on each photo and orders them."""

import contextlib
import json
from typing import Any

from mdnb.core.errors import MdnbError
from mdnb.datasets.annotations import parse_pair
from mdnb.io.files import write_atomically
from mdnb_tools.labeller.folder import PhotoFolder
from mdnb_tools.labeller.messages import CANNOT_TELL, Request, answers, item, photo_view
from mdnb_tools.upright import Point, Upright


def _points(request: Request, photo: Upright) -> list[Point]:
    """The two that the page sent, in the frame of the stored pixels."""
    width, height = photo.size
    match request.get("points"):
        case [[int(x1), int(y1)], [int(x2), int(y2)]] if (x1, y1) != (x2, y2):
            shown = [(int(x1), int(y1)), (int(x2), int(y2))]
            if all(0 <= x < width and 0 <= y < height for x, y in shown):
                return [photo.stored(point) for point in shown]
    raise MdnbError("A pair needs two different pixels inside the photo.")


class FirstReading:
    def __init__(self, folder: PhotoFolder) -> None:
        self.folder = folder
        self.actions = {"answer": self._answer, "undo": self._undo, "move": self._move}
        self._added: list[tuple[str, dict[str, Any]]] = []  # undo reaches no older record
        self._bookmark = folder.scratch / "position.json"
        self._photo = self._resumed()

    def _resumed(self) -> str:
        photos, records = self.folder.photos, self.folder.records()
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            stored = json.loads(self._bookmark.read_bytes())
            if stored["version"] == 1 and stored["photo"] in photos:
                return str(stored["photo"])
        return next((photo for photo in photos if not records.get(photo)), photos[0])

    def _go_to(self, photo: str) -> None:
        self._photo = photo
        with contextlib.suppress(MdnbError):  # losing the place loses no work
            write_atomically(self._bookmark, json.dumps({"version": 1, "photo": photo}).encode())

    def _move(self, request: Request) -> None:
        photos = self.folder.photos
        step = -1 if request.get("back") else 1
        self._go_to(photos[(photos.index(item(request, photos)) + step) % len(photos)])

    def _answer(self, request: Request) -> None:
        photo = item(request, self.folder.photos)
        points = _points(request, Upright.of(self.folder.root / photo))
        glass, behind = answers(request)
        if glass == 2:  # in MD-3K, point1 is the nearer one on the glass
            points.reverse()
        label = 1 if glass == behind else 2
        if CANNOT_TELL in (glass, behind):
            label = 0
        record = {"point1": list(points[0]), "point2": list(points[1]), "label": label}
        with self.folder.editing() as records:
            records.setdefault(photo, []).append(record)
        self._added.append((photo, record))
        self._go_to(photo)

    def _undo(self, _: Request) -> None:
        if not self._added:
            raise MdnbError("Nothing to undo. Pairs from before this run are never removed.")
        photo, record = self._added[-1]
        with self.folder.editing() as records:
            listed = records.get(photo, [])
            if places := [place for place, other in enumerate(listed) if other == record]:
                del listed[places[-1]]
                if not listed:
                    del records[photo]
        self._added.pop()
        self._go_to(photo)

    def view(self) -> dict[str, Any]:
        photos, records = self.folder.photos, self.folder.records()
        photo = Upright.of(self.folder.root / self._photo)
        saved = []
        for record in records.get(self._photo, []):
            if pair := parse_pair(record, photo.stored_size, da2k=False):
                ends = [photo.shown(pair.first), photo.shown(pair.second)]
                saved.append({"points": ends[:: pair.layer1], "subset": pair.subset})
        place = f"Photo {photos.index(self._photo) + 1} of {len(photos)}"
        return photo_view(self.folder, self._photo, photo) | {
            "reading": "first",
            "item": self._photo,
            "progress": f"{place} · {self.summary()}",
            "saved": saved,
        }

    def summary(self) -> str:
        counts = [len(listed) for listed in self.folder.records().values() if listed]
        return f"pairs saved: {sum(counts)}; photos with pairs: {len(counts)}"
