"""Whether a second map still shows the scene: the detail that it shares with the other layer.

Detail is what is left of a map's disparity without its plane and its local mean. The score is the
correlation of two maps' detail, in percent. It needs no label.
"""

import cv2
import numpy as np

from mdnb.core.arrays import SMALL_SIDE, Array, fit_within
from mdnb.core.depthmap import DepthMap, Prediction
from mdnb.core.planes import plane_through
from mdnb.datasets.sample import Sample
from mdnb.engine.readouts import Readout
from mdnb.scores.base import Metric, Score

_SIDE = SMALL_SIDE // 4
_WINDOW = 7  # pixels of that side


def _detail(layer: DepthMap, size: tuple[int, int]) -> Array | None:
    """At unit length. None for a map that is a plane, but for rounding."""
    disparity = cv2.resize(layer.disparity().astype(float), size, interpolation=cv2.INTER_AREA)
    relief = disparity - plane_through(disparity)
    detail = (relief - cv2.blur(relief, (_WINDOW, _WINDOW))).ravel()
    detail -= detail.mean()
    if detail.std() <= 1e-3 * np.ptp(disparity) or not np.ptp(disparity):
        return None
    return np.asarray(detail / np.linalg.norm(detail))


def _read(sample: Sample, prediction: Prediction) -> dict[str, float]:
    layers, size = prediction.layers, fit_within(sample.size, _SIDE)
    first = _detail(layers[0], size)
    if first is None or (last := _detail(layers[-1], size)) is None:
        return {"detail": 0.0}
    return {"detail": round(100 * float(first @ last), 3)}


SCORE = Score(
    {"detail": Metric("points", "higher")},
    Readout("detail", _read, version=1),
    outputs=("front", "back"),
)
