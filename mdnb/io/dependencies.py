"""The local modules, files and environment variables that a user's Python file depends on."""

import contextlib
import glob
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.machinery import all_suffixes
from pathlib import Path

from mdnb.core.errors import MdnbError
from mdnb.io.files import digest
from mdnb.io.fingerprints import Fingerprints
from mdnb.io.imports import is_local
from mdnb.io.literals import Literals

_WEIGHTS: tuple[str, ...] = (".pt", ".pth", ".ckpt", ".safetensors", ".bin", ".onnx", ".npy")
_WEIGHTS += (".npz", ".pkl", ".h5", ".pickle", ".joblib", ".keras", ".pb", ".tflite", ".engine")
_WEIGHTS += (".gguf", ".pth.tar")
_CONFIGS = (".json", ".yaml", ".yml", ".toml", ".cfg", ".ini")


@dataclass(frozen=True)
class Dependencies:
    """Only digests are kept, because a variable may hold a secret."""

    files: tuple[tuple[Path, str], ...] = ()
    variables: tuple[tuple[str, str], ...] = ()
    modules: frozenset[str] = frozenset()  # the top-level names of the local modules

    @property
    def fingerprint(self) -> str | None:
        """The same wherever the folder is moved to. None if there is nothing to cover."""
        files = [(path.name, content) for path, content in self.files]
        return digest(files, self.variables) if files or self.variables else None

    def check_unchanged(self, file: Path) -> None:
        """Other code or weights must not run under this fingerprint."""
        fingerprints = Fingerprints(file)
        for path, content in self.files:
            matters = path.name.lower().endswith((".py", *_WEIGHTS)) and path.exists()
            if matters and fingerprints.digest(path) != content:
                raise MdnbError(f"{path} has changed since the model was made; make it again")


def _module_files(root: Path, dotted: str) -> Iterator[Path]:
    """The files under `root` that importing `dotted` would run."""
    for part in filter(None, dotted.split(".")):
        yield from (root / f"{part}{suffix}" for suffix in all_suffixes())
        root = root / part
        yield root / "__init__.py"


def _places(text: str, bases: list[Path]) -> list[Path]:
    """What exists of the paths that `text` may stand for."""
    if "\0" in text or "\n" in text or text.startswith(("/proc/", "/sys/")):
        return []
    text = os.path.expanduser(text)
    found = [str(base / text) for base in bases]
    if "*" in text and text.lower().endswith(_WEIGHTS):
        found = [str(b / name) for b in bases for name in sorted(glob.glob(text, root_dir=b))]
    return [Path(os.path.abspath(path)) for path in found if os.access(path, os.R_OK)]


def _files_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    files = sorted(folder.glob("[!.]*"))
    return [file for file in files if file.name.lower().endswith(suffixes) and os.path.isfile(file)]


class _Search:
    """Follows imports and named Python files until nothing new turns up."""

    def __init__(self, start: Path, source: bytes) -> None:
        self._start = start
        self._folders = dict.fromkeys([start.parent])
        self._imports: dict[str, None] = {}
        self.files: dict[Path, None] = {start: None}
        self.variables: set[str] = set()
        self.modules: set[str] = set()
        self._read(start, Literals(start, source))
        done = {start}
        while waiting := [file for file in self._python_files() if file not in done]:
            done.update(waiting)
            for file in waiting:
                # A broken module may never be imported; if it is, Python names it.
                with contextlib.suppress(OSError, SyntaxError, ValueError, RecursionError):
                    self._read(file, Literals(file, file.read_bytes()))

    def _add(self, files: list[Path]) -> bool:
        found = [file for file in files if os.path.isfile(file) and file != self._start]
        self.files |= dict.fromkeys(found)
        return bool(found)

    def _read(self, file: Path, literals: Literals) -> None:
        bases = list(dict.fromkeys([file.parent, self._start.parent, Path.cwd()]))
        self.variables.update(literals.variables)
        outputs, named = literals.written, []
        for text in literals.paths:
            for path in _places(text, bases) if text not in outputs else ():
                if not path.is_dir():
                    named.append(path)
                    continue
                self._folders[path] = None
                if re.search(r"\w", text):  # "." and "/" are more often separators
                    # A folder that one works in collects reports, which are no settings.
                    worked_in = any(base.is_relative_to(path) for base in bases)
                    named += _files_in(path, _WEIGHTS if worked_in else _WEIGHTS + _CONFIGS)
        if literals.uses_own_path:
            named += _files_in(file.parent, _WEIGHTS)
        written = {path for text in outputs if "*" not in text for path in _places(text, bases)}
        self._add([path for path in named if path not in written and path.suffix != ".log"])
        for dots, name in literals.imports:
            if not dots:
                self._imports[name] = None
            elif dots <= len(file.parents):
                package = file.parents[dots - 1]
                self._add([package / "__init__.py", *_module_files(package, name)])

    def _python_files(self) -> list[Path]:
        inherited = [Path(os.path.abspath(entry)) for entry in sys.path]
        for name in self._imports:
            top = name.partition(".")[0]
            for roots in (self._folders, inherited):
                local = [root for root in roots if is_local(top, root)]
                if self._add([file for root in local for file in _module_files(root, name)]):
                    self.modules.add(top)
                    break
        return [file for file in self.files if file.suffix == ".py"]


def find_dependencies(file: Path, source: bytes) -> Dependencies:
    """Errs towards too many, which costs a recompute, where too few would cost a wrong result."""
    file = Path(os.path.abspath(file))
    search, fingerprints = _Search(file, source), Fingerprints(file)
    files = tuple((path, fingerprints.digest(path)) for path in search.files if path != file)
    fingerprints.save()
    variables = tuple((name, digest(os.environ.get(name))) for name in sorted(search.variables))
    return Dependencies(files, variables, frozenset(search.modules))
