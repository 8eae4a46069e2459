"""What both readings take from the page, and send to it."""

from collections.abc import Collection
from typing import Any

from mdnb.core.errors import MdnbError
from mdnb_tools.labeller.folder import PhotoFolder
from mdnb_tools.upright import Upright

Request = dict[str, Any]
CANNOT_TELL = 0
ANSWERS = (1, 2, CANNOT_TELL)  # which of the two points is nearer


def item(request: Request, known: Collection[str]) -> str:
    """The photo or pair that the page shows, which another tab may have moved on from."""
    name = request.get("item")
    if not isinstance(name, str) or name not in known:
        raise MdnbError("This page is out of date. Reload it.")
    return name


def answers(fields: Request) -> tuple[int, int]:
    """Which point is nearer on the glass, and which behind it."""
    glass, behind = fields.get("glass"), fields.get("behind")
    if not (type(glass) is type(behind) is int and glass in ANSWERS and behind in ANSWERS):
        raise MdnbError(f"glass and behind must be 1, 2 or 0, not {glass!r} and {behind!r}")
    return glass, behind


def photo_view(folder: PhotoFolder, name: str, photo: Upright) -> dict[str, Any]:
    address = f"/photo/{folder.photos.index(name)}"
    return {"name": name, "photo": address, "size": photo.size, "turned": photo.turned}
