"""Write prompted images for a model that runs elsewhere."""

from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

from tqdm import tqdm

from mdnb.core.errors import MdnbError
from mdnb.datasets.sample import Dataset
from mdnb.io.files import slug, write_atomically
from mdnb.io.images import encode, read_image
from mdnb.methods.prompts import Prompt, PromptSpec, resolve_prompt


def export_images(
    parts: Iterable[tuple[Dataset, Sequence[PromptSpec]]], out: Path, resize: str
) -> int:
    """`out/<prompt>/<name>.png`, losslessly, exactly as a model would be shown them."""
    jobs: dict[Path, tuple[Path, Prompt]] = {}
    for dataset, specs in parts:
        for prompt, sample in product(map(resolve_prompt, specs), dataset.samples):
            target = out / slug(prompt.name) / f"{sample.name}.png"
            image, first = jobs.setdefault(target, (sample.image, prompt))
            if (image, first.identity) != (sample.image, prompt.identity):
                raise MdnbError(f"Two different images would both be written to {target}.")
    for target, (image, prompt) in tqdm(jobs.items(), "Exporting", unit="image", delay=2):
        write_atomically(target, encode(prompt(read_image(image, resize)), "PNG", compress_level=1))
    return len(jobs)
