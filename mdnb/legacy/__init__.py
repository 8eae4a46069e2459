"""Deprecated: the paths that the notebooks of release 1.0 import. New code uses `mdnb.notebook`."""

import importlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_OLD = "mdnb.legacy.adapters"
# Each old module, and the modules that now hold its names.
FORWARDS = {
    "mdnb.book.chapters": [_OLD],
    "mdnb.book.display": ["mdnb.report.display", "mdnb.report.tables", "mdnb.report.names", _OLD],
    "mdnb.book.figures": ["mdnb.report.figures", "mdnb.report.colours", _OLD],
    "mdnb.book.study": [_OLD],
    "mdnb.colours": ["mdnb.report.colours"],
    "mdnb.dense": ["mdnb.core.dense"],
    "mdnb.files": ["mdnb.io.files"],
    "mdnb.formats": ["mdnb.report.formats"],
    "mdnb.images": ["mdnb.io.images"],
    "mdnb.latents": ["mdnb.engine.features", _OLD],
    "mdnb.layering": ["mdnb.methods.labelfree"],
    "mdnb.paper": ["mdnb.report.paper"],
    "mdnb.prompts": ["mdnb.methods.prompts"],
    "mdnb.scores.controls": ["mdnb.methods.controls", _OLD],
    "mdnb.scores.labelfree": [_OLD],
    "mdnb.scores.masks": ["mdnb.core.arrays", "mdnb.scores.mask_iou", _OLD],
    "mdnb.scores.ordinal": [_OLD, "mdnb.scores.pairs"],
    "mdnb.scores.perimage": [_OLD],
    "mdnb.scores.table": [_OLD],
    "mdnb.scores.trials": [_OLD],
    "mdnb.segmenters": [_OLD],
}


class Forwarder:
    """An import hook, which Python asks only for a module that does not exist."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in FORWARDS else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        for home in reversed(FORWARDS[module.__name__]):
            names = vars(importlib.import_module(home))
            vars(module).update({k: v for k, v in names.items() if not k.startswith("_")})


def install() -> None:
    sys.meta_path.append(Forwarder())
