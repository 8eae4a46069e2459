"""Parse the point-pair records of MD-3K and DA-2K."""

import json
import math
from collections import Counter
from pathlib import Path
from typing import Any

from mdnb.core.errors import MdnbError
from mdnb.datasets.labelled import labelled_frame
from mdnb.datasets.sample import Pair
from mdnb.io.fingerprints import Fingerprints

MAX_BYTES = 64 * 2**20
_ORDERS = {"near": 1, "far": -1}
_COMPACT = {"0": None, "1": "same", "2": "reverse", "3": None}


class Fields(dict[str, Any]):
    """A JSON object that remembers the keys it was given twice."""

    def __init__(self, items: list[tuple[str, Any]]) -> None:
        super().__init__(items)
        counts = Counter(key for key, _ in items) if len(self) < len(items) else {}
        self.repeated = [key for key, count in counts.items() if count > 1]


def read_annotations(path: Path) -> Fields:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise MdnbError(
            f"{path} has {size:,} bytes; the limit is {MAX_BYTES:,}. Split the dataset."
        )
    try:
        parsed = json.loads(path.read_bytes(), object_pairs_hook=Fields)
    except UnicodeError as error:
        raise MdnbError(
            f"{path} is not UTF-8 or UTF-16 text ({error}). Save it as UTF-8."
        ) from None
    except (ValueError, RecursionError) as error:
        raise MdnbError(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(parsed, Fields):
        raise MdnbError(f"{path} must be a JSON object from image paths to lists of pairs.")
    if parsed.keys() >= {"images", "annotations"}:
        raise MdnbError(
            f"{path} is a COCO file, and not a file of point pairs. Rename it, and the folder is "
            "read with its images and masks alone."
        )
    return parsed


def _word(record: Fields, field: str, meanings: dict[str, Any]) -> Any:
    if field not in record:
        raise MdnbError(f"it has no {field}")
    word = str(record[field]).strip().lower().removesuffix(".0")
    if word not in meanings:
        raise MdnbError(f"unknown {field} {record[field]!r}; expected one of {', '.join(meanings)}")
    return meanings[word]


def _point(record: Fields, field: str, size: tuple[int, int], rows_first: bool) -> tuple[int, int]:
    given = record.get(field)
    try:
        a, b = (float(str(number)) for number in (given if isinstance(given, list) else ()))
    except ValueError:
        a = b = math.nan
    if not math.isfinite(a + b):
        raise MdnbError(f"{field} must be a list of two numbers, not {given!r}")
    x, y = (b, a) if rows_first else (a, b)
    width, height = size
    if not (0 <= x < width and 0 <= y < height):
        order = "[row, column]" if rows_first else "[x, y]"
        hint = ""
        if 0 <= y < width and 0 <= x < height:
            hint = (
                f"; it would fit with its coordinates swapped (expected {order}), or if the photo "
                "was turned after it was labelled, with the photo turned back"
            )
        raise MdnbError(f"{field} {given} lies outside the {width}x{height} image{hint}")
    return int(x), int(y)


def _orders(record: Fields) -> tuple[int, int] | None:
    subsets = [_word(record, "label", _COMPACT)] if "label" in record else []
    if subsets == [None]:
        return None
    if "subset" in record:
        subsets.append(_word(record, "subset", {"same": "same", "reverse": "reverse"}))
    if "foreground_label" in record or "background_label" in record:
        orders = (
            _word(record, "foreground_label", _ORDERS),
            _word(record, "background_label", _ORDERS),
        )
    elif "label" in record:
        orders = 1, 1 if subsets[0] == "same" else -1
    else:
        hint = "; for DA-2K's format use da2k:PATH" if "closer_point" in record else ""
        raise MdnbError(f"it has neither label nor foreground_label and background_label{hint}")
    if any((subset == "same") != (orders[0] == orders[1]) for subset in subsets):
        raise MdnbError("its subset contradicts its labels")
    return orders


def parse_pair(record: Any, size: tuple[int, int], da2k: bool) -> Pair | None:
    """The pair as it is written, on stored pixels of `size`."""
    if not isinstance(record, Fields):
        raise MdnbError("it must be an object with point1 and point2")
    if record.repeated:
        raise MdnbError(f"duplicate key {record.repeated[0]!r}")
    closer = {"point1": (1, 1), "point2": (-1, -1)}
    orders = _word(record, "closer_point", closer) if da2k else _orders(record)
    if orders is None:
        return None
    first, second = (_point(record, field, size, da2k) for field in ("point1", "point2"))
    if first == second:
        raise MdnbError("its two points are the same pixel; points count pixels, not fractions")
    return Pair(first, second, *orders)


def read_pair(
    record: Any, photo: Path, fingerprints: Fingerprints, da2k: bool = False
) -> Pair | None:
    """The pair in one record, on the upright photo. None if its annotators were unsure."""
    frame = labelled_frame(record, photo, fingerprints)
    pair = parse_pair(record, frame.stored_size, da2k)
    return pair and pair._replace(first=frame.shown(pair.first), second=frame.shown(pair.second))
