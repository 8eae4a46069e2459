"""Time a network alone under mdnb, ONNX Runtime and OpenVINO, in float32 on a CPU.

pip install onnx onnxruntime
python tools/speed/peers.py dpt|zoedepth
"""

import json
import os
import sys
import tempfile
import time
from functools import partial
from statistics import median

import numpy as np
import torch
from transformers import AutoModelForDepthEstimation

from mdnb.datasets import load_dataset
from mdnb.io.images import read_image
from mdnb.models.base import Runtime
from mdnb.models.catalog import CATALOG
from mdnb.models.compiled import CompiledNetwork, DepthOnly
from mdnb.models.transformer import TransformersPredictor, load_pretrained
from mdnb_tools.cli import keep_freed_memory

ROUNDS = 5


def onnx_runtime(file):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(file, options)
    return lambda pixels: session.run(None, {"pixels": pixels.numpy()})[0]


def median_seconds(works):
    """They take turns, so that a busy host slows them alike."""
    seconds = {name: [] for name in works}
    for _ in range(ROUNDS):
        for name, work in works.items():
            work()  # warms it up, while the threads of the last runtime stop spinning
            start = time.perf_counter()
            work()
            seconds[name].append(time.perf_counter() - start)
    return {name: median(times) for name, times in seconds.items()}


def main(name):
    keep_freed_memory()
    torch.set_grad_enabled(False)
    source = CATALOG[name].repository, CATALOG[name].revision
    processor, network = load_pretrained(AutoModelForDepthEstimation, *source, False)
    image = read_image(load_dataset("glassrooms").samples[0].image, "640x480")
    pixels = processor(images=image, return_tensors="pt")["pixel_values"]
    plain = DepthOnly(network).eval().requires_grad_(False)
    expected = plain(pixels).numpy()

    ours = TransformersPredictor(Runtime(device="cpu"), *source).network
    runtimes = {"mdnb": DepthOnly(ours)}
    with tempfile.TemporaryDirectory() as folder:
        file = f"{folder}/network.onnx"
        # The newer exporter stops where ZoeDepth chooses a head. This one keeps this image's.
        torch.onnx.export(plain, (pixels,), file, input_names=["pixels"], dynamo=False)
        runtimes |= {"ONNX Runtime": onnx_runtime(file), "OpenVINO": CompiledNetwork(network)}
        seconds = median_seconds({key: partial(run, pixels) for key, run in runtimes.items()})
        for run in runtimes.values():
            np.testing.assert_allclose(run(pixels), expected, atol=1e-3 * np.ptp(expected))
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
