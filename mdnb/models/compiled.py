"""Run a transformers depth network with OpenVINO, for `--device openvino`."""

import functools
import sys
import warnings
from types import ModuleType
from typing import Any, cast

from mdnb.core.errors import require
from mdnb.models.devices import torch

# Without this package, OpenVINO uses its own stub, which sends nothing.
sys.modules["openvino_telemetry"] = cast(ModuleType, None)
openvino = require("openvino", extra="openvino")


class _DepthOnly(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Any) -> Any:
        return self.network(pixel_values=pixels).predicted_depth


class CompiledNetwork:
    """From a batch of pixel values to its maps. It is converted again when their shape changes."""

    def __init__(self, network: Any) -> None:
        self._network = _DepthOnly(network).eval()
        self._for_shape = functools.lru_cache(maxsize=1)(self._compile)

    def _compile(self, shape: tuple[int, ...]) -> Any:
        # Tracing warns that it fixes the shape, which is what we want.
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            example = torch.zeros(shape)
            converted = openvino.convert_model(self._network, example_input=example, input=shape)
        settings = {
            "INFERENCE_PRECISION_HINT": "f32",  # it would choose bfloat16 where it can
            "INFERENCE_NUM_THREADS": torch.get_num_threads(),
            "ENABLE_HYPER_THREADING": True,
        }
        return openvino.Core().compile_model(converted, "CPU", settings)

    def __call__(self, pixels: Any) -> Any:
        return torch.from_numpy(self._for_shape(tuple(pixels.shape))(pixels.numpy())[0])
