"""What a score is, and what it is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from mdnb.core.dense import ALIGNMENTS
from mdnb.core.depthmap import Kind
from mdnb.core.errors import unknown
from mdnb.datasets.sample import Sample
from mdnb.engine.readouts import Readout

ASSIGNMENTS = ("alpha", "best", "1", "2")
# A constant, noise, a ramp, and one plane fitted to the model's RGB map.
BLIND_MAPS = ("control-constant", "control-coin", "control-row", "control-plane")


@dataclass(frozen=True)
class Scoring:
    """The choices that change a score without changing a pass."""

    assignment: str = "alpha"
    align: str | None = None
    crop: str | None = None

    def __post_init__(self) -> None:
        if self.assignment not in ASSIGNMENTS:
            raise unknown("assignment", self.assignment, ASSIGNMENTS)
        if self.align and self.align not in ALIGNMENTS:
            raise unknown("alignment", self.align, ALIGNMENTS)


@dataclass(frozen=True)
class Outcome:
    """The readouts of one model under one method: a value for each sample."""

    samples: Sequence[Sample]
    values: Sequence[Any]
    pairs: pd.DataFrame  # a row for each pair of these samples
    kind: Kind
    scoring: Scoring
    swapped: bool  # the assignment makes the last layer the glass
    native: bool  # the layers are the model's own, so its RGB map is the first
    rgb: Sequence[Any] | None  # the RGB map's values, if it is paired with a map that is not blind

    @property
    def rgb_layer(self) -> int:
        return 1 if self.swapped or self.native else 2

    @property
    def front_and_back(self) -> tuple[int, int]:
        """The places of layer 1 and of layer 2 among the prediction's layers."""
        return (-1, 0) if self.swapped else (0, -1)


def image_rows(samples: Sequence[Sample], values: Sequence[Any]) -> pd.DataFrame:
    """A row for each sample whose value, a dict of metrics, is not empty."""
    return pd.DataFrame(
        {"image": sample.name, "scene": sample.scene or sample.name, "kind": sample.group, **value}
        for sample, value in zip(samples, values, strict=True)
        if value
    )


@dataclass(frozen=True)
class Metric:
    """A column of a score's rows.

    Attributes:
        ideal: For a metric that says which layer a map follows: its best value for a map that
            stands for layer 1, and for layer 2. Nearer to that is better.
    """

    unit: Literal["percent", "points", "ratio", "position"]
    better: Literal["higher", "lower"]
    ideal: tuple[float, float] | None = None

    def merit(self, values: pd.Series, layer: pd.Series | int) -> pd.Series:
        """The values of maps that stand for that layer, turned so that more is better."""
        if self.ideal:
            return -(values - np.where(layer == 1, *self.ideal)).abs()
        return values if self.better == "higher" else -values


@dataclass(frozen=True, eq=False)
class Score:
    """A pure function from stored readouts to rows.

    Attributes:
        metrics: The columns of its rows that are averaged into the table.
        readout: What it keeps of a prediction, and the labels that this needs.
        rows: From an outcome to one row for each image or pair. By default the readout gives
            each image's metrics itself.
        outputs: What it needs of a method.
        blind: The methods that know nothing about glass. The best of them is its baseline.
        lacking: What an image has that gets no row.
    """

    metrics: dict[str, Metric]
    readout: Readout
    rows: Callable[[Outcome], pd.DataFrame] = lambda read: image_rows(read.samples, read.values)
    outputs: tuple[str, ...] = ("front",)
    blind: tuple[str, ...] = BLIND_MAPS
    lacking: str = "nothing to score"
