"""The blind second reading: the same pairs again, with nothing that hints at the first answers."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from mdnb.core.errors import MdnbError
from mdnb.datasets.annotations import Fields
from mdnb.io.files import digest, folded, write_atomically
from mdnb_tools.labeller.agreement import Answer, agreement
from mdnb_tools.labeller.folder import PhotoFolder, Records, pair_in
from mdnb_tools.labeller.steps import OutdatedError, Step, answers, photo_seen, photo_view
from mdnb_tools.upright import Point, Upright

FILE = "second-reading.json"
VERSION = 1
_KEPT = "first_label"  # of a record that is set aside; null if it had only the explicit labels


def _key(photo: str, points: list[Point]) -> str:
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
    key: str
    photo: str
    points: list[Point]  # in the order in which they are shown
    first_answer: Answer
    record: Fields


class SecondReading:
    def __init__(self, folder: PhotoFolder) -> None:
        self.folder, self._file = folder, folder.root / FILE
        self.actions = {
            "save": self._save,
            "remove": self._remove,
            "keep": lambda step: self.keep(only_agreed=step.get("agreed") is True),
        }
        self._replies()
        if not self._questions():
            raise MdnbError(f"{folder.root} has no pair to read again. Run `mdnb label` first.")

    def _in(self, records: Records) -> Iterator[_Question]:
        """Restores the records that were set aside, so that they still count against agreement."""
        for photo, listed in records.items():
            for record in listed:
                if isinstance(record, Fields):
                    _restore(record)
                if pair := pair_in(record):
                    points = sorted([pair.first, pair.second])
                    key = _key(photo, points)
                    if int(key, 16) % 2:
                        points.reverse()
                    glass, behind = (
                        points.index(pair.first if order > 0 else pair.second) + 1
                        for order in (pair.layer1, pair.layer2)
                    )
                    yield _Question(key, photo, points, (glass, behind), record)

    def _questions(self) -> list[_Question]:
        return sorted(self._in(self.folder.records()), key=lambda question: question.key)

    def _replies(self) -> dict[str, dict[str, Any]]:
        """The stored answers by key, those of pairs that have since been deleted included."""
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
                key = _key(reply["image"], reply["points"])
                if replies.setdefault(key, reply) is not reply:
                    raise MdnbError(f"{reply['image']} has two answers for {reply['points']}")
        except (MdnbError, ValueError, KeyError, TypeError, AttributeError) as error:
            reason = f"it has no {error}" if isinstance(error, KeyError) else error
            raise MdnbError(
                f"{self._file} cannot be read ({reason}), and is left as it is. "
                "Mend it, or move it away to start again."
            ) from error
        return replies

    def _write(self, replies: dict[str, dict[str, Any]]) -> None:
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

    def _reply(self, step: Step) -> tuple[str, dict[str, Any]]:
        question = next((q for q in self._questions() if q.key == step.get("item")), None)
        if question is None:
            raise OutdatedError("That pair is no longer in annotations.json.")
        photo_seen(self.folder, question.photo, step)
        glass, behind = answers(step)
        where = {"image": question.photo, "points": [list(point) for point in question.points]}
        return question.key, where | {"glass": glass, "behind": behind}

    def _save(self, step: Step) -> None:
        key, reply = self._reply(step)
        with self.folder.lock:
            replies = self._replies()
            if key in replies:
                raise OutdatedError("That pair was answered in another tab, whose answer stands.")
            self._write(replies | {key: reply})

    def _remove(self, step: Step) -> None:
        key, reply = self._reply(step)
        with self.folder.lock:
            replies = self._replies()
            if replies.pop(key, None) != reply:
                raise OutdatedError("That answer has been changed elsewhere, and is left as it is.")
            self._write(replies)

    def _shown(self, question: _Question) -> list[Point]:
        return self.folder.shown(question.photo, question.record, question.points)

    def _open(self) -> list[_Question]:
        replies = self._replies()
        questions = {q.key: q for q in self._questions() if q.key not in replies}
        return [
            q for q in questions.values() if self.folder.is_readable(q.photo) and self._shown(q)
        ]

    def keep(self, only_agreed: bool) -> None:
        """Marks the pairs whose readings differ as unsure, or gives them their labels back."""
        if only_agreed and (waiting := self._open()):
            raise MdnbError(f"{len(waiting)} pairs have no second reading yet. Finish it first.")
        with self.folder.editing() as records:
            replies = self._replies()
            for question in list(self._in(records)):
                reply = replies.get(question.key) if only_agreed else None
                if reply and self._second_answer(question, reply) != question.first_answer:
                    _set_aside(question.record)

    def view(self, item: str, move: int) -> dict[str, Any]:
        """The pair `item` if it is open and `move` is 0, or else the next open one."""
        waiting = self._open()
        if not waiting:
            report = {"report": self.summary(), "set_aside": self._count_aside()}
            return report | {"reading": "report", "progress": "Second reading"}
        onward = [q for q in waiting if q.key > item or (q.key == item and not move)]
        question, note = (onward or waiting)[0], ""
        if not onward:
            note = "This is the last pair." if len(waiting) == 1 else "Back to the skipped pairs."
        photo = Upright.of(self.folder.root / question.photo)
        return photo_view(self.folder, question.photo, photo) | {
            "reading": "second",
            "item": question.key,
            "note": note,
            "progress": f"Second reading · pairs left: {len(waiting)}",
            "points": self._shown(question),
        }

    def _count_aside(self) -> int:
        records = [record for listed in self.folder.records().values() for record in listed]
        return sum(_KEPT in record and record.get("label") == 0 for record in records)

    def summary(self) -> str:
        questions, replies = self._questions(), self._replies()
        readings = [
            (question.first_answer, self._second_answer(question, replies[question.key]))
            for question in questions
            if question.key in replies
        ]
        lines = [f"Read twice: {len(readings)} of {len(questions)} pairs"]
        if readings:
            lines += agreement(readings)
        return "\n".join([*lines, f"Set aside as unsure: {self._count_aside()}"])
