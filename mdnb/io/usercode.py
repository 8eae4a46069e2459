"""Functions that a user names as `file.py:function`."""

import ast
import hashlib
import importlib
import sys
import types
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mdnb.core.errors import MdnbError
from mdnb.io.dependencies import Dependencies, find_dependencies
from mdnb.io.imports import OwnImports
from mdnb.io.seeding import seeded


def names_function(spec: str) -> bool:
    return spec.endswith(".py") or spec.rpartition(":")[0].endswith(".py")


def repeatable(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """`function`, run seeded and while no other user's function runs."""

    def call(image: Any) -> Any:
        with seeded():
            return function(image)

    return call


@dataclass(frozen=True)
class UserFunction:
    """Holds the source that was fingerprinted, so that exactly this text is what runs."""

    path: Path
    function: str
    source: bytes
    dependencies: Dependencies

    @classmethod
    def read(cls, spec: str) -> "UserFunction":
        if spec.endswith(".py"):
            raise MdnbError(f"Name the function too, as in {spec}:predict.")
        file, _, function = spec.rpartition(":")
        path = Path(file).expanduser().absolute()
        try:
            source = path.read_bytes()
            ast.parse(source, file)
        except (OSError, SyntaxError, ValueError) as error:
            raise MdnbError(f"Cannot read {file}: {error}") from error
        return cls(path, function, source, find_dependencies(path, source))

    @property
    def name(self) -> str:
        return f"{self.path.stem}:{self.function}"

    @property
    def identity(self) -> dict[str, str]:
        identity = {"source": self.name, "sha256": hashlib.sha256(self.source).hexdigest()}
        uses = self.dependencies.fingerprint
        return identity | {"uses": uses} if uses else identity

    def _run_file(self) -> types.ModuleType:
        module = types.ModuleType(f"_mdnb_user_{self.identity['sha256'][:16]}")
        module.__file__ = str(self.path)
        # Dataclasses look their module up while they are defined; later it would only pin memory.
        sys.modules[module.__name__] = module
        try:
            exec(compile(self.source, self.path, "exec"), module.__dict__)
        except (Exception, SystemExit) as error:
            raise MdnbError(f"Importing {self.path.name} raised {error!r}") from error
        finally:
            del sys.modules[module.__name__]
        return module

    def load(self) -> Callable[[Any], Any]:
        """The function, which runs seeded and with its own local modules."""
        self.dependencies.check_unchanged(self.path)
        with seeded():
            importlib.invalidate_caches()
            imports = OwnImports(self.path, self.dependencies.modules)
            with imports.active():
                function = getattr(self._run_file(), self.function, None)
        if not callable(function):
            raise MdnbError(f"{self.path.name} has no function named {self.function!r}.")

        def call(image: Any) -> Any:
            with imports.active():  # it may import in its body
                return function(image)

        return repeatable(call)
