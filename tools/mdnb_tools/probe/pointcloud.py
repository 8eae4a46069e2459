"""Both layers as one coloured point cloud."""

import math

import numpy as np

from mdnb.core.arrays import Array
from mdnb.core.prediction import Prediction

NEAREST, FARTHEST = 1.0, 10.0
_GLASS_TINT = np.array([0, 114, 178])
_MAX_POINTS = 1_000_000
_FIELDS = [(axis, "<f4") for axis in "xyz"] + [
    (name, "u1") for name in ("red", "green", "blue", "layer")
]


def assumptions(fov: float) -> str:
    return (
        f"pinhole camera with a horizontal field of view of {fov:g} degrees; x right, y up, "
        "looking along -z; scale unknown, so disparity is stretched to span depths "
        f"{NEAREST:g} to {FARTHEST:g}"
    )


def point_cloud(image: Array, layers: Prediction, known: Array, fov: float) -> bytes:
    """Binary PLY of the `known` pixels: layer 2, and layer 1, tinted blue, where there is glass."""
    (height, width), (front, back) = image.shape[:2], layers.layers
    focal = width / 2 / math.tan(math.radians(fov) / 2)
    both = [front.values[known], back.values[known]]
    low, high = np.percentile(both, [1, 99]) if known.any() else (0, 1)
    step = math.ceil(math.sqrt(height * width / _MAX_POINTS))
    kept = np.zeros((height, width), bool)
    kept[::step, ::step] = known[::step, ::step]
    parts = []
    for number, layer, where in ((1, front, kept & layers.glass), (2, back, kept)):
        rows, columns = np.nonzero(where)
        z = 1 / np.interp(layer.values[where], (low, high), (1 / FARTHEST, 1 / NEAREST))
        colour = image[where] if number == 2 else (image[where] + _GLASS_TINT) // 2
        x, y = (columns + 0.5 - width / 2) * z / focal, (height / 2 - rows - 0.5) * z / focal
        parts.append(
            np.rec.fromarrays([x, y, -z, *colour.T, np.full(len(z), number)], dtype=_FIELDS)
        )
    points = np.concatenate(parts)
    header = ["ply", "format binary_little_endian 1.0", f"comment assumed: {assumptions(fov)}"]
    header.append(f"element vertex {len(points)}")
    header += [f"property {'float' if kind == '<f4' else 'uchar'} {name}" for name, kind in _FIELDS]
    return "\n".join([*header, "end_header\n"]).encode() + points.tobytes()
