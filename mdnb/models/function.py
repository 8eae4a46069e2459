"""A user's function as a model: from a file, a callable, or a `torch.nn.Module` in training."""

import contextlib
import hashlib
import itertools
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from PIL import Image

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError
from mdnb.io.seeding import seeded
from mdnb.io.usercode import LoadedFunction, UserFunction
from mdnb.models.base import Runtime


def is_module(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.nn.Module)


@contextlib.contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    # An exported or frozen module has its mode built in, and refuses to change it.
    modes = [(part, part.training) for part in module.modules() if hasattr(part, "training")]
    # Some buffers change even in eval mode, such as the ranges that quantisation observes.
    buffers = [(buffer, buffer.clone()) for buffer in module.buffers()]
    # Not inference mode: a tensor that the module caches there could not be used in training.
    with sys.modules["torch"].no_grad():
        with contextlib.suppress(NotImplementedError):
            module.eval()
        try:
            yield
        finally:
            for part, training in modes:  # parents come first, so a frozen child stays frozen
                with contextlib.suppress(NotImplementedError):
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
        # A frozen module shows no tensor.
        like = next((tensor for tensor in held if tensor.is_floating_point()), None)
        if not torch.is_tensor(value):
            return value
        if like is None:
            return value.float() if value.dtype == torch.float64 else value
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


@dataclass(frozen=True, eq=False)
class UserCallable:
    """It equals only itself, whatever `==` means for the user's object."""

    function: Callable[[Any], Any]

    def __call__(self, image: Any) -> Any:
        with seeded():
            return self.function(image)

    def files(self) -> dict[str, str]:
        """A module's weights stand for the checkpoint that a file would load."""
        if not isinstance(self.function, Network):
            return {}
        torch, weights = sys.modules["torch"], hashlib.sha256()
        for tensor in self.function.module.parameters():
            weights.update(tensor.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy())
        return {"weights": weights.hexdigest()[:16]}


class FunctionPredictor:
    def __init__(self, runtime: Runtime, function: UserFunction | UserCallable) -> None:
        if runtime.precision != "float32":
            raise MdnbError("a function chooses its own precision; leave --precision out")
        self.function = LoadedFunction(function) if isinstance(function, UserFunction) else function

    def __call__(self, images: list[Array]) -> list[Any]:
        return [self.function(Image.fromarray(image)) for image in images]


load = FunctionPredictor
