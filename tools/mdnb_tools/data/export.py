"""Write prompted images for a model that runs elsewhere."""

from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

from tqdm import tqdm

from mdnb.core.errors import MdnbError
from mdnb.datasets.sample import Dataset
from mdnb.io.files import slug, write_atomically
from mdnb.io.images import read_image
from mdnb.methods.prompts import Prompt, PromptSpec, resolve_prompt
from mdnb_tools.data.signing import check_replaceable, encode_signed

_SIGNATURE = "mdnb data export"


def _check_apart(dataset: Dataset, out: Path, targets: Iterable[Path]) -> None:
    """Even under a new name, a file among a dataset's own would be read as one of them."""
    files = [file for s in dataset.samples for file in (s.image, s.mask, s.twin) if file]
    own = {dataset.fingerprints.folder, *(file.parent for file in files)}
    written = {out, *(target.parent for target in targets)}
    if shared := {f.resolve() for f in own} & {f.resolve() for f in written}:
        raise MdnbError(f"{min(shared)} is a folder of {dataset.name}'s own. Choose another --out.")


def export_images(
    parts: Iterable[tuple[Dataset, Sequence[PromptSpec]]], out: Path, resize: str
) -> int:
    """`out/<prompt>/<name>.png`, losslessly, exactly as a model would be shown them."""
    jobs: dict[Path, tuple[Path, Prompt]] = {}
    datasets = []
    for dataset, specs in parts:
        datasets.append(dataset)
        for prompt, sample in product(map(resolve_prompt, specs), dataset.samples):
            target = out / slug(prompt.name) / f"{sample.upright_name}.png"
            image, first = jobs.setdefault(target, (sample.image, prompt))
            if (image, first.identity) != (sample.image, prompt.identity):
                raise MdnbError(f"Two different images would both be written to {target}.")
    for dataset in datasets:
        _check_apart(dataset, out, jobs)
    check_replaceable(jobs, _SIGNATURE)
    for target, (image, prompt) in tqdm(jobs.items(), "Exporting", unit="image", delay=2):
        pixels = prompt(read_image(image, resize))
        write_atomically(target, encode_signed(pixels, "PNG", _SIGNATURE, compress_level=1))
    return len(jobs)
