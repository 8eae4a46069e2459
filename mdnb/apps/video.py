"""Write video one frame at a time, and colour depth without flicker."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from mdnb.apps.panels import side_by_side
from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap
from mdnb.core.errors import MdnbError
from mdnb.io.files import drafted
from mdnb.methods.labelfree import normalised, robust_line
from mdnb.report.colours import coloured

_TICK = Fraction(1, 90_000)  # of a second
_BT709 = 1  # FFmpeg's number for its matrix, its primaries and its transfer curve
_CUT, _GRAIN = 0.4, 5  # unrelated frames differ by their whole contrast; in grey levels
_MEMORY = 0.97  # how much of the fit to the previous frame is kept


class Cuts:
    """Tells whether each frame starts a new shot, by how little it resembles the one before."""

    def __init__(self) -> None:
        self._previous: Array | None = None

    def __call__(self, image: Array) -> bool:
        small = cv2.resize(image, (32, 24), interpolation=cv2.INTER_AREA).astype(float)
        before, self._previous = self._previous, small - small.mean()
        if before is None:
            return True
        contrast = before.var() + self._previous.var()
        return bool((self._previous - before).var() > _CUT * contrast + _GRAIN**2)


class SteadyColours:
    """Scales a stream of maps to 0..1 so that a surface keeps its colour.

    A relative model picks a new scale and shift for every frame. Each frame is fitted to the one
    before it, where they agree, and drifts slowly to its own range so that it never runs out.
    """

    def __init__(self) -> None:
        self._previous: Array | None = None

    def __call__(self, prediction: DepthMap) -> Array:
        own = normalised(prediction)
        small = cv2.resize(own, (64, 48), interpolation=cv2.INTER_AREA)
        slope, intercept = 1.0, 0.0
        if self._previous is not None:
            slope, intercept = robust_line(small, self._previous, tolerance=0.01)
            slope, intercept = _MEMORY * slope + 1 - _MEMORY, _MEMORY * intercept
        self._previous = slope * small + intercept
        return np.clip(slope * own + intercept, 0, 1)


def _encode(file: Path, frames: Iterable[tuple[Fraction, Array]], rate: Fraction) -> int:
    with av.open(str(file), "w", "mp4", options={"movflags": "+faststart"}) as container:
        stream = container.add_stream("libx264", rate.limit_denominator(1001), {"crf": "21"})
        stream.pix_fmt, stream.time_base = "yuv420p", _TICK
        codec = stream.codec_context
        codec.time_base, codec.color_range = _TICK, ColorRange.MPEG
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        count, start = 0, Fraction(0)
        for count, (time, pixels) in enumerate(frames, 1):
            if count == 1:
                start, (stream.height, stream.width) = time, pixels.shape[:2]
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24").reformat(
                format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            frame.time_base, frame.pts = _TICK, round((time - start) / _TICK)
            frame.duration = round(1 / rate / _TICK)  # it counts for the last frame only
            container.mux(stream.encode(frame))
        if count:
            container.mux(stream.encode())
    return count


def write_timed(path: Path, frames: Iterable[tuple[Fraction, Array]], rate: Fraction) -> None:
    """H.264 in MP4, which browsers play, with each frame at its time. It appears only whole."""
    with drafted(path.parent) as draft:
        if not _encode(draft / path.name, frames, rate):
            raise MdnbError(f"There is no frame to write to {path}.")


def depth_streams(frames: Iterable[tuple[Array, Sequence[DepthMap]]]) -> Iterator[Array]:
    """Each frame beside its RGB and LVP depth, in colours that follow on from the frame before."""
    is_cut = Cuts()
    for image, (rgb, lvp) in frames:
        if is_cut(image):
            rgb_colours, lvp_colours = SteadyColours(), SteadyColours()
        panels = {"Video": image, "Depth from RGB": coloured(rgb_colours(rgb))}
        yield side_by_side(panels | {"Depth from LVP": coloured(lvp_colours(lvp))}, 320)
