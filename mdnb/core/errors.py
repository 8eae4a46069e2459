"""Errors and warnings that a user can act on."""

import contextlib
import difflib
import importlib
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

_REFUSALS = {
    401: "it wants a login: run `hf auth login`, or check your token",
    403: "this network or account may not have the file: a proxy, a firewall or terms that you "
    "have not accepted are the usual causes",
    404: "the file is no longer at this address",
    407: "your proxy wants a login",
    429: "there were too many requests: wait a while",
}


class MdnbError(Exception):
    """A problem with the input or the installation. The message names the cause and the fix."""


class ModelError(MdnbError):
    """One model cannot be fetched, loaded or run. Other models of the same call carry on."""


class MdnbWarning(UserWarning):
    """A result that was computed but should not be taken at face value."""


def warn(message: str) -> None:
    warnings.warn(message, MdnbWarning, stacklevel=3)


@contextlib.contextmanager
def held_warnings() -> Iterator[list[str]]:
    """mdnb's warnings are not shown, but fill the list, each once. Others pass through."""
    held: list[str] = []
    show = warnings.showwarning

    def hold(message: Warning | str, category: type[Warning], *place: Any) -> None:
        if category is not MdnbWarning:
            show(message, category, *place)
        elif str(message) not in held:
            held.append(str(message))

    with warnings.catch_warnings(action="always", category=MdnbWarning):
        warnings.showwarning = hold  # type: ignore[assignment]
        yield held


def note(text: str) -> None:
    """Only results go to stdout."""
    print(text, file=sys.stderr)


def unknown(what: str, name: object, choices: Iterable[str], hint: str = "") -> MdnbError:
    known = list(choices)
    close = difflib.get_close_matches(str(name), known, n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return MdnbError(f"Unknown {what} {name!r}.{guess} Choose from: {', '.join(known)}{hint}.")


def some(names: Sequence[object], shown: int = 5) -> str:
    """The first few of a list, and how many more there are."""
    more = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(map(str, names[:shown])) + more


def install_hint(extra: str) -> str:
    step = f"`pip install '.[{extra}]'`"
    if extra == "models":
        step = f"`make models`, or {step},"
    return f"Install the {extra!r} extra: run {step} in a checkout of mdnb."


def require(module: str, extra: str) -> Any:
    """Import an optional dependency, or say how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MdnbError(f"{module} cannot be imported ({error}). {install_hint(extra)}") from error


def refusal(error: BaseException | None) -> str | None:
    """What a server meant by refusing a download. The hub's client wraps that in other errors."""
    while error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in _REFUSALS:
            return f"the server answered {status}, so {_REFUSALS[status]}"
        error = error.__cause__
    return None
