"""The video that `mdnb probe` writes."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mdnb.apps import video
from mdnb.apps.panels import side_by_side
from mdnb.apps.photos import Photo, as_disparity, checked_once
from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap
from mdnb.core.errors import note
from mdnb.engine.options import RunOptions
from mdnb.methods import METHODS
from mdnb.models.base import Model
from mdnb.report.colours import coloured
from mdnb_tools.probe.clips import Clip


def _layer_streams(frames: Iterable[tuple[Array, Sequence[DepthMap]]]) -> Iterator[Array]:
    """Each frame beside its two layers, which share one scale of colours."""
    colours = video.SteadyColours()
    for image, layers in frames:
        both = DepthMap(np.vstack([layer.values for layer in layers]), "disparity")
        front, back = np.vsplit(coloured(colours(both)), 2)
        yield side_by_side({"Video": image, "Layer 1, the glass": front, "Layer 2": back})


def probe_video(clip: Clip, out: Path, model: Model, options: RunOptions, method: str) -> Path:
    """With `auto`, both layers; otherwise the maps of RGB and LVP."""
    passes = f"{2 * clip.frames:,} passes" if clip.frames else "2 passes a frame"
    note(f"{model.name}: at most {passes} to run")
    model, name, times = checked_once(model, options, stored=False), clip.path.name, []

    def frames() -> Iterator[tuple[Array, Sequence[DepthMap]]]:
        for number, (time, image) in enumerate(tqdm(clip, model.name, clip.frames, unit="frame")):
            times.append(time)
            photo = Photo.of(image, name, f"{name}, frame {number}")
            if method == "auto":
                found = photo.predict(model, METHODS["auto"], options)
                yield image, as_disparity(found, photo.size).layers
            else:
                yield image, photo.predict(model, METHODS["lvp"], options).layers[::-1]

    sheets = _layer_streams(frames()) if method == "auto" else video.depth_streams(frames())
    target = out / f"{clip.path.stem}-depths.mp4"
    video.write_timed(target, ((times.pop(), sheet) for sheet in sheets), clip.rate)
    return target
