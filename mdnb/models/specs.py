"""Several models at once."""

import os
from collections.abc import Callable, Iterable
from typing import Any

from mdnb.core.errors import MdnbError, ModelError
from mdnb.models import ModelSpec, model
from mdnb.models.base import Model
from mdnb.models.network import NOT_A_MODULE, is_module


def as_list(one_or_many: Any) -> list[Any]:
    single = isinstance(one_or_many, str | os.PathLike) or callable(one_or_many)
    return [one_or_many] if single or not isinstance(one_or_many, Iterable) else list(one_or_many)


def resolve_models(
    specs: ModelSpec | Iterable[ModelSpec],
    larger: str | None = None,
    trusted: bool = False,
    preprocess: Callable[[Any], Any] | None = None,
) -> tuple[list[Model], dict[str, str]]:
    """The models, and why others are out of reach. A mistake in any spec stops everything."""
    found: dict[str, Model] = {}
    failures = {}
    asked: list[ModelSpec] = as_list(specs)
    if preprocess and not any(map(is_module, asked)):
        raise MdnbError(NOT_A_MODULE)
    for place, spec in enumerate(asked):
        if any(spec is each or (isinstance(spec, str) and spec == each) for each in asked[:place]):
            continue
        try:
            own = preprocess if is_module(spec) else None
            each = model(spec, larger=larger, trust_remote_code=trusted, preprocess=own)
        except ModelError as error:
            failures[str(spec)] = str(error)
            continue
        if found.setdefault(each.name, each) is not each:
            raise MdnbError(f"Two models are called {each.name!r}. Name them, as in NAME=MODEL.")
    if not found:
        raise ModelError("\n".join(failures.values()) or "No model was given.")
    return list(found.values()), failures
