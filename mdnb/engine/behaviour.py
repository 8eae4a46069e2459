"""Tell whether a user's function has changed, by asking it.

No reading of its source can tell what a function will load. So it is loaded afresh and shown two
fixed pictures. Stored results are its own if it gives the same maps as it did then, and if the
files that it really read are the same.
"""

import contextlib
import json
import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mdnb.core.depthmap import DepthMap, Prediction
from mdnb.core.errors import ModelError, warn
from mdnb.engine.inference import backend_for
from mdnb.engine.options import RunOptions
from mdnb.engine.store import Store, model_folder
from mdnb.io.files import digest, slug, write_atomically
from mdnb.io.usercode import UserFunction, same_files
from mdnb.methods.prompts import fixed_picture, resolve_prompt
from mdnb.models import checkpoints, resident
from mdnb.models.base import Model, Runtime

FORMAT, _FILE = 1, "behaviour.json"
CHECKED_VARIABLE = "_MDNB_CHECKED"  # in which a build tells its kernels what it has checked
_SIZE = (32, 24)
_ROUNDING = 1e-5  # of a map's largest value


def _summary(output: Prediction) -> list[list[float]]:
    """Each layer and any mask, averaged down. Sky is 0, and has a row of its own."""
    planes = [layer.values for layer in output.layers]
    planes = [part for each in planes for part in (np.nan_to_num(each, posinf=0), np.isinf(each))]
    planes += [] if output.glass is None else [output.glass]
    small = (DepthMap(plane.astype(np.float32), "depth").resized(_SIZE, True) for plane in planes)
    return [each.values.ravel().tolist() for each in small]


def _observe(model: Model, runtime: Runtime) -> dict[str, Any] | str:
    """Its behaviour, or why it shows none. A function that cannot be loaded raises."""
    predictor: Any = resident.predictor(model, runtime)
    pictures = [resolve_prompt(name)(fixed_picture()) for name in ("rgb", "lvp")]
    try:
        outputs = resident.predict(model, runtime, pictures, ["a fixed picture"] * 2)
    except ModelError as error:
        return str(error)
    rows = [row for output in outputs for row in _summary(output)]
    if not any(map(np.ptp, rows)):
        return f"{model.name} gives a constant map of the fixed pictures."
    return {"files": predictor.function.files(), "maps": rows}


def _agree(stored: dict[str, Any], seen: dict[str, Any]) -> bool:
    then, now = np.array(stored["maps"]), np.array(seen["maps"])
    if then.shape != now.shape or not same_files(stored["files"], seen["files"]):
        return False
    return bool((abs(then - now).max(axis=1) <= _ROUNDING * abs(then).max(axis=1)).all())


def _read(file: Path) -> dict[str, Any]:
    """A record that is damaged is no evidence, and is written again."""
    with contextlib.suppress(OSError, ValueError):
        if isinstance(record := json.loads(file.read_bytes()), dict):
            return record
    return {}


def _record_of(identity: dict[str, Any]) -> Path:
    return Store().folder / model_folder(identity, "float32") / _FILE


def _identity(stated: dict[str, Any], seen: dict[str, Any]) -> dict[str, Any]:
    """That of stored results which agree, or else a new one."""
    for stored in map(_read, sorted(Store().folder.glob(f"{slug(stated['source'])}-*/{_FILE}"))):
        if stored.get("format") == FORMAT and stored["model"] == stated and _agree(stored, seen):
            return stated | {"behaviour": stored["behaviour"]}
    identity = stated | {"behaviour": digest(seen)}
    record = {"format": FORMAT, "model": stated, "behaviour": identity["behaviour"], **seen}
    if _read(_record_of(identity)).get("format", FORMAT) <= FORMAT:
        write_atomically(_record_of(identity), json.dumps(record).encode())
    return identity


def _observed(model: Model, options: RunOptions) -> dict[str, Any] | None:
    """The identity that its behaviour gives it."""
    assert model.identity
    with backend_for(options) as backend:
        ((_, seen),) = backend([(None, partial(_observe, model))])
    if not isinstance(seen, str):
        return _identity(model.identity, seen)
    if model.vouched:
        return model.identity
    warn(f"{seen} So mdnb cannot tell when it changes, and stores none of its results.")
    return None


def checked(model: Model, options: RunOptions, stored: bool) -> Model:
    """The model as it is now. Only a user's function whose results are `stored` takes passes."""
    if not model.unchecked:
        return checkpoints.as_it_is_now(model)
    model, function = replace(model, unchecked=False), model.arguments["function"]
    if not model.identity:
        return model
    if not isinstance(function, UserFunction):
        return replace(model, identity=_observed(model, options)) if stored else model
    function = UserFunction.read(function.spec)
    identity = model.identity | function.identity
    model = replace(model, identity=identity, arguments={"function": function})
    if not stored:
        return model
    now = json.loads(os.environ.get(CHECKED_VARIABLE, "{}")).get(function.spec)
    if not now or any(now.get(key) != value for key, value in identity.items()):
        now = _observed(model, options)
    files = _read(_record_of(now)).get("files", {}) if now else {}
    return replace(model, identity=now, arguments={"function": replace(function, files=files)})
