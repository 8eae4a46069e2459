"""UniDepth-v2 and UniK3D, through their makers' packages."""

import importlib
import inspect
import re
from typing import Any

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError, some
from mdnb.models.base import Predictor, Runtime
from mdnb.models.catalog import MAKERS
from mdnb.models.devices import choose_device, inference, torch


def _with_all_weights(model_class: Any, source: str, revision: str) -> Any:
    """The hub's mixin leaves missing weights random and says nothing, unless it is `strict`."""
    try:
        return model_class.from_pretrained(source, revision=revision, strict=True)
    except RuntimeError as error:
        if missing := re.search(r"Missing key\(s\) in state_dict: (.*)", str(error)):
            names = some(re.findall(r'"(.+?)"', missing[1]), 3)
            raise MdnbError(
                f"its checkpoint lacks weights for {names}; "
                "install the version of its makers' package that fits it"
            ) from error
        if "Unexpected key(s)" not in str(error):
            raise
    return model_class.from_pretrained(source, revision=revision)  # spare weights do no harm


def _network(source: str, revision: str) -> Any:
    package, class_name, _ = MAKERS[source]
    try:
        model_class = getattr(importlib.import_module(f"{package}.models"), class_name)
        return _with_all_weights(model_class, source, revision)
    except ModuleNotFoundError as error:
        if error.name != "pkg_resources":
            raise
        raise MdnbError(
            "its makers' package needs pkg_resources: run `pip install 'setuptools<81'`"
        ) from error


def load(runtime: Runtime, source: str, revision: str) -> Predictor:
    device = choose_device(runtime.device)
    network = _network(source, revision).to(device).eval()
    # Their decorators switch to float16 on CUDA, whatever precision was asked for and is stored.
    infer = inspect.unwrap(type(network).infer)

    def predict(image: Array) -> Any:
        with inference(device, runtime):
            # `infer` takes 0..255 and moves it to the device. Its `depth` is z, not ray length.
            return infer(network, torch.from_numpy(image).permute(2, 0, 1))["depth"]

    return lambda images: [predict(image) for image in images]
