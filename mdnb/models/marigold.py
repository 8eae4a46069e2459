"""Marigold, through diffusers."""

from typing import Any

from PIL import Image

from mdnb.core.arrays import Array
from mdnb.core.errors import require
from mdnb.models.base import Predictor, Runtime
from mdnb.models.checkpoints import pretrained_arguments
from mdnb.models.devices import choose_device, inference, torch


def load(runtime: Runtime, source: str, revision: str) -> Predictor:
    device = choose_device(runtime.device)
    pipeline = require("diffusers", extra="diffusion").MarigoldDepthPipeline.from_pretrained(
        source, dtype=torch.float32, **pretrained_arguments(source, revision)
    )
    pipeline.to(device).set_progress_bar_config(disable=True)
    # A checkpoint's own defaults, or those of v1-1 where it has none.
    steps = pipeline.default_denoising_steps or 4
    resolution = pipeline.default_processing_resolution

    def predict(image: Array) -> Any:
        # The same noise for every call, or it would pass for an effect of the prompt.
        generator = torch.Generator().manual_seed(0)
        with inference(device, runtime):
            return pipeline(
                Image.fromarray(image),
                num_inference_steps=steps,
                processing_resolution=768 if resolution is None else resolution,
                generator=generator,
                output_type="pt",
            ).prediction

    return lambda images: [predict(image) for image in images]
