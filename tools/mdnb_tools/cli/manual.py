"""The book's reference of commands and flags, written from the commands. A Sphinx extension."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import click

from mdnb.report.formats import markdown_text
from mdnb_tools.cli import COMMANDS

_MARK = "% Every command and flag is written here, from the parser."


def commands(parent: click.Context | None = None) -> Iterator[click.Context]:
    """Each command that can be run."""
    parent = parent or click.Context(COMMANDS, info_name="mdnb", show_default=True)
    for name, command in getattr(parent.command, "commands", {}).items():
        context = click.Context(command, parent, name)
        if getattr(command, "invoke_without_command", True):
            yield context
        yield from commands(context)


def _flags(context: click.Context) -> Iterator[tuple[str, str]]:
    """Each as it is typed, and its help."""
    for flag in context.command.params:
        if isinstance(flag, click.Option) and (record := flag.get_help_record(context)):
            yield record[0], record[1] + (" [repeatable]" if flag.multiple else "")


def _definition(typed: str, meaning: str) -> str:
    # As code, a flag keeps its two hyphens.
    text = re.sub(r"--[a-z-]+", r"`\g<0>`", markdown_text(meaning.replace("`", "")))
    return f"`{typed}`\n: {text}"


def reference() -> str:
    """Markdown. A flag that several commands share is explained once, at the end."""
    uses = Counter(flag for context in commands() for flag in _flags(context))
    # Where a flag has several meanings, only the most usual one is shared.
    usual = {flag[0].split()[0]: flag for flag in sorted(uses, key=uses.__getitem__)}
    shared, parts = sorted(flag for flag in usual.values() if uses[flag] > 1), []
    for context in commands():
        usage = " ".join([context.command_path, *context.command.collect_usage_pieces(context)])
        parts += [f"## {context.command_path}", markdown_text(context.command.help or "")]
        parts += [f"`{usage}`", *(_definition(*f) for f in _flags(context) if f not in shared)]
        if common := [f"`{flag[0].split()[0]}`" for flag in _flags(context) if flag in shared]:
            parts.append(f"It takes these [shared flags](#shared-flags): {', '.join(common)}.")
    return "\n\n".join([*parts, "## Shared flags", *(_definition(*flag) for flag in shared)])


def _fill_in(app: Any, name: str, source: list[str]) -> None:
    if name == "book/cli":
        source[0] = source[0].replace(_MARK, reference())


def setup(app: Any) -> dict[str, bool]:
    app.connect("source-read", _fill_in)
    return {"parallel_read_safe": True}
