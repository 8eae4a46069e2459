"""Check that one map is what its model meant: numbers, the right way round, with no overflow."""

import math
from typing import Any

import cv2
import numpy as np

from mdnb.core.arrays import Array, check_pixels
from mdnb.core.depthmap import DepthMap, Kind
from mdnb.core.errors import MdnbError, warn

STRETCHED = (480, 640)  # what the default resize rule gives, even for a portrait image
_HALF_MAX = 65504


def looks_transposed(shape: tuple[int, ...], shown: tuple[int, int]) -> bool:
    """Whether `shape` has the proportions of `shown` on its side, up to a network's rounding."""
    found, expected = math.log(shape[0] / shape[1]), math.log(shown[0] / shown[1])
    return abs(found + expected) < 0.08 and abs(found - expected) > 0.16


def _check_infinities(values: Array, is_disparity: bool, is_half: bool) -> None:
    """Infinity means sky, but it is also what half precision makes of a value above 65,504."""
    infinite = np.isposinf(values)
    if not infinite.any():
        return
    finite = values[np.isfinite(values)]
    grown = cv2.dilate(infinite.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    beside = values[grown & np.isfinite(values)]
    rim = np.median(beside) if beside.size else 0
    fits_half = bool(finite.size) and np.abs(finite).max() <= _HALF_MAX
    if fits_half and rim > _HALF_MAX / 2 and (finite.astype(np.float16) == finite).all():
        raise MdnbError(
            f"{infinite.sum():,} values of the map overflowed half precision (float16) to "
            "infinity, and would be scored as sky; compute and save it in float32"
        )
    if infinite.mean() > 0.9:
        sign = "nearly all of a map"
    elif is_disparity and beside.size and (finite < rim).mean() > 0.9:
        sign = "the nearest part of a disparity map"
    elif is_half and (infinite[-1].mean() > 0.5 or not infinite[0].any()):
        sign = "part of a float16 map where sky seldom is"
    elif is_half and is_disparity:
        sign = "part of a float16 disparity map"
    else:
        return
    warn(
        f"Infinity covers {sign}, and is scored as sky. If it is an overflow of half precision, "
        "or a division by zero, compute and save the map in float32, with finite values."
    )


def as_array(output: Any) -> Array:
    """An array or a tensor, from any device."""
    if hasattr(output, "detach"):
        output = output.detach().cpu()
        is_narrow = output.element_size() < 4  # NumPy has float16, but no bfloat16
        if is_narrow and str(output.dtype) not in ("torch.float16", "torch.uint8"):
            output = output.float()
    if np.ma.is_masked(output):
        raise MdnbError("the map has masked values; use infinity for sky")
    return np.asarray(output)


def checked_map(output: Any, kind: Kind, shown: tuple[int, int] | None = None) -> DepthMap:
    """Validate one map that a model returned for a picture of `shown` (height, width)."""
    values = as_array(output)
    if values.dtype.kind not in "iuf":
        raise MdnbError(f"expected an array of numbers, got {type(output).__name__}")
    shape, values = values.shape, values.squeeze()
    if values.ndim != 2 or not values.size:
        raise MdnbError(f"the map has shape {shape}; expected one value a pixel, (height, width)")
    if shown and shown != values.shape:
        turned = values.shape != STRETCHED and looks_transposed(values.shape, shown)
        if turned or values.shape == shown[::-1]:
            raise MdnbError(f"the map has shape {shape}, a transpose of the image's {shown}")
    check_pixels(values.size, "the map")
    is_half = values.dtype == np.float16
    values = np.array(values, np.promote_types(values.dtype, np.float32), order="C")
    if not np.isfinite(values).all():
        if missing := np.isnan(values).sum():
            raise MdnbError(f"the map holds {missing:,} NaN values; use infinity for sky")
        _check_infinities(values, kind == "disparity", is_half)
        values[np.isinf(values)] = np.inf
    return DepthMap(values, kind)
