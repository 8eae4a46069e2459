"""Write prompted images for a model that runs elsewhere."""

from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

import numpy as np
from PIL.PngImagePlugin import PngInfo
from tqdm import tqdm

from mdnb.core.errors import MdnbError, some
from mdnb.datasets.sample import Dataset
from mdnb.io.files import slug, write_atomically
from mdnb.io.images import encode, opened, read_image
from mdnb.methods.prompts import Prompt, PromptSpec, resolve_prompt

_SOFTWARE = "mdnb data export"  # tells an earlier export from any other file


def _check_apart(dataset: Dataset, out: Path, targets: Iterable[Path]) -> None:
    """Even under a new name, a file among a dataset's own would be read as one of them."""
    files = [file for s in dataset.samples for file in (s.image, s.mask, s.twin) if file]
    own = {dataset.fingerprints.folder, *(file.parent for file in files)}
    written = {out, *(target.parent for target in targets)}
    if shared := {f.resolve() for f in own} & {f.resolve() for f in written}:
        raise MdnbError(f"{min(shared)} is a folder of {dataset.name}'s own. Choose another --out.")


def _is_export(target: Path, image: Path, prompt: Prompt, resize: str) -> bool:
    try:
        with opened(target) as file:
            if file.info.get("Software") == _SOFTWARE:
                return True
        # mdnb 1.0 left no mark, but nothing is lost where the pixels are the same.
        return np.array_equal(read_image(target), prompt(read_image(image, resize)))
    except MdnbError:
        return False


def export_images(
    parts: Iterable[tuple[Dataset, Sequence[PromptSpec]]], out: Path, resize: str
) -> int:
    """`out/<prompt>/<name>.png`, losslessly, exactly as a model would be shown them."""
    jobs: dict[Path, tuple[Path, Prompt]] = {}
    datasets = []
    for dataset, specs in parts:
        datasets.append(dataset)
        for prompt, sample in product(map(resolve_prompt, specs), dataset.samples):
            target = out / slug(prompt.name) / f"{sample.name}.png"
            image, first = jobs.setdefault(target, (sample.image, prompt))
            if (image, first.identity) != (sample.image, prompt.identity):
                raise MdnbError(f"Two different images would both be written to {target}.")
    for dataset in datasets:
        _check_apart(dataset, out, jobs)
    if foreign := [t for t, job in jobs.items() if t.exists() and not _is_export(t, *job, resize)]:
        raise MdnbError(f"The export would overwrite {some(foreign)}. Choose another --out.")
    mark = PngInfo()
    mark.add_text("Software", _SOFTWARE)
    for target, (image, prompt) in tqdm(jobs.items(), "Exporting", unit="image", delay=2):
        pixels = prompt(read_image(image, resize))
        write_atomically(target, encode(pixels, "PNG", compress_level=1, pnginfo=mark))
    return len(jobs)
