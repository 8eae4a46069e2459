"""A user's function as a model."""

import contextlib
import random
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from PIL import Image

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError
from mdnb.io.usercode import UserFunction
from mdnb.models.base import Predictor, Runtime


@contextlib.contextmanager
def _seeded() -> Iterator[None]:
    """Reseed the global generators, so that noise cannot pass for an effect of the prompt."""
    with contextlib.ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())
        random.seed(0)
        np.random.seed(0)
        if torch := sys.modules.get("torch"):
            in_use = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []
            restore.enter_context(torch.random.fork_rng(in_use))
            torch.manual_seed(0)
        yield


def load(runtime: Runtime, function: UserFunction | Callable[..., Any]) -> Predictor:
    if runtime.precision != "float32":
        raise MdnbError("a function chooses its own precision; leave --precision out")
    with _seeded():
        call = function.load() if isinstance(function, UserFunction) else function

    def predict(image: Array) -> Any:
        had_torch = "torch" in sys.modules
        with _seeded():
            output = call(Image.fromarray(image))
        # A function that imports torch in its body drew unseeded numbers this once.
        return output if had_torch or "torch" not in sys.modules else predict(image)

    return lambda images: [predict(image) for image in images]
