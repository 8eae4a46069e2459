"""Functions that a user names as `file.py:function`."""

import ast
import hashlib
import sys
import types
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mdnb.core.errors import MdnbError


def names_function(spec: str) -> bool:
    return spec.endswith(".py") or spec.rpartition(":")[0].endswith(".py")


@dataclass(frozen=True)
class UserFunction:
    """Holds the source that was fingerprinted, so that exactly this text is what runs."""

    path: Path
    function: str
    source: bytes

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
        return cls(path, function, source)

    @property
    def name(self) -> str:
        return f"{self.path.stem}:{self.function}"

    @property
    def identity(self) -> dict[str, str]:
        return {"source": self.name, "sha256": hashlib.sha256(self.source).hexdigest()}

    def load(self) -> Callable[..., Any]:
        module = types.ModuleType(f"_mdnb_user_{self.identity['sha256'][:16]}")
        module.__file__ = str(self.path)
        if str(self.path.parent) not in sys.path:
            sys.path.append(str(self.path.parent))
        # Dataclasses look their module up while they are defined; later it would only pin memory.
        sys.modules[module.__name__] = module
        try:
            exec(compile(self.source, self.path, "exec"), module.__dict__)
        except (Exception, SystemExit) as error:
            raise MdnbError(f"Importing {self.path.name} raised {error!r}") from error
        finally:
            del sys.modules[module.__name__]
        function: Callable[..., Any] | None = getattr(module, self.function, None)
        if not callable(function):
            raise MdnbError(f"{self.path.name} has no function named {self.function!r}.")
        return function
