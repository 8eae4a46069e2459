"""Functions that a user names as `file.py:function`."""

import contextlib
import functools
import hashlib
import importlib
import os
import sys
import sysconfig
import threading
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from mdnb.core.errors import MdnbError
from mdnb.io.files import digest, sha256
from mdnb.io.seeding import seeded

# These cannot be imported a second time, wherever they are installed.
_SHARED = {"__main__", "mdnb", "mdnb_tools", "numpy", "torch", *sys.stdlib_module_names}
_running = threading.local()  # its `code` is the user's, while this thread is inside that


def names_function(spec: str) -> bool:
    return spec.endswith(".py") or spec.rpartition(":")[0].endswith(".py")


@functools.cache
def _is_installed(place: str) -> bool:
    """Whether a file or a folder is the system's, or lies where a package manager put it."""
    path = Path(place)
    return (
        not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
        or any(map(path.is_relative_to, (sysconfig.get_path("stdlib"), "/proc", "/sys")))
        or any(any(folder.glob("*.dist-info")) for folder in (path, path.parent))
    )


def _take_local_modules() -> dict[str, ModuleType]:
    """Remove from `sys.modules` the packages that are someone's own files, and return them."""
    names, local = list(sys.modules), set()
    for name in {name for name in names if "." not in name} - _SHARED:
        if spec := getattr(sys.modules.get(name), "__spec__", None):
            file = spec.origin if spec.has_location else None
            place = next(iter(spec.submodule_search_locations or ()), file)
            if place and not _is_installed(place):
                local.add(name)
    if not local:
        return {}
    return {name: sys.modules.pop(name) for name in names if name.partition(".")[0] in local}


def _search_path(file: Path) -> list[str]:
    """Its folder comes first, as for a script. But a `moge.py` must find the package `moge`."""
    others = [entry for entry in sys.path if Path(entry).absolute() != file.parent]
    namesake = PathFinder.find_spec(file.stem, others)
    origin = namesake and namesake.origin
    if origin and (origin.endswith("__init__.py") or _is_installed(origin)):
        return [*others, str(file.parent)]
    return [str(file.parent), *others]


@functools.cache
def _watch_opened_files() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (code := getattr(_running, "code", None)):
            path, _, flags = arguments
            if not isinstance(path, int):
                files = code.written if flags & (os.O_WRONLY | os.O_RDWR) else code.read
                files.add(os.path.abspath(os.fsdecode(path)))

    sys.addaudithook(hook)


@dataclass(frozen=True)
class UserFunction:
    """Holds the source that was read, so that exactly this text runs, here or on a worker.

    No two readings are equal, so a model that is read again is loaded again.
    """

    path: Path
    function: str
    source: bytes
    reading: str = field(default_factory=lambda: uuid.uuid4().hex)
    files: Mapping[str, str] = field(default_factory=dict, compare=False)  # that it must find

    @classmethod
    def read(cls, spec: str) -> "UserFunction":
        if spec.endswith(".py"):
            raise MdnbError(f"Name the function too, as in {spec}:predict.")
        file, _, function = spec.rpartition(":")
        path = Path(file).expanduser().absolute()
        try:
            source = path.read_bytes()
            compile(source, file, "exec")
        except (OSError, SyntaxError, ValueError) as error:
            raise MdnbError(f"Cannot read {file}: {error}") from error
        return cls(path, function, source)

    @property
    def spec(self) -> str:
        return f"{self.path}:{self.function}"

    @property
    def name(self) -> str:
        return f"{self.path.stem}:{self.function}"

    @property
    def identity(self) -> dict[str, str]:
        return {"source": self.name, "sha256": hashlib.sha256(self.source).hexdigest()}


def same_files(first: Mapping[str, str], second: Mapping[str, str]) -> bool:
    """Only those that both have: a library may open its settings in one process and not another."""
    return all(first[name] == second[name] for name in first.keys() & second.keys())


class LoadedFunction:
    """Runs seeded, and with its own local modules, so that two `utils.py` never meet."""

    def __init__(self, user: UserFunction) -> None:
        self.read, self.written = set[str](), set[str]()
        self._folder, self._path = user.path.parent, _search_path(user.path)
        module = ModuleType(f"_mdnb_user_{user.identity['sha256'][:16]}")
        module.__file__ = str(user.path)
        self._modules: dict[str, ModuleType] = {}
        _watch_opened_files()
        importlib.invalidate_caches()
        with self._inside():
            sys.modules[module.__name__] = module  # dataclasses look their module up
            try:
                exec(compile(user.source, user.path, "exec"), vars(module))
            except (Exception, SystemExit) as error:
                raise MdnbError(f"Importing {user.path.name} raised {error!r}") from error
            finally:
                del sys.modules[module.__name__]
        self._function: Any = getattr(module, user.function, None)
        if not callable(self._function):
            raise MdnbError(f"{user.path.name} has no function named {user.function!r}.")
        if user.files and not same_files(user.files, self.files()):
            raise MdnbError(f"a file that {user.path.name} reads has changed since the run began")

    @contextlib.contextmanager
    def _inside(self) -> Iterator[None]:
        with seeded():
            hidden, outer = _take_local_modules(), (sys.path, sys.dont_write_bytecode)
            sys.modules.update(self._modules)
            # A `.pyc` passes for fresh after an edit that keeps the size, within the same second.
            sys.path, sys.dont_write_bytecode, _running.code = self._path, True, self
            try:
                yield
            finally:
                self._modules, self._path, _running.code = _take_local_modules(), sys.path, None
                sys.path, sys.dont_write_bytecode = outer
                # An installed package, which stays imported, may have added a folder of its own.
                sys.path += [p for p in self._path if p not in sys.path and _is_installed(p)]
                sys.modules.update(hidden)

    def __call__(self, image: Any) -> Any:
        with self._inside():
            return self._function(image)

    def files(self) -> dict[str, str]:
        """What it has imported or read so far, as digests of their relative paths and contents."""
        imported = {getattr(module, "__file__", None) or "" for module in self._modules.values()}
        return {
            digest(file.removeprefix(str(self._folder))): sha256(Path(file))[:16]
            for file in sorted((self.read | imported) - self.written)
            if os.path.isfile(file) and not file.endswith(".pyc") and not _is_installed(file)
        }
