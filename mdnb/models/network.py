"""A `torch.nn.Module` that may be in the middle of its training."""

import contextlib
import itertools
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from PIL import Image

from mdnb.core.errors import MdnbError

NOT_A_MODULE = "preprocess= goes with a torch.nn.Module. Any other model takes the image itself."


def is_module(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.nn.Module)


@contextlib.contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    modes = [(part, part.training) for part in module.modules()]
    # Some buffers change even in eval mode, such as the ranges that quantisation observes.
    buffers = [(buffer, buffer.clone()) for buffer in module.buffers()]
    # Not inference mode: a tensor that the module caches there could not be used in training.
    with sys.modules["torch"].no_grad():
        module.eval()
        try:
            yield
        finally:
            for part, training in modes:  # parents come first, so a frozen child stays frozen
                part.train(training)
            for buffer, before in buffers:
                if not buffer.equal(before):
                    buffer.resize_as_(before).copy_(before)


@dataclass(frozen=True, eq=False)
class Network:
    """From a PIL image to the module's output. Without `preprocess`, it is given that image."""

    module: Any
    preprocess: Callable[[Image.Image], Any] | None

    def _placed(self, value: Any) -> Any:
        """A tensor on the module's device and, if it holds floats, in the module's precision."""
        torch = sys.modules["torch"]
        held = itertools.chain(self.module.parameters(), self.module.buffers())
        like = next((tensor for tensor in held if tensor.is_floating_point()), None)
        if like is None or not torch.is_tensor(value):
            return value
        return value.to(like.device, like.dtype if value.is_floating_point() else value.dtype)

    def _forward(self, image: Image.Image) -> Any:
        if self.preprocess is None:
            try:
                return self.module(image)
            except (TypeError, AttributeError) as error:
                raise MdnbError(
                    f"given a PIL image, it raised {type(error).__name__}: {error}. If it takes "
                    "a tensor, pass preprocess=, a function from that image to its input"
                ) from error
        inputs = self.preprocess(image)
        if isinstance(inputs, Mapping):
            return self.module(**{name: self._placed(value) for name, value in inputs.items()})
        tensor = self._placed(sys.modules["torch"].as_tensor(inputs))
        return self.module(tensor[None] if tensor.ndim == 3 else tensor)

    def __call__(self, image: Image.Image) -> Any:
        with _evaluating(self.module):
            return self._forward(image)
