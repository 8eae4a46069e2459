"""A transformers semantic segmenter, as a model whose map is 1 on glass and 0 elsewhere."""

import re
from typing import Any

import numpy as np

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError, require
from mdnb.models import checkpoints
from mdnb.models.base import Model, Predictor, Runtime

# ADE20K has no class for a glass wall, so a general segmenter misses much of it.
GLASS_CLASSES = ("windowpane", "case", "screen door", "glass")


def glass_ids(labels: dict[str, str]) -> list[int]:
    """Whole names only: `bookcase` and `screen` are not glass."""
    return [
        int(number)
        for number, label in labels.items()
        if re.split("[,;]", label)[0].strip().lower() in GLASS_CLASSES
    ]


def segmenter(spec: str) -> Model:
    identity, source, config = checkpoints.locate(spec)
    if not (ids := glass_ids(config.get("id2label", {}))):
        raise MdnbError(f"{spec} has none of the classes {', '.join(GLASS_CLASSES)}.")
    identity |= {"classes": ids}
    arguments = {**source, "ids": ids}
    return Model("the segmenter", "disparity", identity, "segmenter", arguments, masks=True)


def load(runtime: Runtime, source: str, revision: str, ids: list[int]) -> Predictor:
    from mdnb.models.devices import choose_device, inference
    from mdnb.models.transformer import load_pretrained

    auto_class = require("transformers", extra="models").AutoModelForSemanticSegmentation
    processor, network = load_pretrained(auto_class, source, revision, False)
    network.to(choose_device(runtime.device))

    def segment(image: Array) -> Any:
        with inference(network.device, runtime):
            outputs = network(**processor(images=image, return_tensors="pt").to(network.device))
        classes = processor.post_process_semantic_segmentation(outputs, [image.shape[:2]])[0]
        return np.isin(classes.cpu().numpy(), ids).astype(np.float32)

    return lambda images: [segment(image) for image in images]
