"""The blind second reading: the same pairs again, with nothing that hints at the first answers."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from mdnb.core.errors import MdnbError
from mdnb.datasets.annotations import Fields, parse_pair
from mdnb.io.files import digest, folded, write_atomically
from mdnb_tools.labeller.agreement import Answer, agreement
from mdnb_tools.labeller.folder import PhotoFolder, Records
from mdnb_tools.labeller.messages import Request, answers, item, photo_view
from mdnb_tools.upright import Point, Upright

FILE = "second-reading.json"
VERSION = 1
_KEPT = "first_label"  # of a record that is set aside; null if it had only the explicit labels


def _ticket(photo: str, points: list[Point]) -> str:
    """Names a pair and shuffles it. It ignores the points' order, which is the first answer."""
    return digest("second reading", folded(photo), sorted(points))


def _restore(record: Fields) -> None:
    if _KEPT in record and record.get("label") == 0:
        record["label"] = record.pop(_KEPT)
        if record["label"] is None:
            del record["label"]


def _set_aside(record: Fields) -> None:
    record[_KEPT] = record.get("label")
    record["label"] = 0


@dataclass(frozen=True)
class _Question:
    ticket: str
    photo: str
    points: list[Point]  # in the order in which they are shown
    first_answer: Answer
    record: Fields


class SecondReading:
    def __init__(self, folder: PhotoFolder) -> None:
        self.folder, self._file = folder, folder.root / FILE
        self.actions = {
            "answer": self._answer,
            "undo": self._undo,
            "move": self._skip,
            "keep": lambda request: self.keep(only_agreed=bool(request.get("agreed"))),
        }
        self._added: list[str] = []
        self._from = ""  # the ticket at which the search for an open question starts
        self._replies()
        if not self._questions():
            raise MdnbError(f"{folder.root} has no pair to read again. Run `mdnb label` first.")

    def _in(self, records: Records) -> Iterator[_Question]:
        """Restores the records that were set aside, so that they still count against agreement."""
        for photo, listed in records.items():
            for record in listed:
                if isinstance(record, Fields):
                    _restore(record)
                if pair := parse_pair(record, self.folder.size(photo), da2k=False):
                    points = sorted([pair.first, pair.second])
                    ticket = _ticket(photo, points)
                    if int(ticket, 16) % 2:
                        points.reverse()
                    glass, behind = (
                        points.index(pair.first if order > 0 else pair.second) + 1
                        for order in (pair.layer1, pair.layer2)
                    )
                    yield _Question(ticket, photo, points, (glass, behind), record)

    def _questions(self) -> list[_Question]:
        return sorted(self._in(self.folder.records()), key=lambda question: question.ticket)

    def _replies(self) -> dict[str, dict[str, Any]]:
        """The stored answers by ticket, those of pairs that have since been deleted included."""
        if not self._file.exists():
            return {}
        replies: dict[str, dict[str, Any]] = {}
        try:
            stored = json.loads(self._file.read_bytes())
            if stored["version"] != VERSION:
                raise MdnbError(f"it has version {stored['version']!r}, and mdnb reads {VERSION}")
            for reply in stored["answers"]:
                answers(reply)
                (x1, y1), (x2, y2) = reply["points"]
                if {type(number) for number in (x1, y1, x2, y2)} != {int}:
                    raise MdnbError(f"the points {reply['points']} are not whole numbers")
                ticket = _ticket(reply["image"], reply["points"])
                if replies.setdefault(ticket, reply) is not reply:
                    raise MdnbError(f"{reply['image']} has two answers for {reply['points']}")
        except (MdnbError, ValueError, KeyError, TypeError, AttributeError) as error:
            reason = f"it has no {error}" if isinstance(error, KeyError) else error
            raise MdnbError(
                f"{self._file} cannot be read ({reason}), and is left as it is. "
                "Mend it, or move it away to start again."
            ) from error
        return replies

    def _save(self, replies: dict[str, dict[str, Any]]) -> None:
        lines = ",\n".join(f" {json.dumps(reply)}" for reply in replies.values())
        text = f'{{"version": {VERSION}, "answers": [\n{lines}\n]}}\n'
        write_atomically(self._file.resolve(), text.encode())

    @staticmethod
    def _second_answer(question: _Question, reply: dict[str, Any]) -> Answer:
        glass, behind = answers(reply)
        if tuple(reply["points"][0]) == question.points[0]:
            return glass, behind
        other = {1: 2, 2: 1, 0: 0}
        return other[glass], other[behind]

    def _answer(self, request: Request) -> None:
        questions = {question.ticket: question for question in self._questions()}
        question = questions[item(request, questions)]
        glass, behind = answers(request)
        reply = {"image": question.photo, "points": question.points}
        with self.folder.lock:
            replies = self._replies()
            if question.ticket in replies:
                raise MdnbError("This pair has been answered in another tab. Reload the page.")
            self._save(replies | {question.ticket: reply | {"glass": glass, "behind": behind}})
        self._added.append(question.ticket)
        self._from = question.ticket

    def _undo(self, _: Request) -> None:
        if not self._added:
            raise MdnbError("Nothing to undo. Answers from before this run are never removed.")
        with self.folder.lock:
            replies = self._replies()
            replies.pop(self._added[-1], None)
            self._save(replies)
        self._from = self._added.pop()

    def _open(self) -> list[_Question]:
        """From the current one on, with those that were skipped last."""
        replies = self._replies()
        questions = {q.ticket: q for q in self._questions() if q.ticket not in replies}
        return sorted(questions.values(), key=lambda question: question.ticket < self._from)

    def _skip(self, request: Request) -> None:
        if waiting := self._open():
            self._from = waiting[(-1 if request.get("back") else 1) % len(waiting)].ticket

    def keep(self, only_agreed: bool) -> None:
        """Marks the pairs whose readings differ as unsure, or gives them their labels back."""
        if only_agreed and (waiting := self._open()):
            raise MdnbError(f"{len(waiting)} pairs have no second reading yet. Finish it first.")
        with self.folder.editing() as records:
            replies = self._replies()
            for question in list(self._in(records)):
                reply = replies.get(question.ticket) if only_agreed else None
                if reply and self._second_answer(question, reply) != question.first_answer:
                    _set_aside(question.record)
        self._added.clear()

    def view(self) -> dict[str, Any]:
        waiting = self._open()
        if not waiting:
            return {"reading": "report", "progress": "Second reading", "report": self.summary()}
        question = waiting[0]
        photo = Upright.of(self.folder.root / question.photo)
        return photo_view(self.folder, question.photo, photo) | {
            "reading": "second",
            "item": question.ticket,
            "progress": f"Second reading · pairs left: {len(waiting)}",
            "points": [photo.shown(point) for point in question.points],
        }

    def summary(self) -> str:
        questions, replies = self._questions(), self._replies()
        readings = [
            (question.first_answer, self._second_answer(question, replies[question.ticket]))
            for question in questions
            if question.ticket in replies
        ]
        lines = [f"Read twice: {len(readings)} of {len(questions)} pairs"]
        if readings:
            lines += agreement(readings)
        records = [record for listed in self.folder.records().values() for record in listed]
        aside = sum(_KEPT in record and record.get("label") == 0 for record in records)
        return "\n".join([*lines, f"Set aside as unsure: {aside}"])
