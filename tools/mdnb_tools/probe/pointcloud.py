"""Both layers as one coloured point cloud."""

import math
from numbers import Real
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags

from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap, Kind, Prediction
from mdnb.io.images import opened

NEAREST, FARTHEST = 1.0, 10.0
USUAL_FOV = 60.0
_FILM_DIAGONAL = math.hypot(36, 24)  # millimetres
_MILLIMETRES = {2: 25.4, 3: 10.0, 4: 1.0, 5: 0.001}  # in each of EXIF's units of length
_GLASS_TINT = np.array([0, 114, 178])
_MAX_POINTS = 1_000_000
_FIELDS = [(axis, "<f4") for axis in "xyz"] + [
    (name, "u1") for name in ("red", "green", "blue", "layer")
]
UNITS = {
    "metres": "metres",
    "depth": f"scale unknown, so depth is stretched to span {NEAREST:g} to {FARTHEST:g}",
    "disparity": f"scale unknown, so disparity is stretched to span depths {NEAREST:g} to "
    f"{FARTHEST:g}",
}


class Lens(NamedTuple):
    fov: float  # degrees, across the upright picture
    source: str

    def __str__(self) -> str:
        return f"a horizontal field of view of {self.fov:.3g} degrees, {self.source}"


def _focal_pixels(path: Path) -> float:
    """The focal length in pixels of the file, or 0 if its EXIF does not tell."""
    with opened(path) as image:
        exif, size = image.getexif().get_ifd(ExifTags.IFD.Exif), image.size

    def number(tag: str) -> float:
        value = exif.get(ExifTags.Base[tag])
        return float(value) if isinstance(value, Real) and float(value) > 0 else 0.0

    if on_film := number("FocalLengthIn35mmFilm"):
        return on_film * math.hypot(*size) / _FILM_DIAGONAL
    unit = _MILLIMETRES.get(int(number("FocalPlaneResolutionUnit")), 25.4)
    # The sensor's pixels are those of the camera's own picture, which may since have been shrunk.
    taken = max(number("ExifImageWidth"), number("ExifImageHeight")) or max(size)
    return number("FocalLength") * number("FocalPlaneXResolution") / unit * max(size) / taken


def lens_of(path: Path, width: int, fov: float | None) -> Lens:
    """`width` is that of the upright picture."""
    if fov:
        return Lens(fov, "as given")
    if focal := _focal_pixels(path):
        return Lens(math.degrees(2 * math.atan(width / 2 / focal)), "from EXIF")
    return Lens(USUAL_FOV, "by default")


def _distances(layers: Array, kind: Kind) -> Array:
    """One line for all layers, in the model's own space, so that no surface is bent by it."""
    if kind == "metres" or not (seen := layers[np.isfinite(layers)]).size:
        return layers
    share = (layers - seen.min()) / (np.ptp(seen) or 1)
    if kind == "depth":
        return np.asarray(NEAREST + share * (FARTHEST - NEAREST))
    return np.asarray(1 / (1 / FARTHEST + share * (1 / NEAREST - 1 / FARTHEST)))


def point_cloud(image: Array, found: Prediction, lens: Lens) -> bytes:
    """Binary PLY: layer 2, and layer 1, tinted blue, on the glass. Sky and holes have no point."""
    (height, width), kind = image.shape[:2], found.layers[0].kind
    layers = np.concatenate([layer.values for layer in found.layers])
    if kind != "metres":  # where one stray pixel would squash all the others
        layers = DepthMap(layers, kind).tamed().values
    distances = _distances(layers, kind).reshape(2, height, width)
    focal = width / 2 / math.tan(math.radians(lens.fov) / 2)
    step = math.ceil(math.sqrt(height * width / _MAX_POINTS))
    kept = np.zeros((height, width), bool)
    kept[::step, ::step] = True
    parts = []
    for number, depth, wanted in zip((1, 2), distances, (kept & found.glass, kept), strict=True):
        rows, columns = where = np.nonzero(wanted & np.isfinite(depth) & (depth > 0))
        colour = image[where] if number == 2 else (image[where] + _GLASS_TINT) // 2
        z = depth[where]
        x, y = (columns + 0.5 - width / 2) * z / focal, (height / 2 - rows - 0.5) * z / focal
        parts.append(
            np.rec.fromarrays([x, y, -z, *colour.T, np.full(len(z), number)], dtype=_FIELDS)
        )
    points = np.concatenate(parts)
    header = ["ply", "format binary_little_endian 1.0", f"comment unit: {UNITS[kind]}"]
    header.append(f"comment pinhole camera with {lens}; x right, y up, looking along -z")
    header.append(f"element vertex {len(points)}")
    header += [f"property {'float' if form == '<f4' else 'uchar'} {name}" for name, form in _FIELDS]
    return "\n".join([*header, "end_header\n"]).encode() + points.tobytes()
