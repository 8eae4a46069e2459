"""A notebook's parameters: reading their defaults, and checking what was given for them."""

import ast
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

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
