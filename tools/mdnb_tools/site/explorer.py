"""The explorer's data, as scripts: a page opened from `file://` may not fetch anything else."""

import base64
import contextlib
import io
import json
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mdnb.book.chapter import Measurement, Need, Study
from mdnb.core.arrays import SMALL_SIDE, Array, fit_within
from mdnb.core.dense import fit_line
from mdnb.core.depthmap import DepthMap, Kind, nearness
from mdnb.datasets.sample import Sample
from mdnb.io.files import write_atomically
from mdnb.io.images import jpeg_address, read_image
from mdnb.report import colours
from mdnb.report.names import title

SCENES, PAINTED_SCENES = 48, 12
_METHODS = ("rgb", "lvp", "auto", "label-free", "mask-true", "control-plane")
_LEVELS = 4095


def declare(parameters: Mapping[str, Any]) -> Study:
    limit = parameters["limit"] or SCENES
    return Study(
        parameters,
        takes=["pairs", "mask"],
        main=Need(["lvp", "all"], limit=min(limit, SCENES)),
        painted=Need(["auto"], limit=min(limit, PAINTED_SCENES)),
    )


def _grid(disparity: Array) -> dict[str, Any]:
    """Levels from the least disparity to the greatest, as deflated 16-bit differences."""
    low, high = float(disparity.min()), float(disparity.max())
    levels = np.rint(_LEVELS * colours.unit(disparity, (low, high)))
    steps = np.diff(levels.ravel(), prepend=0).astype("<i2")
    return {
        "size": levels.shape[::-1],
        "least": low,
        "step": (high - low) / _LEVELS,
        "range": colours.display_range(disparity),
        "steps": base64.b64encode(zlib.compress(steps.tobytes())).decode(),
    }


def _inverse(values: Array, sky: float) -> Array:
    return np.asarray(np.divide(1, values, out=np.full_like(values, sky), where=values > 0))


def _true_layers(sample: Sample) -> list[Array]:
    """Small copies, in 1 / metres, with 0 for sky."""
    size, layers = fit_within(sample.size, SMALL_SIDE), []
    for layer in sample.layers or ():
        metres = cv2.resize(layer.read(sample.size), size, interpolation=cv2.INTER_NEAREST_EXACT)
        layers.append(_inverse(metres, 0))
    return layers


def _map(found: DepthMap, kind: Kind, sample: Sample, truth: Sequence[Array]) -> dict[str, Any]:
    """With its orders and values at the labelled pairs, which are those that were scored.

    The page gives it in the model's own `kind` of units, though methods work in disparity.
    """
    small = DepthMap(found.disparity(), "disparity").resized(fit_within(sample.size, SMALL_SIDE))
    about = _grid(small.values) | {"kind": kind}
    if sample.pairs:
        values = found.at(sample.points, sample.size)
        first, second = nearness(values, found.kind).T
        about["orders"] = ((first > second).astype(int) - (first < second)).tolist()
        if found.kind != kind:
            values = -values if kind == "depth" else _inverse(values, np.inf)
        about["values"] = np.where(np.isfinite(values), values, None).tolist()  # type: ignore[call-overload]
    if truth and (opaque := (truth[0] == truth[1]) & (truth[0] > 0)).any():
        about["fit"] = [float(v) for v in fit_line(small.values[opaque], truth[0][opaque])]
    return about


def _maps(run: Measurement, model: str, sample: Sample, truth: Sequence[Array]) -> dict[str, Any]:
    """By method, the layer that is not the model's own map, and how the method came by it."""
    measured = {"rgb", "lvp", *run.table.loc[run.table["model"] == model, "prompt"]}
    kind, maps = run.map(model, "rgb", sample).kind, {}
    for method in (name for name in _METHODS if name in run.methods and name in measured):
        found = run.prediction(model, method, sample)
        second = found.layers[-1 if found.rgb_layer == 1 else 0]
        maps[method] = _map(second, kind, sample, truth) | {"outcome": found.outcome}
    return maps


def _view(runs: Sequence[Measurement], sample: Sample, truth: Sequence[Array]) -> dict[str, Any]:
    """One picture, and by model and method its maps."""
    maps: dict[str, dict[str, Any]] = {}
    for run in runs:
        if any(each.name == sample.name for each in run.dataset.samples):
            for model in run.models:
                maps[model] = maps.get(model, {}) | _maps(run, model, sample, truth)
    size = fit_within(sample.size, 640)
    photo = cv2.resize(read_image(sample.image), size, interpolation=cv2.INTER_AREA)
    return {"photo": jpeg_address(photo), "maps": maps}


def _scene(runs: Sequence[Measurement], sample: Sample) -> dict[str, Any]:
    truth = _true_layers(sample)
    views = {"glass": _view(runs, sample, truth)}
    if sample.twin:
        twins = [run.twins for run in runs]
        if twin := next((s for s in twins[0].dataset.samples if s.image == sample.twin), None):
            views["twin"] = _view(twins, twin, truth)
    return {
        "name": sample.name,
        "size": sample.size,
        "pairs": [pair._asdict() for pair in sample.pairs],
        "truth": [_grid(layer) | {"kind": "metres"} for layer in truth],
        "views": views,
    }


def _script(path: Path, name: str, content: Any) -> None:
    write_atomically(path, f"{name}({json.dumps(content)});\n".encode())


def write_data(folder: Path, study: Study | None) -> None:
    """Without a `study`, an index of no scenes."""
    index: dict[str, Any] = {"scenes": []}
    if study:
        with contextlib.redirect_stdout(io.StringIO()):  # the chapters show its cautions
            runs = [study.measure(need) for need in study.needs]
            samples = runs[0].dataset.samples
            for number, sample in enumerate(samples):
                _script(folder / f"scene-{number}.js", "mdnbScene", _scene(runs, sample))
        index = {
            "scenes": [sample.name for sample in samples],
            "models": [[name, title(name)] for name in runs[0].models],
            "methods": [[name, title(name)] for name in _METHODS[1:]],
            "colours": colours.coloured(np.linspace(0, 1, 256)).tolist(),
        }
    _script(folder / "index.js", "mdnbIndex", index)
