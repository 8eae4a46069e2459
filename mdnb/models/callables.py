"""Tell callables apart by their code and the values that they hold, alike in every process."""

import contextlib
import dis
import functools
import hashlib
import sys
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from mdnb.io.files import digest
from mdnb.io.imports import is_local_spec

_GROWS = ("append", "extend", "update", "setdefault")
_STORES = ("STORE_ATTR", "STORE_DEREF", "STORE_GLOBAL")
_LOADS = ("LOAD_ATTR", "LOAD_DEREF", "LOAD_GLOBAL")


def _is_users(module_name: str | None) -> bool:
    spec = getattr(sys.modules.get(module_name or ""), "__spec__", None)
    return module_name == "__main__" or spec is None or is_local_spec(spec)


def _with_nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _with_nested(constant)


def _changed_by(function: Any) -> set[str]:
    """The names that a function assigns or adds to: counters and caches, which are no settings."""
    changed = set()
    for code in _with_nested(function.__code__) if hasattr(function, "__code__") else ():
        loaded: dict[object, str] = {}  # by where in the source an expression starts
        for step in dis.get_instructions(code):
            start = step.positions and (step.positions.lineno, step.positions.col_offset)
            grows = step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval in _GROWS
            if step.opname in _STORES:
                changed.add(step.argval)
            elif (grows or step.opname == "STORE_SUBSCR") and start in loaded:
                changed.add(loaded[start])
            elif step.opname in _LOADS:
                loaded[start] = step.argval
    return changed


class _Describer:
    """Pickles will not do: they name a function without its code, and order sets by chance."""

    def __init__(self) -> None:
        # Each object is kept, so that no other can take its id.
        self._seen: dict[int, tuple[object, str]] = {}

    def __call__(self, value: Any) -> str:
        if value is None or type(value) in (bool, int, float, complex, str):
            return repr(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "a cycle"
            self._seen[id(value)] = value, digest([self(part) for part in self._parts(value)])
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> list[Any]:
        torch = sys.modules.get("torch")
        if type(value) in (list, tuple):
            return list(value)
        if type(value) is dict:
            return list(value.items())
        if isinstance(value, set | frozenset):
            return sorted(map(self, value))
        if isinstance(value, bytes):
            return [hashlib.sha256(value).hexdigest()]
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return [str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
        if torch and isinstance(value, torch.Tensor) and value.layout == torch.strided:
            raw = value.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy()
            return [str(value.dtype), tuple(value.shape), hashlib.sha256(raw).hexdigest()]
        if torch and isinstance(value, torch.nn.Module):
            own = [pair for pair in value.state_dict(keep_vars=True).items() if "." not in pair[0]]
            state = {k: v for k, v in vars(value).items() if k not in vars(_empty_module())}
            settings = _settings(state, _changed_by(value.forward))
            return [type(value), own, settings, list(value.named_children())]
        return self._code_parts(value) or self._instance_parts(value)

    def _code_parts(self, value: Any) -> list[Any]:
        if isinstance(value, types.CodeType):
            return [value.co_code, value.co_consts, value.co_names]
        if isinstance(value, types.FunctionType):
            return _function_parts(value)
        if isinstance(value, types.MethodType):
            return [value.__func__, self._instance_parts(value.__self__, value.__func__)]
        if isinstance(value, functools.partial):
            return [value.func, value.args, sorted(value.keywords.items())]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, types.ModuleType):
            return [value.__name__]
        if isinstance(value, type) and _is_users(value.__module__):
            members = {k: v for k, v in vars(value).items() if k == "__call__" or k[:2] != "__"}
            return [value.__qualname__, value.__bases__, members]
        return [value.__module__, value.__qualname__] if isinstance(value, type) else []

    def _instance_parts(self, value: Any, method: Any = None) -> list[Any]:
        torch = sys.modules.get("torch")
        if isinstance(value, type) or (torch and isinstance(value, torch.nn.Module)):
            return [value]
        try:
            reduced = value.__reduce_ex__(4)
        except Exception:  # a lock, an open file or a native handle shows only its type
            reduced = (None, (), getattr(value, "__dict__", None))
        if isinstance(reduced, str):
            return [reduced, getattr(value, "__wrapped__", None)]
        arguments, state, items, pairs = (*reduced[1:], None, None, None)[:4]
        if type(state) is dict:
            state = _settings(state, _changed_by(method or type(value).__call__))
        return [type(value), arguments, state, list(items or ()), list(pairs or ())]


@functools.cache
def _empty_module() -> Any:
    return sys.modules["torch"].nn.Module()


def _settings(values: dict[str, Any], changed: set[str]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in changed}


def _function_parts(function: types.FunctionType) -> list[Any]:
    code, held = function.__code__, {}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # an empty cell
            held[name] = cell.cell_contents
    if not _is_users(function.__globals__.get("__name__")):
        return [function.__module__, function.__qualname__, held]
    names = [name for each in _with_nested(code) for name in each.co_names]
    steps = [step for each in _with_nested(code) for step in dis.get_instructions(each)]
    used = [step.argval for step in steps if step.opname == "LOAD_GLOBAL"]
    held |= {name: function.__globals__[name] for name in used if name in function.__globals__}
    for name, value in held.items():
        if isinstance(value, types.ModuleType) and _is_users(value.__name__):
            held[name] = {key: vars(value)[key] for key in names if key in vars(value)}
    held = _settings(held, _changed_by(function))
    return [code, function.__defaults__, function.__kwdefaults__, held]


def fingerprint(function: object) -> str:
    return _Describer()(function)
