"""Passes on a picture that belongs to no dataset."""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mdnb.core.arrays import Array, fit_within
from mdnb.core.depthmap import DepthMap
from mdnb.core.errors import MdnbError, warn
from mdnb.core.prediction import Layers
from mdnb.datasets.sample import Sample
from mdnb.engine.features import compare_features
from mdnb.engine.options import RunOptions
from mdnb.engine.passes import Engine
from mdnb.io.fingerprints import Fingerprints
from mdnb.io.images import as_shown, opened, read_image
from mdnb.methods.painting import FOR_FOUND_MASKS, paint_over
from mdnb.methods.panes import Front, Settings
from mdnb.methods.prompts import Prompt, resolve_prompt
from mdnb.models import resident
from mdnb.models.base import Model
from mdnb.models.finder import finder

_NATIVE_PIXELS = 25_000_000  # ETH3D's frames fit; a map of this size takes 100 MB a copy


@dataclass(frozen=True, eq=False)
class Photo:
    """What is kept of an upright picture, whose own pixels can take hundreds of megabytes."""

    size: tuple[int, int]
    shown: Array  # as the resize rule gives it to a prompt
    preview: Array  # shrunk, if need be

    @classmethod
    def read(cls, path: Path, resize: str, side: int) -> "Photo":
        """The preview is at most `side` pixels long."""
        with opened(path) as file:
            if resize == "native" and file.width * file.height > _NATIVE_PIXELS:
                raise MdnbError(
                    f"{path} has {file.width * file.height:,} pixels; with --resize native, the "
                    f"limit is {_NATIVE_PIXELS:,}. Leave that out, or shrink the picture."
                )
            image = as_shown(file, path)
            preview = image
            if max(image.size) > side:
                preview = image.resize(fit_within(image.size, side), reducing_gap=2)
            return cls(image.size, read_image(image, resize), np.array(preview))


@dataclass(frozen=True, eq=False)
class Sitting:
    """One picture in front of one model. Every map is from a fresh pass, at the model's size.

    The passes on a `file` of `size` are stored whole, so that scoring it later repeats none.
    """

    model: Model
    shown: Array
    size: tuple[int, int]
    name: str
    options: RunOptions
    file: Path | None = None

    def _pass(self, model: Model, prompt: Prompt) -> DepthMap:
        label = f"{self.name} ({prompt.name})"
        (found,) = resident.predict(model, self.options.runtimes[0], [prompt(self.shown)], [label])
        file = self.file
        if file and model.identity:
            prints = Fingerprints(file.parent)
            plan = Engine(replace(self.options, force=True)).plan(model)
            (ticket,) = plan.add([Sample(self.name, file, self.size)], prompt, prints, whole=True)
            with contextlib.suppress(MdnbError):  # a store that is read-only costs only time
                ticket.source.keep(found)
        return found

    def map(self, spec: str) -> DepthMap:
        if self.model.saved:
            raise MdnbError(
                f"{self.model.name} is a folder of saved maps; it cannot look at a new picture."
            )
        found = self._pass(self.model, resolve_prompt(spec))
        if found.values.min() == found.values.max():
            name = self.name.partition(",")[0]
            warn(f"{self.model.name} gave a constant map for {name} ({spec}).")
        return found

    def painted_layers(self, rgb: DepthMap, mask: Array | None = None) -> Layers:
        """At the size of `rgb`. Without a `mask`, the glass finder gives one."""
        size = rgb.values.shape[1], rgb.values.shape[0]
        settings = FOR_FOUND_MASKS if mask is None else Settings()
        if mask is None:
            mask = self._pass(finder(), resolve_prompt("rgb")).values > 0.5
        glass = cv2.resize(255 * mask.astype(np.uint8), size, interpolation=cv2.INTER_LINEAR) > 127
        front = back = DepthMap(rgb.disparity(), "disparity")
        if hidden := paint_over(mask, self.size, settings.fill):
            front = Front(rgb, self._pass(self.model, hidden), glass, settings)
        return Layers(front, back, front.values - back.values, glass, rgb_layer=2)


def sitting_of(
    model: Model, image: Array, name: str, options: RunOptions, file: Path | None = None
) -> Sitting:
    size = image.shape[1], image.shape[0]
    return Sitting(model, read_image(image, options.resize), size, name, options, file)


def features_of(model: Model, image: Array, options: RunOptions) -> dict[str, Any]:
    return compare_features(model, options.runtimes[0], read_image(image, options.resize))
