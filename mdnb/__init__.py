"""Which surface does a depth model report when it looks at glass?

The names in `__all__` are the public interface. They load on first use, to keep start-up quick.
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

from mdnb.core.errors import MdnbError, MdnbWarning

if TYPE_CHECKING:
    from mdnb.api import evaluate, layers, probe
    from mdnb.models import model
    from mdnb.report.paper import published

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
__all__ = ["MdnbError", "MdnbWarning", "evaluate", "layers", "model", "probe", "published"]
_HOMES = dict.fromkeys(("evaluate", "layers", "probe"), "api")
_HOMES |= {"model": "models", "published": "report.paper"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mdnb' has no attribute {name!r}")
    return getattr(importlib.import_module(f"mdnb.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
