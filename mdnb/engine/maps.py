"""Stored copies of a model's maps: a small one for every pass, and a whole one on request."""

import io
from collections.abc import Callable
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from mdnb.core.arrays import SMALL_SIDE, Array, fit_within
from mdnb.core.depthmap import DepthMap, Kind, Prediction
from mdnb.datasets.sample import Sample

_SKY = 4095  # twelve bits halve the file; the top level marks infinity, or a hole in metres


def _png(pixels: Array) -> bytes:
    options = [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_PAETH, cv2.IMWRITE_PNG_COMPRESSION, 3]
    return cv2.imencode(".png", pixels, options)[1].tobytes()


def decoded(png: bytes) -> Array:
    return np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED))


def _quantised(layer: DepthMap, size: tuple[int, int]) -> tuple[dict[str, float], Array]:
    """Metres are inverted first, or one distant pixel would use up all the levels."""
    if layer.kind == "metres":
        layer = DepthMap(np.where(layer.holes, np.inf, layer.disparity()), "disparity")
    values = layer.tamed().resized(fit_within(size, SMALL_SIDE), average=True).values
    sky = np.isinf(values)
    finite = values[~sky] if not sky.all() else np.zeros(1)
    low, high = float(finite.min()), float(finite.max())
    levels = np.where(sky, _SKY, np.rint((values - low) / (high - low or 1) * (_SKY - 1)))
    return {"low": low, "high": high}, levels.astype(np.uint16)


def small_copy(sample: Sample, output: Prediction) -> dict[str, Any]:
    span, levels = _quantised(output.layers[0], sample.size)
    return {**span, "png": _png(levels)}


def small_copies(sample: Sample, output: Prediction) -> dict[str, Any]:
    """One picture, with the layers from top to bottom."""
    spans, levels = zip(*(_quantised(layer, sample.size) for layer in output.layers), strict=True)
    return {"spans": list(spans), "png": _png(np.vstack(levels))}


def restore_small(readout: dict[str, Any], png: bytes, kind: Kind, index: int) -> Array:
    """One layer of what `small_copy` or `small_copies` gave."""
    spans = readout.get("spans", [readout])
    levels, span = np.split(decoded(png), len(spans))[index], spans[index]
    values = span["low"] + (span["high"] - span["low"]) * (levels / (_SKY - 1))
    if kind == "metres":
        values = np.divide(1, values, out=np.full_like(values, np.inf), where=values > 0)
    return np.where(levels == _SKY, 0 if kind == "metres" else np.inf, values)


def glass_copy(_: Sample, output: Prediction) -> dict[str, Any] | None:
    return None if output.glass is None else {"png": _png(255 * output.glass.astype(np.uint8))}


def whole_copy(_: Sample, output: Prediction) -> dict[str, Any]:
    first, *others = (layer.values for layer in output.layers)
    arrays: dict[str, Any] = {f"layer{number}": each for number, each in enumerate(others, 2)}
    if output.glass is not None:
        arrays["glass"] = output.glass
    buffer = io.BytesIO()
    np.savez_compressed(buffer, values=first, **arrays)
    return {"npz": buffer.getvalue()}


def restore_whole(npz: bytes, kind: Kind) -> Prediction:
    arrays = dict(np.load(io.BytesIO(npz)))
    glass = arrays.pop("glass", None)
    return Prediction(tuple(DepthMap(values, kind) for values in arrays.values()), glass)


class StoredMap(DepthMap):
    """A small copy that is opened when it is first used, and is exact at its sample's pairs."""

    def __init__(
        self, kind: Kind, load: Callable[[], Array], sample: Sample, at_pairs: Any
    ) -> None:
        self.kind, self._load, self._sample, self._at_pairs = kind, load, sample, at_pairs

    @cached_property
    def values(self) -> Array:  # type: ignore[override]
        return self._load()

    def at(self, points: Array, size: tuple[int, int]) -> Array:
        if not (self._at_pairs and np.array_equal(points, self._sample.points)):
            return super().at(points, size)
        values = np.array(self._at_pairs, float)  # null, which is sky, becomes NaN
        return np.where(np.isnan(values), np.inf, values)
