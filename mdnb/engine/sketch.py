"""Copies of a map: a small one for every pass, and a whole one where that is worth its room."""

import io
from typing import Any

import cv2
import numpy as np

from mdnb.core.arrays import SKETCH_SIDE, fit_within
from mdnb.core.depthmap import DepthMap, Kind

_SKY = 4095  # twelve bits halve the file; the top level marks infinity


def draw(prediction: DepthMap, size: tuple[int, int]) -> dict[str, Any]:
    """Metres are inverted first, or one distant pixel would use up all the levels."""
    if prediction.kind == "metres":
        prediction = DepthMap(prediction.disparity(), "disparity")
    values = prediction.tamed().resized(fit_within(size, SKETCH_SIDE), average=True).values
    sky = np.isinf(values)
    finite = values[~sky] if not sky.all() else np.zeros(1)
    low, high = float(finite.min()), float(finite.max())
    levels = np.where(sky, _SKY, np.rint((values - low) / (high - low or 1) * (_SKY - 1)))
    options = [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_PAETH, cv2.IMWRITE_PNG_COMPRESSION, 3]
    png = cv2.imencode(".png", levels.astype(np.uint16), options)[1].tobytes()
    return {"low": low, "high": high, "png": png}


def restore(stored: dict[str, Any], png: bytes, kind: Kind) -> DepthMap:
    levels = np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED))
    values = stored["low"] + (stored["high"] - stored["low"]) * (levels / (_SKY - 1))
    if kind == "metres":
        values = np.divide(1, values, out=np.full_like(values, np.inf), where=values > 0)
    return DepthMap(np.where(levels == _SKY, np.inf, values), kind)


def keep_whole(prediction: DepthMap) -> dict[str, Any]:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, values=prediction.values)
    return {"npz": buffer.getvalue()}


def restore_whole(npz: bytes, kind: Kind) -> DepthMap:
    return DepthMap(np.load(io.BytesIO(npz))["values"], kind)
