from pathlib import Path

import numpy as np
import torch
from PIL import Image
from tiny_net import Tiny, preprocess

import mdnb


def disparity(path):
    millimetres = np.array(Image.open(path).resize((64, 48), Image.Resampling.NEAREST), float)
    return 1000 / np.where(millimetres > 0, millimetres, np.inf)


files = sorted(Path("train/images").iterdir())
images = torch.stack([preprocess(Image.open(file)) for file in files])
truth = np.array([[disparity(f"train/layer{k}/{f.stem}.png") for k in (1, 2)] for f in files])

torch.manual_seed(0)
net = Tiny()
optimiser = torch.optim.Adam(net.parameters(), lr=0.01)
for step in range(61):
    if step % 60 == 0:
        table = mdnb.evaluate(
            net, preprocess=preprocess, larger="nearer", prompts="rgb", limit=12, quiet=True
        )
        scores = table.attrs["scores"]
        print(step, scores["native/ml_sra"], scores["rgb/absrel_opaque"])
        torch.save(net.state_dict(), f"step-{step}.pt")
    optimiser.zero_grad()
    (net(images) - torch.tensor(truth)).abs().mean().backward()
    optimiser.step()
