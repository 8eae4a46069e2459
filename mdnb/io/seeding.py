"""Users' models and prompts share the global random generators, so they take turns."""

import contextlib
import importlib
import random
import sys
import threading
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

import numpy as np

_lock = threading.RLock()


class _SeedsTorch(SourceFileLoader):
    """Seeds torch as soon as the user's code has imported it. mdnb itself must not import it."""

    @classmethod
    def find_spec(cls, name: str, path: object, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "torch" else None
        if spec and spec.origin:
            spec.loader = cls(name, spec.origin)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        module.manual_seed(0)


def _stop_seeding_torch() -> None:
    """The list is replaced and never edited, because another thread may be going through it."""
    sys.meta_path = [finder for finder in sys.meta_path if finder is not _SeedsTorch]


@contextlib.contextmanager
def seeded() -> Iterator[None]:
    """Reseed the global generators, so that noise cannot pass for an effect of the prompt."""
    with _lock, contextlib.ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())
        random.seed(0)
        np.random.seed(0)
        if sys.modules.get("torch"):
            torch = importlib.import_module("torch")  # waits, if another thread is importing it
            in_use = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []
            restore.enter_context(torch.random.fork_rng(in_use))
            torch.manual_seed(0)
        else:
            sys.meta_path = [_SeedsTorch, *sys.meta_path]
            restore.callback(_stop_seeding_torch)
        yield
