"""UniDepth-v2 and UniK3D, through their makers' packages."""

import importlib
from typing import Any

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError
from mdnb.models.base import Predictor, Runtime
from mdnb.models.catalog import MAKERS
from mdnb.models.devices import choose_device, torch


def load(runtime: Runtime, source: str, revision: str) -> Predictor:
    if runtime.precision != "float32":
        raise MdnbError("its makers' code chooses the precision; leave --precision out")
    package, class_name, _ = MAKERS[source]
    model_class = getattr(importlib.import_module(f"{package}.models"), class_name)
    network = model_class.from_pretrained(source, revision=revision)
    network = network.to(choose_device(runtime.device)).eval()

    def predict(image: Array) -> Any:
        # `infer` takes 0..255 and moves it to the device. Its `depth` is z, not ray length.
        return network.infer(torch.from_numpy(image).permute(2, 0, 1))["depth"]

    return lambda images: [predict(image) for image in images]
