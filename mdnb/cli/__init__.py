"""The `mdnb` command. Results go to stdout; progress, notes and errors to stderr."""

import sys
import warnings
from collections.abc import Sequence
from typing import Any

from mdnb.cli.parser import make_parser
from mdnb.errors import MdnbError, MdnbWarning


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"warning: {message}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    options = make_parser().parse_args(arguments)
    try:
        with warnings.catch_warnings(action="always", category=MdnbWarning):
            warnings.showwarning = _show_warning
            from mdnb.cli import commands

            return int(getattr(commands, options.command)(options) or 0)
    except KeyboardInterrupt:
        print("\nInterrupted. Finished work is kept; run again to resume.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        return 0
    except (MdnbError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
