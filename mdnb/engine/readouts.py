"""Readouts: the small JSON values that are read from a prediction, and stored in its place."""

import hashlib
from collections.abc import Callable
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from mdnb.core import dense
from mdnb.core.depthmap import DepthMap, Kind, Prediction
from mdnb.datasets.sample import Sample
from mdnb.datasets.truth import crop_window
from mdnb.engine import maps
from mdnb.engine.tuples import count_right
from mdnb.io.files import digest
from mdnb.io.fingerprints import Fingerprints


@dataclass(frozen=True, eq=False)
class Readout:
    """What a score keeps of a prediction.

    Attributes:
        read: From a sample and its prediction to a small JSON value. With the label `twin`, it is
            also given the prediction for the twin.
        labels: The labels that it reads. Samples without them are passed over.
        version: Values are stored under this, so change it with the code. With None, they are
            computed each time.
    """

    name: str
    read: Callable[..., Any]
    labels: tuple[str, ...] = ()
    version: int | None = None


def _at_pairs(sample: Sample, output: Prediction) -> list[list[list[float | None]]]:
    """By layer, pair and point. JSON has no infinity, so sky is None."""
    values = np.array([layer.at(sample.points, sample.size) for layer in output.layers])
    return list(np.where(values == np.inf, None, values).tolist())  # type: ignore[call-overload]


def dense_errors(sample: Sample, prediction: Prediction) -> dict[str, Any]:
    """Of the first layer, under every crop and alignment."""
    assert sample.depth
    truth, rules = sample.depth.read(sample.size), sample.depth.protocol
    full, results = prediction.layers[0].resized(sample.size), {}
    for crop in rules.crops:
        window = crop_window(crop, sample.size)
        valid = truth[window] > 0
        known, guess = truth[window][valid], DepthMap(full.values[window][valid], full.kind)
        for space in dense.ALIGNMENTS if known.size else ():
            metres = dense.aligned(guess, known, known > 0, space, (rules.nearest, rules.farthest))
            results[f"{crop} {space}"] = dense.errors(metres, known)
    return results


def layer_errors(sample: Sample, prediction: Prediction) -> dict[str, Any]:
    """Of the first layer, against both true layers."""
    assert sample.layers
    glass, background = (layer.read(sample.size) for layer in sample.layers)
    full = prediction.layers[0].tamed().resized(sample.size)
    return dense.layer_errors(dense.opaque_aligned(full, glass, background), glass, background)


# What is read from a model's output at its full size, under the names that the store uses.
# Those called `own` are taken only where the model gave several layers or a mask.
AT_FULL_SIZE: dict[str, Callable[[Sample, Prediction], Any]] = {
    "whole": maps.whole_copy,
    "sketch": maps.small_copy,
    "points": lambda sample, output: _at_pairs(sample, output)[0],
    "errors": dense_errors,
    "layers": layer_errors,
    "tuples": lambda sample, output: count_right(sample, Prediction(output.layers[:1])),
    "own sketch": maps.small_copies,
    "own glass": maps.glass_copy,
    "own points": _at_pairs,
    "own tuples": count_right,
}


def facts(output: Prediction) -> dict[str, Any]:
    """What every record says of its output, so that a later run can warn of it too."""
    if not output.layers:
        return {}
    first, last = output.layers[0], output.layers[-1]
    found: dict[str, Any] = {"flat": bool(first.values.min() == first.values.max())}
    if first.kind == "metres" and (empty := (first.values <= 0).mean()):
        found["empty"] = float(empty)
    if not output.is_one_map:
        near, far = (layer.resized((64, 64)).values for layer in (first, last))
        # How often the last layer has the larger value, the smaller one, and exactly 0.
        found["layers rise"] = [int((far > near).sum()), int((far < near).sum())]
        found["last is zero"] = bool(((far == 0) & (near != 0)).mean() > 0.5)
        found["layer count"] = len(output.layers)
    return found


def label_key(sample: Sample, label: str, fingerprints: Fingerprints) -> Any:
    """What a label holds, as a JSON value to make keys from."""
    value = sample.label(label)
    if label in ("mask", "twin"):
        return value and fingerprints.digest(value)
    if label in ("depth", "layers"):
        files = value if label == "layers" else [value]
        return [(fingerprints.digest(file.path), astuple(file.protocol)) for file in files]
    if label == "tuples" and value is not None:
        return [hashlib.sha256(array.tobytes()).hexdigest() for array in vars(value).values()]
    return value


def keys_for(sample: Sample, kind: Kind, fingerprints: Fingerprints) -> dict[str, str]:
    """Which of `AT_FULL_SIZE` a sample needs, each with a key that covers the labels it reads.

    Only `layers` and `tuples` are keyed by direction, so a correction seldom repeats a pass.
    """
    inverted = kind == "metres"
    keys = {"sketch": "sketch inverted" if inverted else "sketch"}
    if sample.pairs:
        keys["points"] = f"points {digest([(pair.first, pair.second) for pair in sample.pairs])}"
    if sample.tuples:
        keys["tuples"] = f"tuples {digest(label_key(sample, 'tuples', fingerprints), kind)}"
    keys |= {f"own {name}": f"own {key}" for name, key in keys.items()} | {"own glass": "own glass"}
    if sample.depth:
        keys["errors"] = f"errors {digest(label_key(sample, 'depth', fingerprints), inverted)}"
    if sample.layers:
        keys["layers"] = f"layers {digest(label_key(sample, 'layers', fingerprints), kind)}"
    return keys
