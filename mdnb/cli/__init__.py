"""The `mdnb` command. Results go to stdout; progress, notes and errors to stderr."""

import argparse
import contextlib
import gc
import os
import sys
import warnings
from collections.abc import Iterator, Sequence

from mdnb.cli import (
    build,
    compare,
    data,
    evaluate,
    generate,
    label,
    models,
    notebooks,
    probe,
    report,
)
from mdnb.cli.allocator import keep_freed_memory
from mdnb.cli.shared import note
from mdnb.core.errors import MdnbError, MdnbWarning

_COMMANDS = (build, notebooks, evaluate, report, compare, probe, generate, label, data, models)


def make_parser() -> argparse.ArgumentParser:
    summary = "Which surface does a depth model report when it looks at glass?"
    parser = argparse.ArgumentParser("mdnb", description=summary, allow_abbrev=False)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in _COMMANDS:
        command.add_to(commands)
    return parser


@contextlib.contextmanager
def _warnings_last() -> Iterator[None]:
    """Each once, and after the output, where no progress bar can push them out of sight."""
    with warnings.catch_warnings(record=True, action="always", category=MdnbWarning) as caught:
        try:
            yield
        finally:
            for message in dict.fromkeys(str(each.message) for each in caught or ()):
                note(f"warning: {message}")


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


def main(arguments: Sequence[str] | None = None) -> int:
    given = make_parser().parse_args(arguments)
    keep_freed_memory()
    is_own_process = arguments is None and sys.stdout is sys.__stdout__
    if is_own_process:
        gc.set_threshold(20_000)  # a large dataset is many small objects, all of which stay
    try:
        with _warnings_last(), _results_apart() if is_own_process else contextlib.nullcontext():
            return int(given.run(given) or 0)
    except KeyboardInterrupt:
        note("\nInterrupted. Finished work is kept; run again to resume.")
        return 130
    except BrokenPipeError:
        return 0
    except (MdnbError, OSError) as error:
        note(f"error: {error}")
        return 1
