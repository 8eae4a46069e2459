"""Any checkpoint that `AutoModelForDepthEstimation` loads."""

from typing import Any

import numpy as np

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError, require, some
from mdnb.models import tuning
from mdnb.models.base import Runtime
from mdnb.models.checkpoints import BATCHABLE, pretrained_arguments
from mdnb.models.devices import choose_device, inference, torch

require("torchvision", extra="models")
transformers = require("transformers", extra="models")

# DPT's first fusion layer has a branch that no input reaches, and that checkpoints leave out.
_NEVER_REACHED = "neck.fusion_stage.layers.0.residual_layer1."
_SMALL_SIDE, _THIN = 32, 16  # pixels, and a ratio of sides, past which processors are known to fail


def _pretrained(auto_class: Any, source: str, revision: str, trusted: bool, **more: Any) -> Any:
    options = {**pretrained_arguments(source, revision), "trust_remote_code": trusted}
    logging = transformers.utils.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        return auto_class.from_pretrained(source, **more, **options)
    except ValueError as error:
        if "trust_remote_code" in str(error):
            raise MdnbError(
                "it runs its own code; read it, then pass --trust-remote-code"
            ) from error
        raise
    finally:
        logging.set_verbosity(verbosity)


def load_network(auto_class: Any, source: str, revision: str, trusted: bool) -> Any:
    """In float32, with no layer left at random weights."""
    network, report = _pretrained(
        auto_class, source, revision, trusted, dtype=torch.float32, output_loading_info=True
    )
    if missing := sorted(key for key in report["missing_keys"] if _NEVER_REACHED not in key):
        raise MdnbError(f"its checkpoint lacks weights for {some(missing, 3)}")
    return network.eval()


def load_pretrained(auto_class: Any, source: str, revision: str, trusted: bool) -> tuple[Any, Any]:
    """A processor and its network."""
    network = load_network(auto_class, source, revision, trusted)
    auto_processor = transformers.AutoImageProcessor
    return _pretrained(auto_processor, source, revision, trusted, backend="torchvision"), network


class TransformersPredictor:
    def __init__(
        self, runtime: Runtime, source: str, revision: str, trust_remote_code: bool = False
    ) -> None:
        self._runtime, self._device = runtime, choose_device(runtime.device)
        self._processor, self.network = load_pretrained(
            transformers.AutoModelForDepthEstimation, source, revision, trust_remote_code
        )
        self.network.to(self._device)
        self._compiled = None
        if runtime.device == "openvino":
            from mdnb.models.compiled import CompiledNetwork

            self._compiled = CompiledNetwork(self.network)
        else:
            self._tune()

    def _tune(self) -> None:
        tuning.remember_position_bias(self.network)
        if self._device.type == "cpu":
            # A foreign architecture may rely on its tensors' layout.
            if self.network.config.model_type in (*BATCHABLE, "zoedepth"):
                tuning.project_before_upsampling(self.network)
                self.network.to(memory_format=torch.channels_last)
            if self._runtime.precision == "float32":
                tuning.speed_up_linear_layers(self.network)

    def forward(self, images: list[Array], **options: bool) -> Any:
        # Resized on the CPU: a GPU would give other pixels, under the same stored key.
        batch = torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2).contiguous()
        height, width = images[0].shape[:2]
        try:
            inputs = self._processor(
                images=batch, return_tensors="pt", input_data_format="channels_first"
            )
            if self._compiled and not options:  # features are only to be had from torch
                depth = self._compiled(inputs["pixel_values"])
                return transformers.modeling_outputs.DepthEstimatorOutput(predicted_depth=depth)
            with inference(self._device, self._runtime):
                return self.network(**inputs.to(self._device), **options)
        except (ValueError, RuntimeError) as error:
            if min(height, width) >= max(_SMALL_SIDE, max(height, width) / _THIN):
                raise
            raise MdnbError(
                f"a {width}x{height} image is too thin or too small for it; "
                f"leave out --resize native ({str(error).splitlines()[0]})"
            ) from error

    def __call__(self, images: list[Array]) -> list[Any]:
        outputs = self.forward(images)
        outputs.predicted_depth = outputs.predicted_depth.float()
        # These networks never mark sky, so infinity or NaN can only be an overflow.
        if self._runtime.precision == "float16" and not outputs.predicted_depth.isfinite().all():
            raise MdnbError("it overflowed half precision; use --precision bfloat16 or float32")
        # ZoeDepth needs the size to crop its padding, and Depth Pro to give metres. Other maps
        # stay at the network's size, as in the paper's code.
        sized = self.network.config.model_type in ("zoedepth", "depth_pro")
        sizes = [[image.shape[:2] for image in images]] if sized else []
        results = self._processor.post_process_depth_estimation(outputs, *sizes)
        return list(torch.stack([result["predicted_depth"] for result in results]).cpu().numpy())


load = TransformersPredictor
