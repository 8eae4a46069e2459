"""The glass finder's network: a small head on frozen DINOv2 features.

The head answers two questions apart. *Where* would the glass be, if there is any? And is there
any *evidence* of a pane in that place? A single answer, trained with empty frames as negatives,
finds only the parts of a pane that happen to reflect something.
"""

from typing import Any

import cv2
import numpy as np

from mdnb.core.arrays import Array
from mdnb.core.errors import require
from mdnb.models import tuning
from mdnb.models.base import Runtime
from mdnb.models.devices import choose_device, inference, torch
from mdnb.models.finder import BACKBONE, HEAD, REVISION
from mdnb.models.transformer import load_network

SIZE, GRID = (448, 336), (32, 24)  # every picture is given this shape, as width and height
CELLS = 4  # the head divides each side of a patch into this many
_BLOCKS, _CHANNELS, _WIDTH = (3, 6, 9, 12), 384, 64
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_LEAST_EVIDENCE = -0.75  # the model card says how it was chosen
_BLUR = 2.4  # in cells; without it, edges show the grid of patches
_LEAST_AREA = 0.004  # of the picture; smaller specks are dropped


class Backbone:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self.device = runtime, choose_device(runtime.device)
        auto_class = require("transformers", extra="models").AutoModel
        self._network = load_network(auto_class, BACKBONE, REVISION, False).to(self.device)
        if self.device.type == "cpu" and runtime.precision == "float32":
            tuning.speed_up_linear_layers(self._network)

    def __call__(self, image: Array) -> Any:
        """A tensor of (channels, rows, columns)."""
        pixels = cv2.resize(image, SIZE, interpolation=cv2.INTER_AREA) / 255
        batch = torch.tensor((pixels - _MEAN) / _DEVIATION, dtype=torch.float32, device=self.device)
        with inference(self.device, self._runtime):
            states = self._network(batch.permute(2, 0, 1)[None], output_hidden_states=True)
            patches = [states.hidden_states[block][0, 1:].float() for block in _BLOCKS]
            scaled = [torch.nn.functional.layer_norm(each, (_CHANNELS,)) for each in patches]
            return torch.cat(scaled, dim=1).T.reshape(-1, *GRID[::-1])


def _branch(dilations: tuple[int, ...], outputs: int) -> Any:
    nn = torch.nn
    layers = [nn.Dropout2d(0.4), nn.Conv2d(len(_BLOCKS) * _CHANNELS, _WIDTH, 1), nn.GELU()]
    for step in dilations:
        layers += [nn.Conv2d(_WIDTH, _WIDTH, 3, padding=step, dilation=step), nn.GELU()]
    return nn.Sequential(*layers, nn.Conv2d(_WIDTH, outputs, 1))


def new_head() -> Any:
    """`where` gives a logit for each cell, and `evidence` one for each patch."""
    where = _branch((1, 2), CELLS**2).append(torch.nn.PixelShuffle(CELLS))
    return torch.nn.ModuleDict({"where": where, "evidence": _branch((1,), 1)})


def decide(where: Array, evidence: Array, size: tuple[int, int]) -> Array:
    """The mask, at `size`, from the head's two maps of logits."""
    candidate = cv2.resize(cv2.GaussianBlur(where, (0, 0), _BLUR), size) > 0
    _, regions = cv2.connectedComponents(candidate.astype(np.uint8))
    areas = np.bincount(regions.ravel())
    totals = np.bincount(regions.ravel(), cv2.resize(evidence, size).ravel())
    is_glass = (areas >= _LEAST_AREA * candidate.size) & (totals > _LEAST_EVIDENCE * areas)
    return np.asarray(candidate & is_glass[regions.astype(int)])


class Finder:
    def __init__(self, runtime: Runtime) -> None:
        self._backbone, self._head = Backbone(runtime), new_head().eval()
        self._head.load_state_dict(require("safetensors.torch", extra="models").load_file(HEAD))
        self._head.to(self._backbone.device)

    def __call__(self, image: Array) -> Array:
        features = self._backbone(image)[None]
        with inference(self._backbone.device, Runtime()):
            where, evidence = (part(features)[0, 0].cpu().numpy() for part in self._head.values())
        return decide(where, evidence, (image.shape[1], image.shape[0]))
