"""Take over what was stored for a user's function before functions were known by their behaviour.

Those results may be of a checkpoint that has since been replaced. So the oldest and the newest of
them are run again, and the rest are copied only if both agree. The old records stay as they are.
"""

import contextlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from mdnb.engine.maps import decoded
from mdnb.engine.passes import Pass
from mdnb.engine.store import file_type
from mdnb.io.files import slug

_PARTS = ("model", "prompt")
_EVIDENCE = ("behaviour", "uses", "callable")  # today's, and what was read from the source before


def _stated(settings: dict[str, Any]) -> list[Any]:
    parts = [{k: v for k, v in settings[part].items() if k not in _EVIDENCE} for part in _PARTS]
    return [*parts, settings["precision"], settings["resize"]]


def _is_checked(settings: dict[str, Any]) -> bool:
    return any("behaviour" in settings[part] for part in _PARTS)


def _earlier_folders(like: Pass) -> Iterator[str]:
    pattern = "/".join(f"{slug(like.settings[part]['source'])}-*" for part in _PARTS)
    for folder in sorted(like.store.folder.glob(pattern)):
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError, StopIteration):
            record = json.loads(next(folder.glob("*.json")).read_bytes())
            if not _is_checked(record) and _stated(record) == _stated(like.settings):
                yield folder.relative_to(like.store.folder).as_posix()


def _readouts(each: Pass, address: str) -> dict[str, Any]:
    """With the content of their files. One whose file is lost is left out."""
    found = {}
    for key, value in each.store.read(address, set()).items():
        if not (suffix := file_type(value)):
            found[key] = value
        elif content := each.store.attachment(address, value):
            found[key] = value | {suffix: content}
    return found


def _close(old: Any, new: Any) -> bool:
    """Whether two readouts differ by rounding only."""
    if isinstance(old, dict) and isinstance(new, dict):
        return all(_close(old[key], new[key]) for key in (old.keys() & new.keys()) - {"npz"})
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_close, old, new))
    if isinstance(old, bytes) and isinstance(new, bytes):
        first, second = decoded(old).astype(int), decoded(new).astype(int)
        return first.shape == second.shape and bool(abs(first - second).max() <= 1)
    if isinstance(old, float) and isinstance(new, float):
        return bool(np.isclose(old, new, rtol=1e-4, atol=0))
    return bool(old == new)


def _agrees(fresh: Pass, address: str) -> bool:
    old, new = _readouts(fresh, address), _readouts(fresh, fresh.address)
    same_layers = old.get("layer count") == new.get("layer count")
    return fresh.keys["sketch"] in old and same_layers and _close(old, new)


def adopt(pending: Sequence[Pass], run: Callable[[Sequence[Pass]], None]) -> None:
    """Fill in what can be had of these passes. `run` is called for those that are tested."""
    by_folder = defaultdict(list)
    for each in pending:
        if _is_checked(each.settings) and "sketch" in each.keys:
            by_folder[each.address.rpartition("/")[0]].append(each)
    for folder, passes in by_folder.items():
        store = passes[0].store
        for earlier in _earlier_folders(passes[0]):
            old = {each: earlier + each.address.removeprefix(folder) for each in passes}
            times = {p: time for p in passes if p.missing and (time := store.written(old[p]))}
            by_age = sorted(times, key=times.__getitem__)
            run(tested := by_age[:1] + by_age[1:][-1:])
            if all(_agrees(each, old[each]) for each in tested):
                for each in by_age[1:-1]:
                    provenance = {**each.settings, "image": each.sample.image.name}
                    each.values |= store.write(each.address, provenance, _readouts(each, old[each]))
