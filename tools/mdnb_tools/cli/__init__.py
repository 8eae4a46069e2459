"""The `mdnb` command. Results go to stdout; progress, notes and errors to stderr."""

import contextlib
import ctypes
import gc
import os
import platform
import sys
from collections.abc import Iterator, Sequence

import click

from mdnb.core.errors import MdnbError, held_warnings, note
from mdnb_tools.cli import book, data, models, pictures, scoring

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4
COMMANDS = click.Group(
    "mdnb",
    [*book.COMMANDS, *scoring.COMMANDS, *pictures.COMMANDS, data.data, models.models],
    help="Which surface does a depth model report when it looks at glass?",
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)


def keep_freed_memory() -> None:
    """glibc gives big blocks back at once, and the kernel then zeroes them for the next layer.

    This holds for the whole process, so only the command sets it, and never the library.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


@contextlib.contextmanager
def _results_apart() -> Iterator[None]:
    """Give `sys.stdout` a descriptor of its own, and point the process's at stderr for good.

    A model's native code and child processes write to that one, some of them only at exit.
    """
    sys.stdout.flush()
    own = os.dup(1)
    os.dup2(2, 1)
    with (
        open(own, "w", 1, sys.stdout.encoding, sys.stdout.errors) as results,
        contextlib.redirect_stdout(results),
    ):
        yield


def _run(arguments: Sequence[str]) -> int:
    with held_warnings() as cautions:
        try:
            with COMMANDS.make_context("mdnb", list(arguments)) as context:
                return int(COMMANDS.invoke(context) or 0)
        finally:  # after the output, where no progress bar can push them out of sight
            for message in cautions:
                note(f"warning: {message}")


def main(arguments: Sequence[str] | None = None) -> int:
    keep_freed_memory()
    is_own_process = arguments is None and sys.stdout is sys.__stdout__
    if is_own_process:
        gc.set_threshold(20_000)  # a large dataset is many small objects, all of which stay
    try:
        with _results_apart() if is_own_process else contextlib.nullcontext():
            return _run(sys.argv[1:] if arguments is None else arguments)
    except (click.exceptions.Exit, BrokenPipeError):  # after --help, or under `| head`
        return 0
    except click.UsageError as error:
        error.show()
        return 2
    except KeyboardInterrupt:
        note("\nInterrupted. Finished work is kept; run again to resume.")
        return 130
    except (MdnbError, OSError) as error:
        note(f"error: {error}")
        return 1
