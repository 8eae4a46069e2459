"""The video that `mdnb probe` writes."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

from tqdm import tqdm

from mdnb.apps import video
from mdnb.apps.clips import Clip
from mdnb.apps.panels import side_by_side
from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap
from mdnb.engine.options import RunOptions
from mdnb.engine.pictures import both_maps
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


def depth_streams(
    frames: Iterable[tuple[Array, Sequence[DepthMap]]], side: int = 480
) -> Iterator[Array]:
    """Each frame beside its RGB and LVP depth."""
    sheets = _Sheets(side)
    return (sheets(image, maps) for image, maps in frames)


def probe_video(clip: Clip, out: Path, model: Model, options: RunOptions) -> Path:
    passes = f"{2 * clip.frames:,} passes" if clip.frames else "2 passes a frame"
    print(f"{model.name}: {passes} to run", file=sys.stderr)

    def frames() -> Iterator[tuple[Fraction, Array]]:
        sheets = _Sheets()
        for number, (time, image) in enumerate(tqdm(clip, model.name, clip.frames, unit="frame")):
            maps = both_maps(model, image, f"{clip.path.name}, frame {number}", options)
            yield time, sheets(image, maps)

    target = out / f"{clip.path.stem}-depths.mp4"
    video.write_timed(target, frames(), clip.rate)
    return target
