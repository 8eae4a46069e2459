"""Tell whether a user's function has changed, by asking it.

No reading of its source can tell what a function will load. So it is loaded afresh and shown two
fixed pictures. Stored results are its own if it gives the same maps as it did then, and if the
files that it really read are the same.
"""

import contextlib
import json
import os
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mdnb.core.depthmap import DepthMap
from mdnb.core.errors import ModelError, warn
from mdnb.core.prediction import Prediction
from mdnb.engine.inference import backend_for
from mdnb.engine.options import RunOptions
from mdnb.engine.store import Store, model_folder
from mdnb.io.files import digest, slug, write_atomically
from mdnb.io.usercode import UserFunction, same_files
from mdnb.methods.prompts import fixed_picture, resolve_prompt
from mdnb.models import checkpoints, resident
from mdnb.models.base import Model, Runtime

FORMAT, FILE = 1, "behaviour.json"
_VARIABLE = "_MDNB_CHECKED"  # in which a build tells its kernels what it has checked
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


def _identity(stated: dict[str, Any], seen: dict[str, Any]) -> dict[str, Any]:
    """That of stored results which agree, or else a new one."""
    folder = Store().folder
    for stored in map(_read, sorted(folder.glob(f"{slug(stated['source'])}-*/{FILE}"))):
        if stored.get("format") == FORMAT and stored["model"] == stated and _agree(stored, seen):
            return stated | {"behaviour": stored["behaviour"]}
    identity = stated | {"behaviour": digest(seen)}
    record = {"format": FORMAT, "model": stated, "behaviour": identity["behaviour"], **seen}
    file = folder / model_folder(identity, "float32") / FILE
    if _read(file).get("format", FORMAT) <= FORMAT:
        write_atomically(file, json.dumps(record).encode())
    return identity


def checked(model: Model, options: RunOptions, stored: bool) -> Model:
    """The model as it is now. Only a user's function whose results are `stored` takes passes."""
    if not model.unchecked:
        return checkpoints.as_it_is_now(model)
    function, stated = model.arguments["function"], model.identity
    if from_file := isinstance(function, UserFunction):
        function = UserFunction.read(f"{function.path}:{function.function}")
        stated = stated and stated | function.identity
    model = replace(model, identity=stated, arguments={"function": function}, unchecked=False)
    if not (stated and stored):
        return model
    known = json.loads(os.environ.get(_VARIABLE, "{}")).get(_key(model))
    if not known:
        with backend_for(options) as backend:
            ((_, seen),) = backend([(None, partial(_observe, model))])
        if isinstance(seen, str):
            if model.vouched:
                return model
            warn(f"{seen} So mdnb cannot tell when it changes, and stores none of its results.")
            return replace(model, identity=None)
        known = _identity(stated, seen), seen["files"]
    if from_file:
        function = replace(function, files=known[1])
    return replace(model, identity=known[0], arguments={"function": function})


def _key(model: Model) -> str:
    stated = {k: v for k, v in (model.identity or {}).items() if k != "behaviour"}
    return digest(stated, str(getattr(model.arguments["function"], "path", "")))


def environment_for(models: Iterable[Model]) -> dict[str, str]:
    """Lets a child process take these checked functions as they are, without loading them."""
    known = {
        _key(model): (model.identity, model.arguments["function"].files)
        for model in models
        if model.identity and isinstance(model.arguments.get("function"), UserFunction)
    }
    return {_VARIABLE: json.dumps(known)}
