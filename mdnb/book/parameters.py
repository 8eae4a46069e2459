"""A notebook's parameters: reading their defaults, and checking what was given for them."""

import ast
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import yaml

from mdnb.core.errors import MdnbError, unknown

Parameters = dict[str, Any]
# The environment variable in which a build tells its kernels the figures' format.
FIGURES_VARIABLE = "_MDNB_FIGURES"


def assignments(source: str) -> dict[str, Any]:
    """The literal values that a parameters cell assigns."""
    lines = [line for line in ast.parse(source).body if isinstance(line, ast.Assign)]
    values = {}
    for line in lines:
        try:
            values[ast.unparse(line.targets[0])] = ast.literal_eval(line.value)
        except ValueError:
            raise MdnbError(
                f"A parameters cell holds only literals, not {ast.unparse(line)}"
            ) from None
    return values


def with_values(source: str, values: Parameters) -> str:
    """A parameters cell that assigns these values, and keeps its comments."""
    lines = source.encode().splitlines(keepends=True)  # the parser counts columns in bytes
    for line in reversed(ast.parse(source).body):
        if isinstance(line, ast.Assign) and (name := ast.unparse(line.targets[0])) in values:
            first, last = line.lineno - 1, (line.end_lineno or line.lineno) - 1
            before, after = lines[first][: line.col_offset], lines[last][line.end_col_offset :]
            lines[first : last + 1] = [before + f"{name} = {values[name]!r}".encode() + after]
    return b"".join(lines).decode()


def check_parameters(defaults: Parameters, given: Parameters) -> None:
    """Parameters that may take more than one type are checked where they are used."""
    for name, value in given.items():
        if name not in defaults:
            raise unknown("notebook parameter", name, defaults)
        is_free = name in ("models", "limit", "larger") or defaults[name] is None
        if not is_free and type(value) is not type(defaults[name]):
            raise MdnbError(
                f"The notebook parameter {name} must be a {type(defaults[name]).__name__}, not "
                f"{value!r}. With papermill, pass lists and booleans through -y."
            )


def check_injected(namespace: Mapping[str, Any]) -> None:
    """Papermill only warns about a misspelled parameter, and then runs with the default.

    It puts its own cell straight after the defaults, wherever in the notebook those are.
    """
    for before, cell in pairwise(namespace.get("In", ())):
        if cell.startswith("# Parameters\n") and before:
            check_parameters(assignments(before), assignments(cell))


def parsed(name: str, text: str, default: Any) -> Any:
    """The value of `--set`. The default's type decides, so a path such as `12345e6` stays text."""
    if isinstance(default, str):
        return text
    if isinstance(default, list) and not text.startswith("["):
        text = f"[{text}]"
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise MdnbError(f"--set {name}={text} cannot be read: {error}") from error
