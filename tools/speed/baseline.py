"""The plain transformers loop that mdnb is timed against: batch size 1, float32, no tuning.

Usage: baseline.py REPOSITORY REVISION DATASET OUT.npz
"""

import json
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModelForDepthEstimation


def main(repository, revision, dataset, out):
    device = "cuda" if torch.cuda.is_available() else "cpu"
    processor = AutoImageProcessor.from_pretrained(repository, revision=revision)
    network = AutoModelForDepthEstimation.from_pretrained(repository, revision=revision).to(device)
    sizes = [[(480, 640)]] if network.config.model_type == "zoedepth" else []
    values, finished = {}, []
    for key, records in json.loads(Path(dataset, "annotations.json").read_text()).items():
        image = Image.open(Path(dataset, key)).convert("RGB")
        rgb = np.array(image.resize((640, 480), Image.Resampling.LANCZOS))
        points = np.array([(record["point1"], record["point2"]) for record in records])
        for prompt, pixels in (("rgb", rgb), ("lvp", cv2.Laplacian(rgb, -1))):
            with torch.no_grad():
                outputs = network(**processor(images=pixels, return_tensors="pt").to(device))
            depth = processor.post_process_depth_estimation(outputs, *sizes)[0]["predicted_depth"]
            depth = cv2.resize(depth.cpu().numpy(), image.size)
            values[f"{prompt} {Path(key).name}"] = depth[points[..., 1], points[..., 0]]
            finished.append(time.time())
    np.savez(out, finished=finished, **values)


if __name__ == "__main__":
    main(*sys.argv[1:])
