import numpy as np
import torch
from torch import nn


def preprocess(image):
    return torch.tensor(np.array(image.resize((64, 48))) / 255).float().permute(2, 0, 1)


class Tiny(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Conv2d(4, 16, 5, padding=2), nn.ReLU(), nn.Conv2d(16, 2, 1))

    def forward(self, pixels):
        height = torch.linspace(0, 1, 48)[:, None].expand(len(pixels), 1, 48, 64)
        return self.body(torch.cat([pixels, height], dim=1))  # the pane, and what is behind it
