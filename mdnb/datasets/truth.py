"""Dense ground truth: its encodings, valid ranges and crops."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError
from mdnb.io.frames import Frame
from mdnb.io.maps import read_values

# Middlebury 2014 calibration of the motorcycle scene, at scikit-image's quarter size.
_FOCAL_PIXELS, _BASELINE_METRES, _OFFSET_PIXELS = 994.978, 0.193001, 31.086


@dataclass(frozen=True)
class Protocol:
    """`encoding` is `png`, `scaled`, `raw`, `exr`, `stereo` (the motorcycle) or `disparity`.

    Integers are over `per_metre`. Floats are metres, unless a user has stated a scale: `scaled`.
    Disparity is `per_metre` at one metre. These fields key stored results, so add none.
    """

    encoding: str
    per_metre: float
    nearest: float
    farthest: float
    crops: tuple[str, ...] = ("none",)


NYU = Protocol("png", 1000, 1e-3, 10, ("nyu", "none"))
KITTI = Protocol("png", 256, 1e-3, 80, ("eigen", "garg", "none"))
ETH3D = Protocol("raw", 1, 1e-5, 1000)
MIDDLEBURY = Protocol("stereo", 1, 1e-3, 10)
CLEARGRASP = Protocol("exr", 1, 1e-3, 10)
MILLIMETRES = Protocol("png", 1000, 1e-3, 65.535)


@dataclass(frozen=True)
class DepthFile:
    path: Path
    protocol: Protocol
    orientation: int = 1  # its photo's, from EXIF

    def read(self, size: tuple[int, int]) -> Array:
        """Metres for a photo of upright `size`, with 0 where there is no valid measurement."""
        metres = self._metres(size)
        metres[~self._in_range(metres)] = 0
        return metres

    def count(self, size: tuple[int, int]) -> tuple[int, int]:
        """How many pixels hold a measurement, and how many of those are in the valid range."""
        metres = self._metres(size)
        saturated = metres == np.float32(65535) / self.protocol.per_metre  # a usual mark for sky
        measured = np.isfinite(metres) & (metres > 0) & ~saturated
        return int(measured.sum()), int(self._in_range(metres).sum())

    def _in_range(self, metres: Array) -> Array:
        return (metres > self.protocol.nearest) & (metres < self.protocol.farthest)

    def _metres(self, size: tuple[int, int]) -> Array:
        rules, frame = self.protocol, Frame.showing(size, self.orientation)
        shape = frame.stored_size[::-1]
        if rules.encoding == "raw" and self.path.suffix.lower() in (".jpg", ".bin", ".raw"):
            if self.path.stat().st_size != 4 * size[0] * size[1]:
                raise MdnbError(f"{self.path} is not raw float32 depth for a {size} image.")
            values = np.fromfile(self.path, "<f4").reshape(shape)
        else:
            values = read_values(self.path).squeeze()
        if values.shape not in (shape, size[::-1]):
            raise MdnbError(f"{self.path} has shape {values.shape}, but its image has {shape}.")
        if values.dtype.itemsize == 1:
            raise MdnbError(f"{self.path} has 8 bits; true depth needs 16 bits or floats.")
        if values.dtype.kind != "f" and rules.encoding == "raw":
            raise MdnbError(f"{self.path} holds integers, but ETH3D depth is float metres.")
        metres = frame.upright(values).astype(np.float32)
        if values.dtype.kind != "f" or rules.encoding == "scaled":
            metres /= rules.per_metre
        if rules.encoding == "stereo":
            metres = _FOCAL_PIXELS * _BASELINE_METRES / (metres + _OFFSET_PIXELS)
        if rules.encoding == "disparity":
            metres = np.divide(rules.per_metre, metres, out=np.zeros_like(metres), where=metres > 0)
        return metres


def crop_window(crop: str, size: tuple[int, int]) -> tuple[slice, slice]:
    """The rows and columns that a named crop scores."""
    width, height = size
    if crop == "none":
        return slice(None), slice(None)
    if crop == "nyu":
        return slice(45, 471), slice(41, 601)
    top, left, rows = 0, 0, (0.40810811, 0.99189189)
    if crop == "eigen":  # as Marigold has it: inside the bottom-centre 1216x352 window
        top, left, rows = max(height - 352, 0), max((width - 1216) // 2, 0), (0.3324324, 0.91351351)
        width, height = min(width, 1216), min(height, 352)
    return (
        slice(top + int(rows[0] * height), top + int(rows[1] * height)),
        slice(left + int(0.0359477 * width), left + int(0.96405229 * width)),
    )
