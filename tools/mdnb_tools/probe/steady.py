"""Glass that does not flicker from frame to frame."""

import cv2
import numpy as np

from mdnb.core.arrays import Array

_SIZE = (320, 240)
_MEMORY = 0.75  # the weight of the earlier frames
_APPEARS, _STAYS = 0.65, 0.35


class SteadyGlass:
    """Averages one shot's masks along its optical flow. A change must last for four frames."""

    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        self._before: tuple[Array, Array] | None = None

    def __call__(self, image: Array, found: Array) -> Array:
        small = cv2.resize(image, _SIZE, interpolation=cv2.INTER_AREA)
        grey, size = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), (found.shape[1], found.shape[0])
        belief, glass = found.astype(np.float32), found
        if self._before:
            earlier_grey, earlier = self._before
            flow = self._flow.calc(grey, earlier_grey, np.zeros((*grey.shape, 2), np.float32))
            steps = cv2.resize(flow, size) * np.divide(size, _SIZE)
            origins = (np.dstack(np.meshgrid(*map(np.arange, size))) + steps).astype(np.float32)
            moved = cv2.remap(
                cv2.resize(earlier, size),
                origins,
                None,
                cv2.INTER_LINEAR,
                borderMode=cv2.BORDER_REPLICATE,
            )
            belief = _MEMORY * moved[..., 0] + (1 - _MEMORY) * belief
            glass = belief > np.where(moved[..., 1] > 0.5, _STAYS, _APPEARS)
        self._before = grey, np.dstack([belief, glass]).astype(np.float32)
        return glass
