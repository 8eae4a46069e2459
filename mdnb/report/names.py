"""Names as people say them. Anything else, such as a user's model, keeps its own."""

import tomllib
from pathlib import Path

from mdnb.models.catalog import CATALOG
from mdnb.report.formats import markdown_text

_NAMES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
DATASETS: dict[str, str] = _NAMES["datasets"]
_TITLES = DATASETS | _NAMES["models"] | _NAMES["methods"] | _NAMES["scores"]
_TITLES |= {
    name: name.upper().replace("DAV", "DAv")
    for model, entry in CATALOG.items()
    if entry.family
    for name in (model, entry.family)
}


def title(name: object) -> str:
    """A name as people say it: `dpt` is DPT, and `dpt, lvp` is DPT, LVP."""
    if str(name).startswith("control-model:"):
        return f"the RGB map of {title(str(name).partition(':')[2])}"
    return ", ".join(_TITLES.get(part, part) for part in str(name).split(", "))


def named(name: str) -> str:
    """A model's or dataset's name, safe inside a sentence."""
    return DATASETS.get(name) or f"**{markdown_text(title(name))}**"


def origin(source: str, dataset: str) -> str:
    where = DATASETS.get(dataset, dataset)
    if source == "derived":
        return f"Derived from published figures on {where}"
    return f"{source.capitalize()} on {where}"
