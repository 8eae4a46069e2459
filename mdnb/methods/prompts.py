"""Visual prompts: pure functions from 8-bit RGB to 8-bit RGB."""

import contextlib
import functools
import hashlib
import inspect
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from PIL import Image

from mdnb.core.arrays import Array, fit_within
from mdnb.core.errors import MdnbError, unknown
from mdnb.io.files import bundled, digest
from mdnb.io.images import read_image
from mdnb.io.usercode import LoadedFunction, UserFunction, names_function
from mdnb.models.function import UserCallable

LAPLACIAN = np.array([[0, 1, 0], [1, -4, 1], [0, 1, 0]], np.float32)
_EIGHT_NEIGHBOURS = np.array([[-1, -1, -1], [-1, 8, -1], [-1, -1, -1]], np.float32)
_FROST_SIDE, _FROST_SIGMA = 160, 10  # frost is blurred small, which is quick at any size


def response(image: Array, kernel: Array = LAPLACIAN) -> Array:
    """The signed filter response, with the border mirrored about the edge pixel."""
    return cv2.filter2D(image, cv2.CV_32F, kernel, borderType=cv2.BORDER_REFLECT_101)


def _clipped(values: Array) -> Array:
    return np.asarray(np.rint(values).clip(0, 255), np.uint8)


def _clipped_filter(kernel: Array, /, image: Array) -> Array:
    # In 8 bits OpenCV saturates, which is the clipping of the paper's released code.
    return cv2.filter2D(image, -1, kernel, borderType=cv2.BORDER_REFLECT_101)


def _luma(image: Array) -> Array:
    return np.asarray(Image.fromarray(image).convert("L"))


def _minmax(image: Array) -> Array:
    signed = response(image)
    low, high = signed.min(axis=(0, 1)), signed.max(axis=(0, 1))
    return _clipped(255 * (signed - low) / (high - low + 1e-8))


def _gray(image: Array) -> Array:
    return np.dstack([_clipped(np.abs(response(_luma(image))))] * 3)


def _gaussian(image: Array, *, sigma: float = 2.0) -> Array:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def frosted(image: Array) -> Array:
    size = image.shape[1], image.shape[0]
    small = cv2.resize(image, fit_within(size, _FROST_SIDE), interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), _FROST_SIGMA), size)


def _sobel(image: Array, *, gain: float = 1.0) -> Array:
    across, down = (cv2.Sobel(image, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    return _clipped(gain * np.hypot(across, down))


def _fourier(image: Array, *, cutoff: float = 0.05, gain: float = 1.0) -> Array:
    height, width = image.shape[:2]
    kept = np.hypot(np.fft.fftfreq(height)[:, None], np.fft.rfftfreq(width)) >= cutoff
    spectrum = np.fft.rfft2(image, axes=(0, 1)) * kept[..., None]
    return _clipped(gain * np.abs(np.fft.irfft2(spectrum, (height, width), axes=(0, 1))))


def _wavelet(image: Array, *, levels: int = 2, gain: float = 1.0) -> Array:
    """The Haar detail bands alone rebuild the image minus its block means."""
    height, width = image.shape[:2]
    block = 2 ** min(levels, max(height, width).bit_length())
    padded = np.pad(image, ((0, -height % block), (0, -width % block), (0, 0)), mode="edge")
    blocks = padded.reshape(len(padded) // block, block, -1, block, 3)
    detail = (blocks - blocks.mean(axis=(1, 3), keepdims=True)).reshape(padded.shape)
    return _clipped(gain * np.abs(detail[:height, :width]))


def _canny(low: int, high: int, /, image: Array) -> Array:
    return np.dstack([cv2.Canny(_luma(image), low, high)] * 3)


PROMPTS: dict[str, Callable[..., Array]] = {
    "rgb": lambda image: image,
    "lvp": functools.partial(_clipped_filter, LAPLACIAN),
    "lvp-minmax": _minmax,
    "lvp-8": functools.partial(_clipped_filter, _EIGHT_NEIGHBOURS),
    "lvp-negated": functools.partial(_clipped_filter, -LAPLACIAN),
    "lvp-gray": _gray,
    "gaussian": _gaussian,
    "sobel": _sobel,
    "fourier": _fourier,
    "wavelet": _wavelet,
    "canny-1": functools.partial(_canny, 50, 150),
    "canny-2": functools.partial(_canny, 60, 180),
    "canny-3": functools.partial(_canny, 70, 210),
    "canny-4": functools.partial(_canny, 80, 240),
}


@dataclass(frozen=True, eq=False)
class Prompt:
    """`identity` keys stored results; it is None for a callable, whose changes cannot be seen.

    One that was made for a single picture has a `variant`, which stands for what else it reads.
    """

    name: str
    identity: dict[str, Any] | None
    function: Callable[[Array], Array]
    variant: str = ""

    def __call__(self, image: Array) -> Array:
        try:
            result = np.asarray(self.function(image.copy()))
        except MdnbError:
            raise
        except Exception as error:
            raise MdnbError(f"Prompt {self.name} raised {error!r}") from error
        if result.dtype != np.uint8 or result.shape != image.shape:
            raise MdnbError(
                f"Prompt {self.name} returned {result.dtype} of shape {result.shape}; "
                f"it must return uint8 of shape {image.shape}."
            )
        return np.ascontiguousarray(result)


PromptSpec = str | Callable[[Array], Array]


def _settings(name: str, text: str) -> dict[str, float]:
    parameters = inspect.signature(PROMPTS[name]).parameters.values()
    settings = {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}
    for item in filter(None, text.split(",")):
        key, _, value = item.partition("=")
        if key not in settings:
            raise unknown(f"parameter of {name}", key, settings or ["(it has none)"])
        number = type(settings[key])
        try:
            settings[key] = number(value)
        except ValueError:
            settings[key] = math.nan
        if not 0 < settings[key] <= 1000:
            raise MdnbError(f"{name}: {key} must be a positive {number.__name__} up to 1000.")
    return settings


def fixed_picture() -> Array:
    """A scene with glass, on which a user's function shows whether it has changed."""
    return read_image(bundled("data/glassrooms/images/shopfront-1.jpg"))


def _from_file(user: UserFunction) -> Prompt:
    """It is known by what it makes of the fixed picture, and by the files that it reads."""
    function = LoadedFunction(user)
    try:
        shown = Prompt(user.name, None, function)(fixed_picture())
    except MdnbError:  # it may be made for other pictures, and is then run each time
        return Prompt(user.name, None, function)
    behaviour = digest(hashlib.sha256(shown.tobytes()).hexdigest(), function.files())
    return Prompt(user.name, user.identity | {"behaviour": behaviour}, function)


def resolve_prompt(spec: PromptSpec) -> Prompt:
    """A built-in `name[:key=value,...]`, a `file.py:function`, or a callable."""
    if isinstance(spec, Prompt):
        return spec
    if callable(spec):
        name = getattr(spec, "__name__", "custom")
        return Prompt(f"my-{name}" if name in PROMPTS else name, None, UserCallable(spec))
    if names_function(spec):
        with contextlib.redirect_stdout(sys.stderr):  # what a user's code prints is no result
            return _from_file(UserFunction.read(spec))
    name, _, text = spec.partition(":")
    if name not in PROMPTS:
        raise unknown("prompt", name, PROMPTS, ", or file.py:function")
    settings = _settings(name, text)
    return Prompt(spec, {"source": name, **settings}, functools.partial(PROMPTS[name], **settings))
