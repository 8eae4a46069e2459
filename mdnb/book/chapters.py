"""The chapters, and the passes that each asks for, so that a build can count and run them first."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from mdnb.datasets.sample import Dataset

BOTH = ("rgb", "lvp")
_FORMS = (*BOTH, "lvp-minmax")
IMAGES_PER_SWEEP = 9
Parameters = dict[str, Any]


@dataclass(frozen=True)
class Need:
    dataset: str
    limit: int | None
    prompts: Sequence[str] = BOTH
    optional: bool = False  # the chapter does without it for a folder of maps that lacks it


def at_most(*limits: int | None) -> int | None:
    return min((limit for limit in limits if limit is not None), default=None)


def sweep_limit(limit: int | None) -> int | None:
    """A sweep costs nine images, so a limited build takes one for every twelve scenes."""
    return limit and IMAGES_PER_SWEEP * math.ceil(limit / 12)


def _main(p: Parameters) -> list[Need]:
    return [Need(p["dataset"], p["limit"])]


def _overview(p: Parameters) -> list[Need]:
    return [
        *_main(p),
        Need(p["dataset"], at_most(p["limit"], p["grid_limit"]), _FORMS, optional=True),
        Need("glassrooms", p["limit"], optional=True),
        Need("glassrooms-twins", p["limit"], optional=True),
    ]


def _modulation(p: Parameters) -> list[Need]:
    return [*_main(p), Need("middlebury", None, _FORMS, optional=True)]


def _reproduction(p: Parameters) -> list[Need]:
    twins = Need("glassrooms-twins", p["limit"], optional=True)
    return [*_main(p), Need("middlebury", None, _FORMS), twins]


def _prompts(p: Parameters) -> list[Need]:
    return [Need(p["dataset"], at_most(p["limit"], p["grid_limit"]), [*BOTH, *p["prompts"]])]


def _twins(p: Parameters) -> list[Need]:
    return [
        *_main(p),
        Need(twins_of(p["dataset"]), p["limit"]),
        Need("glassrooms-cues", sweep_limit(p["limit"])),
    ]


def twins_of(dataset: str) -> str:
    if dataset == "glassrooms":
        return "glassrooms-twins"
    return f"glassrooms-twins:{dataset.removeprefix('glassrooms:')}"


def _glass(dataset: Dataset) -> bool:
    return dataset.two_layers


def _layered(dataset: Dataset) -> bool:
    return dataset.two_layers and dataset.has("layers")


@dataclass(frozen=True)
class Chapter:
    """`takes` says which datasets can be its `dataset` parameter, and `wants` says so in words."""

    needs: Callable[[Parameters], list[Need]] = _main
    takes: Callable[[Dataset], bool] = _glass
    wants: str = "pairs labelled in two layers"


CHAPTERS = {
    "overview": Chapter(_overview),
    "benchmark": Chapter(lambda _: []),
    "preference": Chapter(),
    "modulation": Chapter(_modulation),
    "prompts": Chapter(_prompts),
    "scale": Chapter(),
    "masks": Chapter(_main, lambda d: d.two_layers and d.has("mask"), "two layers and glass masks"),
    "latents": Chapter(lambda _: []),
    "unambiguous": Chapter(
        _main, lambda d: d.has("pairs") and not d.two_layers, "pairs in one layer"
    ),
    "dense": Chapter(
        lambda p: [*_main(p), Need("middlebury", None)], lambda d: d.has("depth"), "dense depth"
    ),
    "controlnet": Chapter(lambda p: [Need(p["dataset"], 1)]),
    "video": Chapter(
        _main, lambda d: not d.has("pairs") and not d.has("depth"), "frames without labels"
    ),
    "controls": Chapter(),
    "twins": Chapter(_twins, lambda d: _layered(d) and d.has("twin"), "glass-free twins"),
    "layers": Chapter(_main, _layered, "dense depth for both layers"),
    "label-free": Chapter(),
    "reproduction": Chapter(_reproduction),
    "your-model": Chapter(),
    "explorer": Chapter(),
}
