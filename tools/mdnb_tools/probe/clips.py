"""Read a video one frame at a time, as a player shows it."""

import contextlib
import itertools
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace, ColorTrc

from mdnb.core.arrays import Array, check_pixels
from mdnb.core.errors import MdnbError

SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".3gp", ".mts")
_HDR = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)  # PQ and HLG
_UNSTATED = 2  # FFmpeg's number for a colour matrix that the file does not name


def _tone_mapper(frame: Any) -> Any:
    """FFmpeg's own mapping from HDR to an ordinary display. It takes some seconds to set up."""
    graph = av.filter.Graph()
    source = f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/1"
    graph.link_nodes(
        graph.add("buffer", f"{source}:colorspace={frame.colorspace}:range={frame.color_range}"),
        graph.add("scale", "out_transfer=bt709:out_primaries=bt709:intent=perceptual"),
        graph.add("format", "rgb24"),
        graph.add("buffersink"),
    ).configure()
    return graph


def _oriented(pixels: Array, frame: Any) -> Array:
    """The display matrix holds mirroring too, which its angle alone would take for a half turn."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return pixels
    x_to_x, x_to_y, _, y_to_x, y_to_y = np.frombuffer(bytes(matrix), np.int32)[:5]
    across, down = x_to_x, y_to_y
    if abs(x_to_y) > abs(x_to_x):
        pixels, across, down = pixels.swapaxes(0, 1), y_to_x, x_to_y
    return pixels[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]


class Clip:
    """Every `stride`-th frame of a video file with its time in seconds, up to `limit` frames."""

    def __init__(self, path: Path, stride: int = 1, limit: int | None = None) -> None:
        self.path, self._stride, self._limit = path, stride, limit
        self._mapper: Any = None
        with self._stream() as stream:
            self._stretch = Fraction(stream.sample_aspect_ratio or 1)
            check_pixels(round(stream.width * max(self._stretch, 1)) * stream.height, path)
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

    def _rgb(self, frame: Any) -> Array:
        if frame.color_trc in _HDR:
            self._mapper = self._mapper or _tone_mapper(frame)
            self._mapper.push(frame)
            return np.asarray(self._mapper.pull().to_ndarray())
        # Players take an untagged HD video for BT.709; FFmpeg would take it for BT.601.
        is_hd = frame.width >= 1280 or frame.height > 576
        matrix = Colorspace.ITU709 if frame.colorspace == _UNSTATED and is_hd else None
        return np.asarray(frame.to_ndarray(format="rgb24", src_colorspace=matrix))

    def _as_shown(self, frame: Any) -> Array:
        pixels = self._rgb(frame)
        if self._stretch != 1:
            pixels = cv2.resize(pixels, (max(1, round(frame.width * self._stretch)), frame.height))
        return np.ascontiguousarray(_oriented(pixels, frame))

    def __iter__(self) -> Iterator[tuple[Fraction, Array]]:
        with self._stream() as stream:
            strided = itertools.islice(stream.container.decode(stream), 0, None, self._stride)
            time: Fraction | None = None
            for frame in itertools.islice(strided, self._limit):
                stated = None if frame.pts is None else frame.pts * stream.time_base
                if time is None:
                    time = stated or Fraction(0)
                elif stated is None or stated <= time:  # AVI has no times of showing
                    time += 1 / self.rate
                else:
                    time = stated
                yield time, self._as_shown(frame)
