"""A user's photo, as a dataset of one sample. It takes the path that scored pictures take."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mdnb.core.arrays import smoothly_resized_mask
from mdnb.core.depthmap import DepthMap, Prediction
from mdnb.core.errors import MdnbError
from mdnb.datasets.sample import Dataset, Sample
from mdnb.engine.options import RunOptions
from mdnb.engine.run import Run
from mdnb.engine.runner import Runner
from mdnb.engine.store import Store
from mdnb.io.fingerprints import Fingerprints
from mdnb.io.images import Picture, read_image
from mdnb.methods.base import Method, Passes
from mdnb.models.base import Model
from mdnb.report.notes import warn_about_maps


def can_store() -> bool:
    """A store that is read-only costs a photo only time."""
    with contextlib.suppress(OSError):
        Store().folder.mkdir(parents=True, exist_ok=True)
    return os.access(Store().folder, os.W_OK)


@dataclass(frozen=True, eq=False)
class Photo:
    sample: Sample
    stored: bool  # whether its passes are

    @classmethod
    def of(cls, picture: Picture) -> "Photo":
        file = Path(picture) if isinstance(picture, str | os.PathLike) else None
        pixels, path = read_image(picture), file or Path("the image")
        sample = Sample(path.name, path, (pixels.shape[1], pixels.shape[0]), pixels=pixels)
        return cls(sample, stored=bool(file) and can_store())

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


def in_own_units(method: Method, passes: Passes) -> Prediction:
    """A method's first and last layer and its glass, at the size and in the units of the model."""
    found, own = method.predict(passes), passes.map()
    assert found.glass is not None

    def converted(layer: DepthMap) -> DepthMap:
        is_models = any(layer is each for each in passes.output("rgb", None).layers)
        return layer if is_models else own.changed_to(layer.resized(own.size).values)

    layers = converted(found.layers[0]), converted(found.layers[-1])
    return replace(found, layers=layers, glass=smoothly_resized_mask(found.glass, own.size))
