"""Write prompted images for a model that runs elsewhere."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from tqdm import tqdm

from mdnb.core.errors import MdnbError
from mdnb.datasets.sample import Dataset
from mdnb.io.files import slug, write_atomically
from mdnb.io.images import encode, read_image
from mdnb.methods.prompts import resolve_prompt


def export_images(parts: Iterable[tuple[Dataset, Sequence[str]]], out: Path, resize: str) -> int:
    """`out/<prompt>/<name>.png`, losslessly, exactly as a model would be shown them."""
    jobs: dict[Path, tuple[Path, str]] = {}
    for dataset, prompts in parts:
        for sample in dataset.samples:
            for spec in prompts:
                target = out / slug(resolve_prompt(spec).name) / f"{sample.name}.png"
                if jobs.setdefault(target, (sample.image, spec)) != (sample.image, spec):
                    raise MdnbError(f"Two different images would both be written to {target}.")
    for target, (image, spec) in tqdm(jobs.items(), "Exporting", unit="image", delay=2):
        pixels = resolve_prompt(spec)(read_image(image, resize))
        write_atomically(target, encode(pixels, "PNG", compress_level=1))
    return len(jobs)
