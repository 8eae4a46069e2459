"""Drive a depth ControlNet with each hypothesis."""

import os
from collections.abc import Callable

import numpy as np
from PIL import Image

from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap
from mdnb.core.errors import MdnbError, refusal, require
from mdnb.models import resident
from mdnb.report.colours import unit

BASE = "stable-diffusion-v1-5/stable-diffusion-v1-5"
CONTROLNET = "lllyasviel/control_v11f1p_sd15_depth"
# The two text prompts of the paper's Appendix C.2.
TEXTS = (
    "a bright, well-lit photograph of an interior space with natural daylight, clear windows, "
    "balanced lighting, accurate geometry and structure, photorealistic, vibrant colors, "
    "modern interior design, clean and airy space",
    "a bright, well-lit photograph of an interior space, accurate geometry and structure, "
    "photorealistic, modern interior design, clean and airy space",
)


class WithheldImageError(MdnbError):
    """The base model's safety checker gave a black image."""


def condition(prediction: DepthMap, size: tuple[int, int], side: int = 512) -> Array:
    """White near, three equal channels, the shorter side `side`, both sides multiples of 8."""
    scale = min(side / min(size), 4 * side / max(size))
    width, height = (max(8, 8 * round(length * scale / 8)) for length in size)
    disparity = prediction.resized((width, height)).disparity()
    return np.dstack([np.rint(255 * unit(disparity)).astype(np.uint8)] * 3)


def generator(
    base: str = BASE,
    controlnet: str = CONTROLNET,
    steps: int = 30,
    seed: int = 0,
    device: str = "auto",
) -> Callable[[Array, str], Array]:
    """A function from a condition and a text to an image. Every call starts from the same noise."""
    diffusers = require("diffusers", extra="diffusion")
    from mdnb.models.devices import choose_device, torch

    resident.release()
    target = choose_device(device)
    dtype = torch.float16 if target.type == "cuda" else torch.float32
    # They stay text: on Windows, a path would turn the slash of a hub id into a backslash.
    base, controlnet = os.path.expanduser(base), os.path.expanduser(controlnet)
    try:
        control = diffusers.ControlNetModel.from_pretrained(controlnet, dtype=dtype)
        # The base checkpoint decides between the SD 1.5 and SDXL pipelines.
        pipeline = diffusers.AutoPipelineForText2Image.from_pretrained(
            base, controlnet=control, dtype=dtype
        )
    except (OSError, ValueError) as error:
        raise MdnbError(
            f"Cannot load {controlnet} on {base}. Check both names and the network, or pass "
            f"local folders. ({refusal(error) or str(error).splitlines()[0]})"
        ) from error
    pipeline.to(target)

    def generate(depth: Array, text: str) -> Array:
        noise = torch.Generator().manual_seed(seed)
        result = pipeline(
            text, image=Image.fromarray(depth), num_inference_steps=steps, generator=noise
        )
        if any(getattr(result, "nsfw_content_detected", None) or ()):
            raise WithheldImageError(
                "The base model's safety checker replaced the image with a black one. "
                "Try another seed or text."
            )
        return np.asarray(result.images[0])

    return generate
