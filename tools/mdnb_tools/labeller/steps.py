"""What both readings take from the page, and send to it.

The server knows nothing of tabs. Each tab keeps its own place and history, and every step that it
sends names the photo as the tab saw it, and the whole answer to save or to take back.
"""

from typing import Any

from mdnb.core.errors import MdnbError
from mdnb_tools.labeller.folder import PhotoFolder
from mdnb_tools.upright import Upright

Step = dict[str, Any]
CANNOT_TELL = 0
ANSWERS = (1, 2, CANNOT_TELL)  # which of the two points is nearer


class OutdatedError(MdnbError):
    """The files have changed under the page, so sending the step again would not help."""


def answers(fields: Step) -> tuple[int, int]:
    """Which point is nearer on the glass, and which behind it."""
    glass, behind = fields.get("glass"), fields.get("behind")
    if not (type(glass) is type(behind) is int and glass in ANSWERS and behind in ANSWERS):
        raise MdnbError(f"glass and behind must be 1, 2 or 0, not {glass!r} and {behind!r}")
    return glass, behind


def photo_seen(folder: PhotoFolder, name: str, step: Step) -> Upright:
    """The photo of a step, provided that the file is still the one that the page showed."""
    if not folder.is_readable(name) or step.get("stamp") != folder.stamp(name):
        raise OutdatedError(f"{name} was removed or changed, so this step was not made.")
    return Upright.of(folder.root / name)


def photo_view(folder: PhotoFolder, name: str, photo: Upright) -> dict[str, Any]:
    stamp = folder.stamp(name)
    address = f"/photo/{folder.photos.index(name)}?{stamp}"
    return {"name": name, "photo": address, "stamp": stamp, "size": photo.size}
