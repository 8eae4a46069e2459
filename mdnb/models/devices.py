"""Choose where torch runs. Importing this module imports torch."""

import contextlib
from collections.abc import Iterator
from typing import Any

from mdnb.core.errors import MdnbError, require, warn
from mdnb.models.base import Runtime

torch = require("torch", extra="models")


def choose_device(name: str) -> Any:
    counts = {"cuda": torch.cuda.device_count(), "mps": torch.mps.device_count(), "cpu": 1}
    first = next(kind for kind, count in counts.items() if count)
    device = torch.device({"auto": first, "openvino": "cpu"}.get(name, name))
    if (device.index or 0) >= counts[device.type]:
        raise MdnbError(f"device {name} is not available here; use --device auto or cpu")
    try:  # a card is counted even if its driver, or the card itself, is too old for this torch
        torch.ones(1, device=device).add(1).item()
    except RuntimeError as error:
        reason = f"PyTorch cannot use {device}: {str(error).splitlines()[0].rstrip('.')}"
        if name != "auto":
            raise MdnbError(reason) from error
        warn(f"{reason}. The model runs on the CPU.")
        return torch.device("cpu")
    return device


@contextlib.contextmanager
def inference(device: Any, runtime: Runtime) -> Iterator[None]:
    """No gradients, in the stated precision: float32 may otherwise be rounded to TF32."""
    backends = torch.backends
    with contextlib.ExitStack() as stack:
        stack.enter_context(torch.inference_mode())
        if runtime.precision != "float32":
            stack.enter_context(torch.autocast(device.type, getattr(torch, runtime.precision)))
        on_cpu = backends.mkldnn.matmul, backends.mkldnn.conv
        for operation in (backends.cuda.matmul, backends.cudnn.conv, *on_cpu):
            stack.callback(setattr, operation, "fp32_precision", operation.fp32_precision)
            operation.fp32_precision = "ieee"
        yield
