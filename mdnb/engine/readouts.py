"""What is kept of a map. One pass feeds every readout that its sample supports."""

from collections.abc import Callable
from dataclasses import astuple
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mdnb.core import dense
from mdnb.core.depthmap import DepthMap, Kind
from mdnb.datasets.sample import Sample
from mdnb.datasets.truth import DepthFile, crop_window
from mdnb.engine import sketch
from mdnb.io.files import digest
from mdnb.io.fingerprints import Fingerprints


class Readout(NamedTuple):
    """`key` covers all that `compute` reads besides the map."""

    key: str
    compute: Callable[[DepthMap], Any]


def _points(sample: Sample, prediction: DepthMap) -> list[list[float | None]]:
    values = prediction.at(sample.points, sample.size).tolist()
    return [[None if value == np.inf else value for value in pair] for pair in values]


def _errors(depth: DepthFile, size: tuple[int, int], prediction: DepthMap) -> dict[str, Any]:
    truth, full, rules = depth.read(size), prediction.resized(size), depth.protocol
    results = {}
    for crop in rules.crops:
        window = crop_window(crop, size)
        valid = truth[window] > 0
        known, guess = truth[window][valid], DepthMap(full.values[window][valid], full.kind)
        for space in dense.ALIGNMENTS if known.size else ():
            metres = dense.aligned(guess, known, known > 0, space, (rules.nearest, rules.farthest))
            results[f"{crop} {space}"] = dense.errors(metres, known)
    return results


def _layers(layers: tuple[DepthFile, ...], size: tuple[int, int], prediction: DepthMap) -> Any:
    glass, background = (layer.read(size) for layer in layers)
    metres = dense.opaque_aligned(prediction.resized(size), glass, background)
    return dense.layer_errors(metres, glass, background)


def _flat(prediction: DepthMap) -> bool:
    return bool(prediction.values.min() == prediction.values.max())


def readouts_for(
    sample: Sample, kind: Kind, fingerprints: Fingerprints, sketched: bool
) -> dict[str, Readout]:
    """Direction is in no key but that of `layers`, so correcting it seldom repeats a pass."""
    inverted = kind == "metres"

    def truth(*files: DepthFile) -> list[Any]:
        return [(fingerprints.digest(file.path), astuple(file.protocol)) for file in files]

    wanted = {"flat": Readout("flat", _flat)}
    if sample.pairs:
        key = digest([(pair.first, pair.second) for pair in sample.pairs])
        wanted["points"] = Readout(f"points {key}", partial(_points, sample))
    if sample.depth:
        key = digest(truth(sample.depth), inverted)
        wanted["errors"] = Readout(f"errors {key}", partial(_errors, sample.depth, sample.size))
    if sample.layers:
        key = digest(truth(*sample.layers), kind)
        wanted["layers"] = Readout(f"layers {key}", partial(_layers, sample.layers, sample.size))
    if sketched:
        key = "sketch inverted" if inverted else "sketch"
        wanted["sketch"] = Readout(key, partial(sketch.draw, size=sample.size))
    return wanted
