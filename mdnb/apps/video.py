"""Read and write video one frame at a time, and colour depth without flicker."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from mdnb.core.arrays import Array, check_pixels
from mdnb.core.depthmap import DepthMap
from mdnb.core.errors import MdnbError
from mdnb.methods.labelfree import normalised, robust_line

SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi")
_MEMORY = 0.97  # how much of the fit to the previous frame is kept


class SteadyColours:
    """Scales a stream of maps to 0..1 so that a surface keeps its colour.

    A relative model picks a new scale and shift for every frame. Each frame is fitted to the one
    before it, where they agree, and drifts slowly to its own range so that a cut heals.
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


class Clip:
    """Every `stride`-th frame of a video file, upright, up to `limit` frames."""

    def __init__(self, path: Path, stride: int = 1, limit: int | None = None) -> None:
        self.path, self._stride, self._limit = path, stride, limit
        with self._stream() as stream:
            check_pixels(stream.width * stream.height, path)
            self.rate = Fraction(stream.average_rate or stream.guessed_rate or 25) / stride
            known = [n for n in (-(-stream.frames // stride), limit) if n]
            self.frames: int | None = min(known, default=None)

    @contextlib.contextmanager
    def _stream(self) -> Iterator[Any]:
        try:
            # Through a file object, a playlist cannot make FFmpeg open other files or addresses.
            with (
                self.path.open("rb") as file,
                av.open(file, options={"protocol_whitelist": ""}) as container,
            ):
                if not container.streams.video:
                    raise MdnbError(f"{self.path} has no video stream.")
                yield container.streams.video[0]
        except (av.FFmpegError, OSError) as error:
            raise MdnbError(f"{self.path} is not a readable video ({error}).") from error

    def __iter__(self) -> Iterator[Array]:
        with self._stream() as stream:
            strided = itertools.islice(stream.container.decode(stream), 0, None, self._stride)
            for frame in itertools.islice(strided, self._limit):
                upright = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
                yield np.ascontiguousarray(upright)


def write_video(path: Path, frames: Iterable[Array], rate: Fraction) -> None:
    """H.264 in MP4, which browsers play. If `frames` fails, the frames before it are kept."""
    with av.open(str(path), "w", options={"movflags": "+faststart"}) as container:
        stream = container.add_stream("libx264", rate.limit_denominator(1001), {"crf": "21"})
        stream.pix_fmt = "yuv420p"
        count = 0
        try:
            for count, pixels in enumerate(frames, 1):
                if count == 1:
                    stream.height, stream.width = pixels.shape[:2]
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        finally:
            if count:
                container.mux(stream.encode())
    if not count:
        raise MdnbError(f"There is no frame to write to {path}.")
