"""The video that `mdnb probe` writes."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mdnb.apps import video
from mdnb.apps.clips import Clip
from mdnb.apps.panels import side_by_side
from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap
from mdnb.core.prediction import Layers
from mdnb.engine.options import RunOptions
from mdnb.engine.pictures import Sitting, sitting_of
from mdnb.models.base import Model
from mdnb.report.colours import coloured


class _Sheets:
    """Each frame beside its RGB and LVP depth, in colours that follow on from the frame before."""

    def __init__(self, side: int = 480) -> None:
        self._side = side
        self._streams = {f"Depth from {name}": video.SteadyColours() for name in ("RGB", "LVP")}

    def __call__(self, image: Array, maps: Sequence[DepthMap]) -> Array:
        panels = {
            title: coloured(steady(each))
            for (title, steady), each in zip(self._streams.items(), maps, strict=True)
        }
        return side_by_side({"Video": image, **panels}, self._side)


class _LayerSheets:
    """Each frame beside its two layers, which share one scale of colours."""

    def __init__(self) -> None:
        self._steady = video.SteadyColours()

    def __call__(self, image: Array, layers: Layers) -> Array:
        both = DepthMap(np.vstack([layers.glass.values, layers.background.values]), "disparity")
        front, back = np.vsplit(coloured(self._steady(both)), 2)
        return side_by_side({"Video": image, "Layer 1, the glass": front, "Layer 2": back})


def depth_streams(
    frames: Iterable[tuple[Array, Sequence[DepthMap]]], side: int = 480
) -> Iterator[Array]:
    """Each frame beside its RGB and LVP depth."""
    sheets = _Sheets(side)
    return (sheets(image, maps) for image, maps in frames)


def probe_video(
    clip: Clip, out: Path, model: Model, options: RunOptions, method: str = "label-free"
) -> Path:
    passes = f"{2 * clip.frames:,} passes" if clip.frames else "2 passes a frame"
    print(f"{model.name}: at most {passes} to run", file=sys.stderr)
    of_prompts, of_layers = _Sheets(), _LayerSheets()

    def sheet(image: Array, sitting: Sitting) -> Array:
        rgb = sitting.map("rgb").resized(sitting.size)
        if method == "auto":
            return of_layers(image, sitting.painted_layers(rgb))
        return of_prompts(image, [rgb, sitting.map("lvp").resized(sitting.size)])

    def frames() -> Iterator[tuple[Fraction, Array]]:
        for number, (time, image) in enumerate(tqdm(clip, model.name, clip.frames, unit="frame")):
            name = f"{clip.path.name}, frame {number}"
            yield time, sheet(image, sitting_of(model, image, name, options))

    target = out / f"{clip.path.stem}-depths.mp4"
    video.write_timed(target, frames(), clip.rate)
    return target
