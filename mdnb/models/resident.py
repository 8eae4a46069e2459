"""The one depth model that a process keeps in memory, and the one that finds its masks."""

import contextlib
import gc
import sys
import threading
from functools import partial
from typing import Any

from mdnb.core.arrays import Array
from mdnb.core.depthmap import Prediction
from mdnb.core.errors import MdnbError, ModelError, some
from mdnb.core.mapchecks import checked_map
from mdnb.core.outputs import read_output
from mdnb.models.base import Model, Predictor, Runtime

_lock = threading.RLock()
_depth: dict[str, Any] = {}
_masks: dict[str, Any] = {}


def _reason(error: BaseException) -> str:
    return (
        str(error) if isinstance(error, MdnbError) else f"{type(error).__name__}: {error}"
    ).rstrip(".")


def _free_device_memory() -> None:
    gc.collect()
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.empty_cache()


def _slot(model: Model) -> dict[str, Any]:
    return _masks if model.masks else _depth


def _empty(slot: dict[str, Any]) -> None:
    # A user's callable lives on in their program, so there is nothing of it to collect.
    was_loaded = slot.get("loaded")
    slot.clear()
    if was_loaded:
        _free_device_memory()


def release() -> None:
    with _lock:
        _empty(_depth)
        _empty(_masks)


def predictor(model: Model, runtime: Runtime) -> Predictor:
    key, slot = (model.adapter, model.arguments, runtime), _slot(model)
    with _lock, contextlib.redirect_stdout(sys.stderr):  # what a model prints is no result
        if slot.get("key") != key:
            _empty(slot)
            try:
                slot.update(predictor=model.load(runtime), key=key, fits=sys.maxsize)
                slot["loaded"] = not callable(model.arguments.get("function"))
            except Exception as error:
                raise ModelError(f"{model.name} cannot be loaded: {_reason(error)}.") from error
        loaded: Predictor = slot["predictor"]
        return loaded


def _out_of_memory(error: BaseException) -> bool:
    text = str(error).lower()
    return (
        isinstance(error, MemoryError) or "out of memory" in text or "can't allocate memory" in text
    )


def predict(
    model: Model, runtime: Runtime, images: list[Array], names: list[str]
) -> list[Prediction]:
    """Checked outputs for images of one shape. A batch that does not fit is halved for good."""
    maps: list[Prediction] = []
    checked = partial(checked_map, kind=model.kind, shown=images[0].shape[:2])
    with _lock, contextlib.redirect_stdout(sys.stderr):
        run, slot = predictor(model, runtime), _slot(model)
        while len(maps) < len(images):
            window = slice(len(maps), len(maps) + slot["fits"])
            batch, failing = images[window], some(names[window])
            try:
                for output, name in zip(run(batch), names[window], strict=True):
                    failing = name
                    maps.append(read_output(output, checked))
                continue
            except (Exception, SystemExit) as error:
                if len(batch) == 1 or not _out_of_memory(error):
                    raise ModelError(
                        f"{model.name} failed on {failing}: {_reason(error)}."
                    ) from error
            # Outside the handler, whose traceback would hold on to the failed batch's tensors.
            slot["fits"] = len(batch) // 2
            _free_device_memory()
    return maps


def default_batch_size(runtime: Runtime) -> int:
    """Batches pay on a GPU only; on a CPU they would just put more work at risk."""
    try:
        from mdnb.models.devices import choose_device

        return 8 if choose_device(runtime.device).type == "cuda" else 1
    except MdnbError:
        return 1  # loading reports it
