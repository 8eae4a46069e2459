"""LayeredDepth's label: two to four points, each on a layer, listed from near to far."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError

LAYERS = (1, 3, 5, 7)  # the benchmark's numbers for the first four surfaces along a ray
_SECTIONS = {"layer_first": "first", "layer_all": "all"}
_SIZES = {"pairs": 2, "trips": 3, "quads": 4}
_FIELDS = ("p1", "p2", "p3", "p4")


@dataclass(frozen=True, eq=False)
class Tuples:
    """One image's T tuples. They are arrays because an image can have many thousands."""

    points: Array  # (N, 2), the distinct [x, y] pixels
    members: Array  # (T, 4), rows of `points`; -1 after a tuple's last point
    layers: Array  # (T, 4), each one of LAYERS; 0 after a tuple's last point
    sizes: Array  # (T,), 2, 3 or 4
    first: Array  # (T,), true in the first-layer protocol, false in that of all layers
    real: Array  # (T,), false for a fake tuple, whose layers do not exist

    def __len__(self) -> int:
        return len(self.sizes)


def _points(record: Any) -> list[tuple[int, int, int]]:
    given = [record[field] for field in _FIELDS if record.get(field) is not None]
    if not given:
        raise ValueError(f"{record} has no p1")
    if any(isinstance(number, bool) for point in given for number in point):
        raise ValueError(f"{record} has true or false for a number")
    return [(int(x), int(y), int(layer)) for x, y, layer in given]


def _is_real(record: Any) -> bool:
    real = record.get("is_real")
    if real not in (True, False, None):
        raise ValueError(f"is_real is {real!r}, not true or false")
    return real is None or bool(real)


def _records(content: Any) -> list[tuple[list[tuple[int, int, int]], int, bool, bool]]:
    """Each tuple's points, its size, whether its protocol is `first`, and whether it is real."""
    try:
        sections = json.loads(content) if isinstance(content, str | bytes) else content
        if not sections.keys() & _SECTIONS:
            raise ValueError("they have neither section")
        return [
            (_points(record), size, protocol == "first", _is_real(record))
            for section, protocol in _SECTIONS.items()
            for group, size in _SIZES.items()
            for record in (sections.get(section) or {}).get(group) or ()
        ]
    except (AttributeError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise MdnbError(
            "its tuples are not JSON with layer_first or layer_all, holding pairs, trips and "
            f"quads of [x, y, layer] points ({error})"
        ) from error


def parse_tuples(content: Any, size: tuple[int, int]) -> tuple[Tuples, Counter[str]]:
    """The tuples in a `tuples.json`, as text or parsed, and how many were dropped for what."""
    width, height = size
    dropped: Counter[str] = Counter()
    rows: dict[tuple[int, int], int] = {}
    members, layers, facts = [], [], []
    for points, *fact in _records(content):
        if any(layer not in LAYERS for *_, layer in points):
            dropped["a layer other than 1, 3, 5 and 7"] += 1
        elif not all(0 <= x < width and 0 <= y < height for x, y, _ in points):
            dropped["a point outside the image"] += 1
        else:
            spare = len(_FIELDS) - len(points)
            members.append([rows.setdefault(p[:2], len(rows)) for p in points] + [-1] * spare)
            layers.append([layer for *_, layer in points] + [0] * spare)
            facts.append(fact)
    sizes, first, real = np.array(facts, np.int8).reshape(-1, 3).T
    tuples = Tuples(
        points=np.array(list(rows), int).reshape(-1, 2),
        members=np.array(members, np.int32).reshape(-1, 4),
        layers=np.array(layers, np.int8).reshape(-1, 4),
        sizes=sizes,
        first=first.astype(bool),
        real=real.astype(bool),
    )
    return tuples, dropped
