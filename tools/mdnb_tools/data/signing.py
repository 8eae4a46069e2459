"""Pictures that say which command wrote them, so that it replaces its own and no others."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from PIL.PngImagePlugin import PngInfo

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError, some
from mdnb.io.images import encode, opened


def encode_signed(pixels: Array, kind: str, signature: str, **options: object) -> bytes:
    """A PNG or JPEG that `check_replaceable` will know as the work of one command."""
    if kind == "JPEG":
        return encode(pixels, kind, comment=signature, **options)
    text = PngInfo()
    text.add_text("Software", signature)
    return encode(pixels, kind, pnginfo=text, **options)


def _is_signed(path: Path, signature: str) -> bool:
    with contextlib.suppress(MdnbError), opened(path) as image:
        info = image.info
        return info.get("Software") == signature or info.get("comment") == signature.encode()
    return False


def check_replaceable(paths: Iterable[Path], signature: str) -> None:
    """A command replaces its own earlier pictures, and no other file. Call this before any work."""
    if foreign := [
        path for path in paths if os.path.lexists(path) and not _is_signed(path, signature)
    ]:
        raise MdnbError(
            f"This would overwrite {some(foreign)}, which this command did not write. "
            "Choose another folder."
        )
