"""Give each of a user's files its own local modules, so that two `utils.py` never meet."""

import contextlib
import functools
import os
import sys
import sysconfig
import threading
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

# These cannot be imported a second time, wherever they are installed.
_ALWAYS_SHARED = {"__main__", "mdnb", "numpy", "torch", *sys.stdlib_module_names}


@functools.cache
def is_installed(path: Path) -> bool:
    """Whether `path` is Python's own, or lies where a package manager put it."""
    return (
        not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
        or path.is_relative_to(sysconfig.get_path("stdlib"))
        or any(path.glob("*.dist-info"))
    )


def is_local(name: str, folder: Path) -> bool:
    """Whether the module `name`, found in `folder`, is the user's own."""
    return name.partition(".")[0] not in _ALWAYS_SHARED and not is_installed(folder)


def is_local_spec(spec: ModuleSpec | None) -> bool:
    if spec is None:
        return False
    file = spec.origin if spec.has_location else None
    place = next(iter(spec.submodule_search_locations or ()), file)
    return place is not None and is_local(spec.name, Path(os.path.abspath(place)).parent)


@contextlib.contextmanager
def finding_with(finder: Any) -> Iterator[None]:
    """Lists are replaced and never edited, because another thread may be going through them."""
    at = sys.meta_path.index(PathFinder)
    sys.meta_path = [*sys.meta_path[:at], finder, *sys.meta_path[at:]]
    try:
        yield
    finally:
        sys.meta_path = [each for each in sys.meta_path if each is not finder]


class _FromSource(SourceFileLoader):
    """A `.pyc` passes for fresh after an edit that keeps the size, within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


class OwnImports:
    """One file's search path and local modules, which Python sees only while it is `active`."""

    def __init__(self, file: Path, names: frozenset[str]) -> None:
        self._file, self._names = file, names
        self._inherited = [entry for entry in sys.path if entry != str(file.parent)]
        # Last, so that a file called `moge.py` can still import the package `moge`.
        self._path = [*self._inherited, str(file.parent)]
        self._modules: dict[str, ModuleType] = {}
        self._found: set[str] = set()
        self._thread = 0

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if threading.get_ident() != self._thread:
            return None
        if path is not None and name.partition(".")[0] not in self._found:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or not is_local_spec(spec):
            return None
        if path is None:  # what lies beside the file wins over the caller's own modules
            own = PathFinder.find_spec(name, [p for p in sys.path if p not in self._inherited])
            if own and own.origin not in (None, str(self._file)):
                spec = own
        if spec.origin and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _FromSource(name, spec.origin)
        self._found.add(name)
        return spec

    @staticmethod
    def _take_out(tops: set[str]) -> dict[str, ModuleType]:
        names = [name for name in list(sys.modules) if name.partition(".")[0] in tops]
        return {name: sys.modules.pop(name) for name in names}

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        """The caller must hold the lock on users' code."""
        rivals = {
            name
            for name in self._names
            if is_local_spec(getattr(sys.modules.get(name), "__spec__", None))
        }
        hidden = self._take_out(rivals | self._found)
        sys.modules.update(self._modules)
        outer_path, sys.path = sys.path, self._path
        self._thread = threading.get_ident()
        try:
            with finding_with(self):
                yield
        finally:
            self._path, sys.path = sys.path, outer_path
            # An installed package, which stays imported, may have added a folder of its own.
            sys.path += [p for p in self._path if p not in outer_path and is_installed(Path(p))]
            self._modules = self._take_out(self._found)
            sys.modules.update(hidden)
