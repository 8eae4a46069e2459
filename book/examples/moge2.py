"""MoGe-2. Run `mdnb eval --model moge2.py:predict --larger metres`."""

import numpy as np
import torch
from moge.model.v2 import MoGeModel

model = MoGeModel.from_pretrained("Ruicheng/moge-2-vitl").cuda().eval()


def predict(image):
    pixels = torch.tensor(np.array(image) / 255, dtype=torch.float32).permute(2, 0, 1)
    return model.infer(pixels.cuda(), apply_mask=False)["depth"]
