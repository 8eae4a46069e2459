"""Where a method that is told about the glass gets its masks."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mdnb.core.arrays import Array
from mdnb.datasets.sample import Dataset
from mdnb.datasets.stems import FilesByStem
from mdnb.methods.base import Passes
from mdnb.models import checkpoints
from mdnb.models.base import Model
from mdnb.models.finder import finder
from mdnb.models.segmenter import segmenter


@dataclass(frozen=True)
class Masks:
    """`traits` are the attributes that a `Method` has because it uses these masks."""

    find: Callable[[Passes], Array]
    traits: dict[str, Any] = field(default_factory=dict)


TRUE = Masks(lambda passes: passes.sample.glass(), {"peeks": ("mask",)})


def found_by(model: Model, on_twins: bool) -> Masks:
    def find(passes: Passes) -> Array:
        return np.asarray(passes.map(model=model).values > 0.5)

    return Masks(find, {"helper": model, "on_twins": on_twins})


FOUND = found_by(finder(), on_twins=True)


def given(spec: str, dataset: Dataset) -> Masks:
    """`spec` is a folder of masks named by image stem, a checkpoint folder, or a hub id."""
    folder = Path(spec).expanduser()
    if not folder.is_dir() or checkpoints.is_checkpoint(folder):
        return found_by(segmenter(spec), on_twins=False)
    found = FilesByStem(folder, "masks").files(dataset.samples)
    files = {sample.name: file for sample, file in zip(dataset.samples, found, strict=True)}

    def find(passes: Passes) -> Array:
        return passes.sample.mask_from(files[passes.sample.name])

    return Masks(find, {"on_twins": False})
