"""Predicted glass masks: from a folder, or from a transformers semantic segmenter."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from mdnb.core.arrays import Array, resized_mask
from mdnb.core.errors import MdnbError, require
from mdnb.datasets.sample import Dataset, Sample
from mdnb.io.files import digest, home, write_atomically
from mdnb.io.images import encode, opened, read_image
from mdnb.io.masks import read_mask
from mdnb.io.stems import FilesByStem
from mdnb.models import checkpoints, resident
from mdnb.scores.masks import MaskSource

# ADE20K has no class for a glass wall, so a general segmenter misses much of it.
GLASS_CLASSES = ("windowpane", "case", "screen door", "glass")


def glass_ids(labels: dict[str, str]) -> list[int]:
    """Whole names only: `bookcase` and `screen` are not glass."""
    return [
        int(number)
        for number, label in labels.items()
        if re.split("[,;]", label)[0].strip().lower() in GLASS_CLASSES
    ]


def _segmenter(source: dict[str, str], ids: list[int], device: str) -> Callable[[Array], Array]:
    from mdnb.models.devices import choose_device, torch
    from mdnb.models.transformer import load_pretrained

    resident.release()
    auto_class = require("transformers", extra="models").AutoModelForSemanticSegmentation
    try:
        processor, network = load_pretrained(
            auto_class, source["source"], source["revision"], False
        )
    except (OSError, ValueError) as error:
        raise MdnbError(
            f"{source['source']} is not a semantic segmenter that loads: {error}"
        ) from error
    network.to(choose_device(device))

    def segment(image: Array) -> Any:
        with torch.inference_mode():
            outputs = network(**processor(images=image, return_tensors="pt").to(network.device))
        classes = processor.post_process_semantic_segmentation(outputs, [image.shape[:2]])[0]
        return np.isin(classes.cpu().numpy(), ids)

    return segment


def _segmented(spec: str, dataset: Dataset, device: str) -> list[Path]:
    identity, source, config = checkpoints.locate(spec)
    if not (ids := glass_ids(config.get("id2label", {}))):
        raise MdnbError(f"{spec} has none of the classes {', '.join(GLASS_CLASSES)}.")
    folder = home() / "masks" / digest(1, identity, ids)
    files = [folder / f"{dataset.fingerprints.digest(s.image)}.png" for s in dataset.samples]
    load = functools.cache(lambda: _segmenter(source, ids, device))
    for sample, file in zip(tqdm(dataset.samples, "Segmenting", delay=2), files, strict=True):
        if not file.exists():
            mask = load()(read_image(sample.image, "640x480"))
            write_atomically(file, encode(255 * mask.astype(np.uint8), "PNG"))
    return files


def predicted_masks(spec: str, dataset: Dataset, device: str = "auto") -> MaskSource:
    """`spec` is a folder of masks named by image stem, a checkpoint folder, or a hub id."""
    folder = Path(spec).expanduser()
    if folder.is_dir() and not checkpoints.is_checkpoint(folder):
        files = FilesByStem(folder, "masks").files(dataset.samples)
    else:
        files = _segmented(spec, dataset, device)
    by_name = {sample.name: file for sample, file in zip(dataset.samples, files, strict=True)}

    def mask(sample: Sample) -> Array:
        with opened(by_name[sample.name]) as file:
            size = file.size
        return resized_mask(read_mask(by_name[sample.name], size), sample.size)

    return mask
