"""Copies of a map: a small one for every pass, and a whole one where that is worth its room."""

import io
from typing import Any

import cv2
import numpy as np

from mdnb.core.arrays import SKETCH_SIDE, Array, fit_within
from mdnb.core.depthmap import DepthMap, Kind
from mdnb.core.layered import LayeredMap

_SKY = 4095  # twelve bits halve the file; the top level marks infinity


def _png(pixels: Array) -> bytes:
    options = [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_PAETH, cv2.IMWRITE_PNG_COMPRESSION, 3]
    return cv2.imencode(".png", pixels, options)[1].tobytes()


def _pixels(png: bytes) -> Array:
    return np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED))


def _quantised(prediction: DepthMap, size: tuple[int, int]) -> tuple[dict[str, float], Array]:
    """Metres are inverted first, or one distant pixel would use up all the levels."""
    if prediction.kind == "metres":
        prediction = DepthMap(prediction.disparity(), "disparity")
    values = prediction.tamed().resized(fit_within(size, SKETCH_SIDE), average=True).values
    sky = np.isinf(values)
    finite = values[~sky] if not sky.all() else np.zeros(1)
    low, high = float(finite.min()), float(finite.max())
    levels = np.where(sky, _SKY, np.rint((values - low) / (high - low or 1) * (_SKY - 1)))
    return {"low": low, "high": high}, levels.astype(np.uint16)


def _restored(stored: dict[str, Any], levels: Array, kind: Kind) -> DepthMap:
    values = stored["low"] + (stored["high"] - stored["low"]) * (levels / (_SKY - 1))
    if kind == "metres":
        values = np.divide(1, values, out=np.full_like(values, np.inf), where=values > 0)
    return DepthMap(np.where(levels == _SKY, np.inf, values), kind)


def draw(prediction: DepthMap, size: tuple[int, int]) -> dict[str, Any]:
    span, levels = _quantised(prediction, size)
    return {**span, "png": _png(levels)}


def restore(stored: dict[str, Any], png: bytes, kind: Kind) -> DepthMap:
    return _restored(stored, _pixels(png), kind)


def draw_layers(output: DepthMap, size: tuple[int, int]) -> dict[str, Any]:
    """One picture, with the layers from top to bottom."""
    drawn = [_quantised(layer, size) for layer in LayeredMap.of(output).layers]
    picture = np.vstack([levels for _, levels in drawn])
    return {"spans": [span for span, _ in drawn], "png": _png(picture)}


def restore_layer(stored: dict[str, Any], png: bytes, kind: Kind, index: int) -> DepthMap:
    levels = np.split(_pixels(png), len(stored["spans"]))[index]
    return _restored(stored["spans"][index], levels, kind)


def draw_glass(output: DepthMap) -> dict[str, Any] | None:
    glass = LayeredMap.of(output).glass
    return None if glass is None else {"png": _png(255 * glass.astype(np.uint8))}


def restore_glass(png: bytes) -> Array:
    return _pixels(png) > 0


def keep_whole(prediction: DepthMap) -> dict[str, Any]:
    buffer, own = io.BytesIO(), LayeredMap.of(prediction)
    more: dict[str, Any] = {f"layer{n}": m.values for n, m in enumerate(own.layers[1:], 2)}
    if own.glass is not None:
        more["glass"] = own.glass
    np.savez_compressed(buffer, values=prediction.values, **more)
    return {"npz": buffer.getvalue()}


def restore_whole(npz: bytes, kind: Kind) -> DepthMap:
    arrays = dict(np.load(io.BytesIO(npz)))
    glass = arrays.pop("glass", None)
    layers = [DepthMap(values, kind) for values in arrays.values()]
    return layers[0] if len(layers) == 1 and glass is None else LayeredMap(layers, glass)
