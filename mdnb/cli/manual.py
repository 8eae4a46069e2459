"""The book's reference of commands and flags, written from the parser. A Sphinx extension."""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from mdnb.cli import make_parser
from mdnb.report.formats import markdown_text

_MARK = "% Every command and flag is written here, from the parser."


def _commands(parser: argparse.ArgumentParser) -> Iterator[argparse.ArgumentParser]:
    if parser.get_default("run"):
        yield parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from _commands(command)


def _entries(command: argparse.ArgumentParser) -> Iterator[tuple[str, str]]:
    """Each argument as it is typed, and its help."""
    for action in command._actions:
        if not isinstance(action, argparse._SubParsersAction | argparse._HelpAction):
            value = (
                "|".join(map(str, action.choices or ())) or action.metavar or action.dest.upper()
            )
            typed = [*action.option_strings, *([str(value)] if action.nargs != 0 else [])]
            required = " (required)" if action.required and action.option_strings else ""
            yield " ".join(typed), f"{action.help}{required}"


def _definition(typed: str, meaning: str) -> str:
    # As code, a flag keeps its two hyphens.
    text = re.sub(r"--[a-z-]+", r"`\g<0>`", markdown_text(meaning.replace("`", "")))
    return f"`{typed}`\n: {text}"


def reference() -> str:
    """Markdown. A flag that several commands share is explained once, at the end."""
    commands = list(_commands(make_parser()))
    uses = Counter(entry for command in commands for entry in _entries(command))
    # Where a flag has several meanings, only the most usual one is shared.
    usual = {entry[0].split()[0]: entry for entry in sorted(uses, key=uses.__getitem__)}
    shared = sorted(each for flag, each in usual.items() if flag[0] == "-" and uses[each] > 1)
    parts = []
    for command in commands:
        entries = list(_entries(command))
        parts += [f"## {command.prog}", markdown_text(command.description or "")]
        parts += [_definition(*entry) for entry in entries if entry not in shared]
        if common := [f"`{entry[0].split()[0]}`" for entry in entries if entry in shared]:
            parts.append(f"It takes these [shared flags](#shared-flags): {', '.join(common)}.")
    return "\n\n".join([*parts, "## Shared flags", *(_definition(*entry) for entry in shared)])


def _fill_in(app: Any, name: str, source: list[str]) -> None:
    if name == "book/cli":
        source[0] = source[0].replace(_MARK, reference())


def setup(app: Any) -> dict[str, bool]:
    app.connect("source-read", _fill_in)
    return {"parallel_read_safe": True}
