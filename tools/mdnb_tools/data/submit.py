"""A model's answer to LayeredDepth, as the files that its server scores."""

from pathlib import Path

import numpy as np
from tqdm import tqdm

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError
from mdnb.datasets.sample import Dataset
from mdnb.datasets.tuples import LAYERS
from mdnb.engine.options import RunOptions
from mdnb.engine.run import Run
from mdnb.engine.runner import Runner
from mdnb.engine.tuples import layered_depths, surfaces
from mdnb.io.files import drafted
from mdnb.methods import resolve_methods
from mdnb.methods.base import RGB
from mdnb.models.base import Model
from mdnb_tools.data.signing import check_replaceable, encode_signed

_RELATIVE_MILLIMETRES = (100, 65_000)
_FARTHEST = 65_535
_SIGNATURE = "mdnb data submit"  # in each file, so that the folder holds nothing but the submission


def _millimetres(depths: Array, metres: bool) -> Array:
    finite = depths[np.isfinite(depths)]
    if metres:
        depths = depths * 1000
    elif finite.size:
        # One line for all layers, since tuples compare across them.
        nearest, farthest = _RELATIVE_MILLIMETRES
        depths = nearest + (depths - finite.min()) / (np.ptp(finite) or 1) * (farthest - nearest)
    return np.asarray(np.nan_to_num(depths.clip(0, _FARTHEST)).round(), np.uint16)


def _files_of(folder: Path, name: str) -> list[Path]:
    return [folder / f"{name}_{layer}.png" for layer in LAYERS]


def write_submission(folder: Path, name: str, layers: Array, *, metres: bool) -> list[Path]:
    """Writes `NAME_1.png` to `NAME_7.png`: 16-bit millimetres, with 0 where there is no surface.

    `layers` is (L, H, W) at the image's size; larger is farther, and NaN is nothing.
    """
    count, height, width = np.shape(layers)
    depths, paths = (
        surfaces(np.reshape(layers, (count, -1)), metres=metres),
        _files_of(folder, name),
    )
    for path, values in zip(paths, _millimetres(depths, metres), strict=True):
        picture = values.reshape(height, width)
        path.write_bytes(encode_signed(picture, "PNG", _SIGNATURE, compress_level=3))
    return paths


def submit(
    dataset: Dataset, model: Model, name: str, masks: str | None, options: RunOptions, out: Path
) -> int:
    """Writes what `mdnb eval` scores for one method, and returns the number of files."""
    _, *asked = resolve_methods([name], dataset, [model], masks)
    if len(asked) > 1:
        raise MdnbError(f"A submission is of one method, and {name} stands for several.")
    method = asked[0] if asked else RGB
    if "front" not in method.outputs:
        raise MdnbError(f"{method.name} gives no depth to submit.")
    files = [file for sample in dataset.samples for file in _files_of(out, sample.name)]
    check_replaceable(files, _SIGNATURE)
    # A model's own maps are scored at their full size, and other methods on the small copies.
    whole = method is RGB or method.native or (method.paired and bool(method.prompts))
    run = Run(Runner(options), dataset, [model], [RGB, method], whole)
    run.runner.say_what_is_reused()
    run.finish()
    with drafted(out) as draft:
        for sample in tqdm(dataset.samples, "Writing", unit="image", delay=5, mininterval=5):
            depths, metres = layered_depths(method.predict(run.view(model, sample)), sample.size)
            write_submission(draft, sample.name, depths, metres=metres)
        for file in files:  # first, so that a killed run cannot leave a mix of two models
            file.unlink(missing_ok=True)
    return len(files)
