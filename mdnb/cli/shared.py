"""What several commands do with their flags."""

import sys
from argparse import Namespace
from typing import TYPE_CHECKING, Any

from mdnb.core.errors import MdnbError, some

if TYPE_CHECKING:
    from mdnb.engine.options import RunOptions
    from mdnb.models.base import Model

RUNNING = ("resize", "precision", "device", "batch_size", "scheduler", "force", "quiet")


def note(text: str) -> None:
    print(text, file=sys.stderr)


def picked(given: Namespace, *names: str) -> dict[str, Any]:
    """Those of the named flags that this command has."""
    return {name: getattr(given, name) for name in names if name in given}


def one_model(given: Namespace) -> tuple["Model", "RunOptions"]:
    from mdnb.engine.options import RunOptions
    from mdnb.models import model

    options = RunOptions(**picked(given, *RUNNING))
    if len(options.runtimes) > 1:
        raise MdnbError("This command runs on one device; only eval and build take several.")
    found = model(given.model, larger=given.larger, trust_remote_code=given.trust_remote_code)
    return found, options


def fail_if_any(failures: dict[str, str]) -> None:
    """For models that failed while others finished. Their reasons were given as warnings."""
    if failures:
        raise MdnbError(f"{some(list(failures))} failed, for the reasons above. The rest finished.")
