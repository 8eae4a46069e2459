"""The glass finder's network: a small head on frozen DINOv2 features.

The head has three branches, since one alone learns to take real rooms for opaque, shop fronts
included. `where` says where a large pane would be, if there is one, and `evidence` whether there
is. `windows` finds the windows of ordinary rooms.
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
FEATURES = len(_BLOCKS) * _CHANNELS
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
Least = dict[str, float]  # the mean logit that a region needs
_LEAST = {"evidence": -0.75, "windows": 1.0}  # the model card says how they were chosen
_BLUR = 2.4  # in cells; without it, edges show the grid of patches
_FRINGE = 3  # pixels beside a border, which are blurred into it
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


def _branch(inputs: int, dilations: tuple[int, ...], cells: int) -> Any:
    nn = torch.nn
    layers = [nn.Dropout2d(0.3), nn.Conv2d(inputs, _WIDTH, 1), nn.GELU()]
    for step in dilations:
        layers += [nn.Conv2d(_WIDTH, _WIDTH, 3, padding=step, dilation=step), nn.GELU()]
    return nn.Sequential(*layers, nn.Conv2d(_WIDTH, cells**2, 1), nn.PixelShuffle(cells))


def new_head(inputs: int = FEATURES) -> Any:
    """`evidence` gives a logit for each patch, and the others one for each cell."""
    shapes = {"where": ((1, 2), CELLS), "evidence": ((1,), 1), "windows": ((1, 2), CELLS)}
    return torch.nn.ModuleDict({name: _branch(inputs, *shape) for name, shape in shapes.items()})


def _regions(candidate: Array, evidence: Array, least: float) -> Array:
    """Those that are no specks, and whose mean evidence is enough."""
    _, regions = cv2.connectedComponents(candidate.astype(np.uint8))
    areas, totals = (np.bincount(regions.ravel(), each) for each in (None, evidence.ravel()))
    is_glass = (areas >= _LEAST_AREA * candidate.size) & (totals > least * areas)
    return np.asarray(candidate & is_glass[regions.astype(int)])


def decide(logits: dict[str, Array], size: tuple[int, int], least: Least = _LEAST) -> Array:
    """The mask, at `size`."""
    where = cv2.resize(cv2.GaussianBlur(logits["where"], (0, 0), _BLUR), size)
    windows = cv2.resize(cv2.GaussianBlur(logits["windows"], (0, 0), _BLUR / 2), size)
    panes = _regions(where > 0, cv2.resize(logits["evidence"], size), least["evidence"])
    return np.asarray(panes | _regions(windows > 0, windows, least["windows"]))


def inside_border(image: Array, axis: int) -> slice:
    """The rows or columns between two white or black bars, which would pass for a pane's frame."""
    is_blank = (np.abs(image.mean(axis=2) - 127.5) > 120).mean(axis=1 - axis) > 0.95
    first, last = int(is_blank.argmin()), int(is_blank[::-1].argmin())
    has_bars = first and last and first + last < 0.75 * len(is_blank) - 2 * _FRINGE
    return slice(first + _FRINGE, -last - _FRINGE) if has_bars else slice(None)


class Finder:
    def __init__(self, runtime: Runtime) -> None:
        self._backbone, self._head = Backbone(runtime), new_head().eval()
        self._head.load_state_dict(require("safetensors.torch", extra="models").load_file(HEAD))
        self._head.to(self._backbone.device)

    def logits(self, image: Array) -> dict[str, Array]:
        features = self._backbone(image)[None]
        with inference(self._backbone.device, Runtime()):
            return {name: part(features)[0, 0].cpu().numpy() for name, part in self._head.items()}

    def __call__(self, image: Array) -> Array:
        inside = inside_border(image, 0), inside_border(image, 1)
        glass = np.zeros(image.shape[:2], bool)
        glass[inside] = decide(self.logits(image[inside]), glass[inside].shape[::-1])
        return glass
