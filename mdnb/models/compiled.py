"""Run a transformers depth network with OpenVINO, for `--device openvino`."""

import functools
import sys
import warnings
from types import ModuleType
from typing import Any, cast

from mdnb.core.errors import MdnbError, require
from mdnb.models.devices import torch

# Without this package, OpenVINO uses its own stub, which sends nothing.
sys.modules["openvino_telemetry"] = cast(ModuleType, None)
openvino = require("openvino", extra="openvino")

# Conversion records one pass, so it would freeze what another network chooses for each image.
_CONVERTIBLE = ("dpt", "depth_anything", "zoedepth")


class DepthOnly(torch.nn.Module):  # type: ignore[misc]
    """The part of a network that is converted, and `finish` for the rest."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Any) -> Any:
        return self.network(pixel_values=pixels).predicted_depth

    def finish(self, *outputs: Any) -> Any:
        return outputs[0]


class _BeforeMetricHead(DepthOnly):
    """ZoeDepth chooses an indoor or an outdoor head for each image, so its heads stay in torch."""

    def forward(self, pixels: Any) -> Any:
        grid = (side // self.network.patch_size for side in pixels.shape[2:])
        blocks, bottleneck = self.network.neck(self.network.backbone(pixels).feature_maps, *grid)
        relative_depth, activation = self.network.relative_head(blocks)
        return activation, bottleneck, relative_depth, *blocks

    def finish(self, *outputs: Any) -> Any:
        activation, bottleneck, relative_depth, *blocks = outputs
        return self.network.metric_head(activation, bottleneck, blocks, relative_depth)[0][:, 0]


class CompiledNetwork:
    """From a batch of pixel values to its maps. It is converted again when their shape changes."""

    def __init__(self, network: Any) -> None:
        if (architecture := network.config.model_type) not in _CONVERTIBLE:
            raise MdnbError(
                f"OpenVINO runs {', '.join(_CONVERTIBLE)} networks, and not {architecture}; "
                "use --device cpu"
            )
        self._part = (_BeforeMetricHead if architecture == "zoedepth" else DepthOnly)(
            network
        ).eval()
        self._for_shape = functools.lru_cache(maxsize=1)(self._compile)

    def _compile(self, shape: tuple[int, ...]) -> Any:
        # Tracing warns that it fixes the shape, which is what we want.
        with warnings.catch_warnings(action="ignore"):
            example = torch.zeros(shape)
            converted = openvino.convert_model(self._part, example_input=example, input=shape)
        settings = {
            "INFERENCE_PRECISION_HINT": "f32",  # it would choose bfloat16 where it can
            "INFERENCE_NUM_THREADS": torch.get_num_threads(),
            "ENABLE_HYPER_THREADING": True,
        }
        return openvino.Core().compile_model(converted, "CPU", settings)

    def __call__(self, pixels: Any) -> Any:
        with torch.no_grad():
            outputs = self._for_shape(tuple(pixels.shape))(pixels.numpy()).to_tuple()
            return self._part.finish(*map(torch.from_numpy, outputs))
