"""What is read from a map at its full size, before only a small copy of it is left."""

import hashlib
from collections.abc import Callable
from dataclasses import astuple
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mdnb.core import dense
from mdnb.core.depthmap import DepthMap, Kind, nearness
from mdnb.core.layered import LayeredMap
from mdnb.datasets.sample import Sample
from mdnb.datasets.truth import DepthFile, crop_window
from mdnb.engine import layers, sketch
from mdnb.engine.tuples import count_right
from mdnb.io.files import digest
from mdnb.io.fingerprints import Fingerprints


class MapReadout(NamedTuple):
    """`key` covers all that `compute` reads besides the map.

    A `layered` one is only taken where the model gave several layers or a mask.
    """

    key: str
    compute: Callable[[Any], Any]
    layered: bool = False


WHOLE = MapReadout("whole", sketch.keep_whole)


def _points(sample: Sample, prediction: DepthMap) -> list[list[float | None]]:
    values = prediction.at(sample.points, sample.size).tolist()
    return [[None if value == np.inf else value for value in pair] for pair in values]


def _own_points(sample: Sample, output: DepthMap) -> list[list[list[float | None]]]:
    return [_points(sample, layer) for layer in LayeredMap.of(output).layers]


def dense_errors(sample: Sample, prediction: DepthMap) -> dict[str, Any]:
    """Under every crop and alignment."""
    assert sample.depth
    truth, rules = sample.depth.read(sample.size), sample.depth.protocol
    full, results = prediction.resized(sample.size), {}
    for crop in rules.crops:
        window = crop_window(crop, sample.size)
        valid = truth[window] > 0
        known, guess = truth[window][valid], DepthMap(full.values[window][valid], full.kind)
        for space in dense.ALIGNMENTS if known.size else ():
            metres = dense.aligned(guess, known, known > 0, space, (rules.nearest, rules.farthest))
            results[f"{crop} {space}"] = dense.errors(metres, known)
    return results


def layer_errors(sample: Sample, prediction: DepthMap) -> dict[str, Any]:
    assert sample.layers
    glass, background = (layer.read(sample.size) for layer in sample.layers)
    metres = dense.opaque_aligned(prediction.tamed().resized(sample.size), glass, background)
    return dense.layer_errors(metres, glass, background)


def _tuple_counts(sample: Sample, prediction: DepthMap) -> dict[str, list[int]]:
    assert sample.tuples
    depths = -nearness(prediction.at(sample.tuple_points, sample.size), prediction.kind)
    return count_right(sample.tuples, depths[None], metres=prediction.kind == "metres")


def _flat(prediction: DepthMap) -> bool:
    return bool(prediction.values.min() == prediction.values.max())


def _files_key(files: tuple[DepthFile, ...], fingerprints: Fingerprints) -> list[Any]:
    return [(fingerprints.digest(file.path), astuple(file.protocol)) for file in files]


def label_key(sample: Sample, label: str, fingerprints: Fingerprints) -> Any:
    """What a label holds, as a JSON value to make keys from."""
    value = sample.label(label)
    if label in ("mask", "twin"):
        return value and fingerprints.digest(value)
    if label in ("depth", "layers"):
        return _files_key(value if label == "layers" else (value,), fingerprints)
    if label == "tuples" and value is not None:
        return [hashlib.sha256(array.tobytes()).hexdigest() for array in vars(value).values()]
    return value


def readouts_for(sample: Sample, kind: Kind, fingerprints: Fingerprints) -> dict[str, MapReadout]:
    """Only `layers` and `tuples` are keyed by direction, so a correction seldom repeats a pass."""
    inverted = kind == "metres"
    small = "sketch inverted" if inverted else "sketch"
    wanted = {
        "flat": MapReadout("flat", _flat),
        "sketch": MapReadout(small, partial(sketch.draw, size=sample.size)),
        "own sketch": MapReadout(
            f"own {small}", partial(sketch.draw_layers, size=sample.size), layered=True
        ),
        "own glass": MapReadout("own glass", sketch.draw_glass, layered=True),
    }
    if sample.pairs:
        key = digest([(pair.first, pair.second) for pair in sample.pairs])
        wanted["points"] = MapReadout(f"points {key}", partial(_points, sample))
        own = partial(_own_points, sample)
        wanted["own points"] = MapReadout(f"own points {key}", own, layered=True)
    if sample.depth:
        key = digest(label_key(sample, "depth", fingerprints), inverted)
        wanted["errors"] = MapReadout(f"errors {key}", partial(dense_errors, sample))
    if sample.layers:
        key = digest(label_key(sample, "layers", fingerprints), kind)
        wanted["layers"] = MapReadout(f"layers {key}", partial(layer_errors, sample))
    if sample.tuples:
        key = digest(label_key(sample, "tuples", fingerprints), kind)
        wanted["tuples"] = MapReadout(f"tuples {key}", partial(_tuple_counts, sample))
        own_counts = partial(layers.tuple_counts, sample)
        wanted["own tuples"] = MapReadout(f"own tuples {key}", own_counts, layered=True)
    return wanted
