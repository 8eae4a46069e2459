"""Choose where torch runs. Importing this module imports torch."""

import contextlib
from collections.abc import Iterator
from typing import Any

from mdnb.core.errors import MdnbError, require
from mdnb.models.base import Runtime

torch = require("torch", extra="models")


def choose_device(name: str) -> Any:
    if name == "openvino":  # whatever it does not run stays with torch, on the CPU
        name = "cpu"
    available = {
        "cuda": torch.cuda.device_count(),
        "mps": int(torch.backends.mps.is_available()),
        "cpu": 1,
    }
    device = torch.device(next(k for k, n in available.items() if n) if name == "auto" else name)
    if (device.index or 0) >= available[device.type]:
        raise MdnbError(f"device {name} is not available here; use --device auto or cpu")
    return device


@contextlib.contextmanager
def inference(device: Any, runtime: Runtime) -> Iterator[None]:
    """No gradients, in the stated precision: cuDNN would otherwise round float32 to TF32."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(torch.inference_mode())
        if runtime.precision != "float32":
            stack.enter_context(torch.autocast(device.type, getattr(torch, runtime.precision)))
        elif device.type == "cuda":
            stack.enter_context(torch.backends.cudnn.flags(enabled=True, allow_tf32=False))
        yield
