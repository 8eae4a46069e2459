"""A user's photo, as a dataset of one sample. It takes the path that scored pictures take."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mdnb.core.arrays import Array, fit_within, smoothly_resized_mask
from mdnb.core.depthmap import DepthMap
from mdnb.core.errors import MdnbError
from mdnb.core.prediction import Prediction
from mdnb.datasets.sample import Dataset, Sample
from mdnb.engine.options import RunOptions
from mdnb.engine.run import Run
from mdnb.engine.runner import Runner
from mdnb.engine.store import Store
from mdnb.io.fingerprints import Fingerprints
from mdnb.io.images import Picture, as_shown, opened, read_image
from mdnb.methods.base import Method, Passes
from mdnb.models.base import Model
from mdnb.report.notes import warn_about_maps

_NATIVE_PIXELS = 25_000_000  # ETH3D's frames fit; a map of this size takes 100 MB a copy


def _can_store() -> bool:
    """A store that is read-only costs a photo only time."""
    with contextlib.suppress(OSError):
        Store().folder.mkdir(parents=True, exist_ok=True)
    return os.access(Store().folder, os.W_OK)


@dataclass(frozen=True, eq=False)
class Photo:
    """An upright picture of `size`. It is worked on as `preview`, which may be smaller."""

    sample: Sample
    size: tuple[int, int]
    preview: Array
    stored: bool  # whether its passes are

    @classmethod
    def of(cls, picture: Picture, name: str = "the image", label: str = "") -> "Photo":
        """At its full size. Errors call it by its `label`, if it has one."""
        file = Path(picture) if isinstance(picture, str | os.PathLike) else None
        pixels = read_image(picture)
        size, name = (pixels.shape[1], pixels.shape[0]), file.name if file else name
        sample = Sample(name, file or Path(label or name), size, pixels=pixels)
        return cls(sample, size, pixels, stored=bool(file) and _can_store())

    @classmethod
    def shrunk(cls, path: Path, name: str, resize: str, side: int) -> "Photo":
        """To at most `side` pixels, since its own can take hundreds of megabytes."""
        with opened(path) as file:
            if resize == "native" and file.width * file.height > _NATIVE_PIXELS:
                raise MdnbError(
                    f"{path} has {file.width * file.height:,} pixels; with --resize native, the "
                    f"limit is {_NATIVE_PIXELS:,}. Leave that out, or shrink the picture."
                )
            image = as_shown(file, path)
            preview = image.resize(fit_within(image.size, side), reducing_gap=2)
            sample = Sample(name, path, preview.size, pixels=read_image(image, resize))
            return cls(sample, image.size, np.array(preview), _can_store())

    def run(self, model: Model, methods: Sequence[Method], options: RunOptions) -> Run:
        """With its passes finished, and its maps whole."""
        if model.saved:
            raise MdnbError(
                f"{model.name} is a folder of saved maps; it cannot look at a new picture."
            )
        dataset = Dataset("photo", (self.sample,), Fingerprints(self.sample.image.parent))
        runner = Runner(replace(options, quiet=True), self.stored)
        run = Run(runner, dataset, [model], methods, whole=True).finish()
        warn_about_maps(run)
        return run

    def passes(self, model: Model, options: RunOptions, *methods: Method) -> Passes:
        """RGB and the methods' prompts are run now, and any other when it is asked for."""
        return self.run(model, methods, options).view(model, self.sample)


def checked_once(model: Model, options: RunOptions, stored: bool) -> Model:
    """For many photos, each of which would otherwise load a user's function afresh."""
    return Runner(options, stored and _can_store()).check(model)


def in_own_units(method: Method, passes: Passes) -> Prediction:
    """A method's first and last layer and its glass, at the size and in the units of the model."""
    found, own = method.predict(passes), passes.map()
    assert found.glass is not None

    def converted(layer: DepthMap) -> DepthMap:
        is_models = any(layer is each for each in passes.output("rgb", None).layers)
        return layer if is_models else own.changed_to(layer.resized(own.size).values)

    layers = converted(found.layers[0]), converted(found.layers[-1])
    return replace(found, layers=layers, glass=smoothly_resized_mask(found.glass, own.size))
