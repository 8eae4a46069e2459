"""The one place where a picture becomes upright 8-bit RGB, and where one is written."""

import base64
import contextlib
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from mdnb.core.arrays import MAX_PIXELS, Array, check_pixels
from mdnb.core.errors import MdnbError, require
from mdnb.io.frames import Frame

SUFFIXES: tuple[str, ...] = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp")
SUFFIXES += (".avif", ".heic", ".heif", ".hif")
KINDS = "JPEG, PNG, WebP, TIFF, BMP, AVIF or HEIC"
RESIZE_RULES = ("640x480", "native")
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "AVIF")
_UNREADABLE = f"empty, truncated or not a {KINDS} image"
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx")

# For each EXIF orientation, what makes the stored picture upright.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

Picture = str | os.PathLike[str] | Image.Image | Array


def _orientation(image: Image.Image) -> int:
    # A PNG's own method would decode the whole file.
    orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
    return int(orientation) if orientation in _TURNS else 1


def _as_stored(image: Image.Image) -> Image.Image:
    """Pillow turns a TIFF upright as it loads it, and no other format."""
    if image.format != "TIFF" or (orientation := _orientation(image)) == 1:
        return image
    stored = image.transpose(_TURNS[Frame(image.size, orientation).inverse.orientation])
    stored.getexif()[ExifTags.Base.Orientation] = orientation
    return stored


def _identified(file: IO[bytes], path: Path) -> Image.Image:
    """By its content, since phones and chat programs also hand out HEIC files named .jpg."""
    header = file.read(32)
    file.seek(0)
    if header[4:8] != b"ftyp" or not any(brand in header for brand in _HEIC_BRANDS):
        return Image.open(file, formats=_FORMATS)
    try:
        image: Image.Image = require("pillow_heif", "formats").HeifImageFile(file)
    except MdnbError as error:
        raise MdnbError(f"{path} is a HEIC photo, and {error}") from error
    return image


@contextlib.contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """The stored pixels, decoded when they are used. Any failure to decode it names the file."""
    try:
        # Given a path, Pillow maps a raw TIFF into memory, and garbles it if it is turned.
        with open(path, "rb") as file, _identified(file, path) as image:
            check_pixels(image.width * image.height, path)
            yield _as_stored(image)
    except FileNotFoundError:
        raise MdnbError(f"{path} does not exist.") from None
    except Image.DecompressionBombError:
        raise MdnbError(f"{path} is over the limit of {MAX_PIXELS:,} pixels. Shrink it.") from None
    except UnidentifiedImageError:
        raise MdnbError(f"{path} is {_UNREADABLE}.") from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise MdnbError(f"{path} is {_UNREADABLE} ({error}).") from error


def read_frame(path: Path) -> Frame:
    """From the file's header."""
    with opened(path) as image:
        return Frame(image.size, _orientation(image))


def _from_array(array: Array, name: object) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not array.size or array.ndim not in (2, 3) or array.shape[2:] not in ((), (2,), (3,), (4,)):
        raise MdnbError(f"{name} has shape {array.shape}; expected (height, width[, channels]).")
    check_pixels(array.shape[0] * array.shape[1], name)
    if array.dtype != np.uint8:
        kind = array.dtype.kind
        top = 65535 if kind == "u" and array.itemsize == 2 else 255 if kind in "iu" else 1
        if kind not in "biuf" or not (array.min() >= 0 and array.max() <= top):
            raise MdnbError(f"{name} holds {array.dtype} values, which must lie in 0..{top}.")
        scaled = array.astype(np.float32)
        scaled *= 255 / top
        array = np.rint(scaled, out=scaled).astype(np.uint8)
    return Image.fromarray(array)


def as_shown(source: Image.Image, name: object) -> Image.Image:
    """Upright and in RGB, as a viewer shows it."""
    orientation = 1 if source.format == "TIFF" else _orientation(source)
    source.load()
    image = source if orientation == 1 else source.transpose(_TURNS[orientation])
    if image.mode[0] in "IF":  # Pillow's own conversion would clip these to white
        values = np.asarray(image)
        if image.mode == "I" and values.min() >= 0 and values.max() <= 65535:
            values = values.astype(np.uint16)
        image = _from_array(values, name)
    if image.has_transparency_data:
        image = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    if image.mode != "RGB":
        image = image.convert("RGB")
    if image is not source:
        image.info = {}  # with its EXIF, a second call would turn it again
    return image


def read_image(source: Picture, resize: str = "native") -> Array:
    """Pixels as a viewer shows them."""
    if isinstance(source, str | os.PathLike):
        with opened(Path(source)) as file:
            return _resized(as_shown(file, source), resize)
    name = "The image"
    image = source if isinstance(source, Image.Image) else _from_array(np.asarray(source), name)
    check_pixels(image.width * image.height, name)
    return _resized(as_shown(image, name), resize)


def _resized(image: Image.Image, rule: str) -> Array:
    return np.array(
        image if rule == "native" else image.resize((640, 480), Image.Resampling.LANCZOS)
    )


def encode(pixels: Array, kind: str, **options: object) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, kind, **options)
    return buffer.getvalue()


def jpeg_address(pixels: Array) -> str:
    """The picture as a `data:` URL."""
    return f"data:image/jpeg;base64,{base64.b64encode(encode(pixels, 'JPEG', quality=85)).decode()}"
