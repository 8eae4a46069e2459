"""Make a float32 network faster on a CPU, changing its output by rounding only."""

import functools
import platform
from pathlib import Path
from typing import Any

from mdnb.models.devices import torch

_FUSION_LAYERS = [f"{name}FeatureFusionLayer" for name in ("DPT", "DepthAnything", "ZoeDepth")]


def _packed_forward(weight: Any, bias: Any, inputs: Any) -> Any:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


def _packed(weight: Any) -> Any:
    return torch.ops.mkldnn._reorder_linear_weight(weight.detach(), 1024)


def _packing_works() -> bool:
    """These operators are private, so any release of PyTorch may drop or change them."""
    weight, inputs = torch.arange(12.0).reshape(3, 4), torch.arange(8.0).reshape(1, 2, 4)
    try:
        found = _packed_forward(_packed(weight), weight[:, 0].contiguous(), inputs)
        return bool(torch.equal(found, inputs @ weight.T + weight[:, 0]))
    except (AttributeError, RuntimeError, TypeError):
        return False


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    return cpuinfo.read_text() if cpuinfo.exists() else platform.processor()


def onednn_beats_mkl() -> bool:
    """MKL, PyTorch's default, is the faster but where it leaves an AMD's AVX-512 unused."""
    has_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return has_avx512 and "AuthenticAMD" in _processor() and torch.backends.mkldnn.is_available()


def pack_linear_layers(network: Any) -> None:
    """Multiply with oneDNN, on weights that are laid out for it once."""
    if not _packing_works():
        return
    for layer in network.modules():
        if type(layer) is torch.nn.Linear and layer.weight.numel() >= 2**16:
            weight = _packed(layer.weight)
            layer.forward = functools.partial(_packed_forward, weight, layer.bias)


def speed_up_linear_layers(network: Any) -> None:
    if onednn_beats_mkl():
        pack_linear_layers(network)


def project_before_upsampling(network: Any) -> None:
    """A fusion layer's 1x1 convolution commutes with its upsampling, and then has less to do."""
    for layer in network.modules():
        if type(layer).__name__ in _FUSION_LAYERS:
            layer.residual_layer2 = torch.nn.Sequential(layer.residual_layer2, layer.projection)
            layer.projection = torch.nn.Identity()


def remember_position_bias(network: Any) -> None:
    """BEiT, ZoeDepth's backbone, rebuilds in every layer a table that depends on the size alone."""
    for module in network.modules():
        if type(module).__name__ == "BeitRelativePositionBias":
            module.forward = functools.lru_cache(maxsize=1)(module.forward)
