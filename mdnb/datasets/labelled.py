"""A record's `labelled_on` describes its picture, so that its points follow a turned photo.

It holds the size, the EXIF orientation and a tiny grey copy of the stored pixels at that time.
"""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError
from mdnb.io.fingerprints import Fingerprints
from mdnb.io.frames import Frame
from mdnb.io.images import as_shown, opened

_FIELD, _VERSION = "labelled_on", 1
_SIDE = 8
_SAME_PICTURE, _AS_GOOD = 16, 1  # mean differences, in grey levels


def _thumbnail(photo: Path) -> str:
    with opened(photo) as image:
        image.draft("RGB", (256, 256))  # a JPEG is then decoded at a fraction of its size
        grey = as_shown(image, photo).convert("L")
        return grey.resize((_SIDE, _SIDE), Image.Resampling.BOX).tobytes().hex()


def _greys(text: str) -> Array:
    return np.frombuffer(bytes.fromhex(text), np.uint8).reshape(_SIDE, _SIDE)


def labelled_on(photo: Path, fingerprints: Fingerprints) -> dict[str, Any]:
    """The field to add to a record whose points are on the stored pixels of `photo`."""
    frame = fingerprints.frame(photo)
    stored = frame.inverse.turn(_greys(fingerprints.fact(photo, "thumbnail", _thumbnail)))
    fields = {
        "version": _VERSION,
        "size": list(frame.stored_size),
        "orientation": frame.orientation,
    }
    return {_FIELD: fields | {"thumbnail": stored.tobytes().hex()}}


def _parse(fields: Any) -> tuple[Frame, Array]:
    try:
        if float(fields["version"]) > _VERSION:
            raise MdnbError(f"its {_FIELD} is from a newer mdnb; upgrade this one")
        width, height = map(int, fields["size"])
        return Frame((width, height), int(fields["orientation"])), _greys(fields["thumbnail"])
    except (KeyError, TypeError, ValueError, OverflowError):
        raise MdnbError(f"its {_FIELD} is damaged; delete that field") from None


def labelled_frame(record: Any, photo: Path, fingerprints: Fingerprints) -> Frame:
    """What takes a record's points to the photo as it is shown now."""
    now = fingerprints.frame(photo)
    if not isinstance(record, dict) or _FIELD not in record:
        return now
    then, labelled = _parse(record[_FIELD])
    shown = _greys(fingerprints.fact(photo, "thumbnail", _thumbnail)).astype(float)
    differences = {}
    # The likeliest come first, since a symmetric picture fits several. Mirrors come last.
    for orientation in (then.orientation, now.orientation, 1, 6, 3, 8, 2, 4, 5, 7):
        if (frame := Frame(then.stored_size, orientation)).size == now.size:
            change = shown - frame.turn(labelled)
            differences[frame] = np.abs(change - change.mean()).mean()  # whatever the exposure
    least = min(differences.values(), default=np.inf)
    if least > _SAME_PICTURE:
        raise MdnbError(
            f"the photo was cropped, resized or replaced after it was labelled, at {then.size}. "
            f"Put that photo back or, if the points still fit, delete the record's {_FIELD}"
        )
    return next(frame for frame, each in differences.items() if each <= least + _AS_GOOD)
