"""Second hypotheses that know nothing about glass. None needs a new pass."""

import cv2
import numpy as np
import pandas as pd

from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap
from mdnb.engine.run import Run
from mdnb.scores.trials import judged, pair_table

SMOOTHING = 0.15  # the Gaussian's sigma, as a share of the longer side


def smoothed(rgb: DepthMap) -> DepthMap:
    disparity = rgb.disparity()
    # Filtering offsets keeps a flat map exactly flat.
    blurred = cv2.GaussianBlur(
        disparity - disparity.min(), (0, 0), SMOOTHING * max(disparity.shape)
    )
    return DepthMap(blurred, "disparity")


def plane_through(disparity: Array, support: Array) -> Array:
    """The least-squares plane through the supporting pixels, at every pixel."""
    rows, columns = np.nonzero(support)
    values, centre = disparity[support], (rows.mean(), columns.mean())
    design = np.stack([rows - centre[0], columns - centre[1], np.ones(len(rows))], axis=1)
    down, across, level = np.linalg.lstsq(design, values - values[0])[0]
    y, x = np.ogrid[: disparity.shape[0], : disparity.shape[1]]
    return np.asarray(values[0] + level + down * (y - centre[0]) + across * (x - centre[1]))


def flattened(rgb: DepthMap) -> DepthMap:
    return DepthMap(plane_through(rgb.disparity(), np.ones(rgb.values.shape, bool)), "disparity")


def plane_share(prediction: DepthMap) -> float:
    """The percentage of the disparity's variance that one plane explains: 100 for a bare ramp."""
    disparity = prediction.disparity()
    left_over = (disparity - flattened(prediction).values).var()
    return float(100 * (1 - left_over / disparity.var())) if np.ptp(disparity) else 100.0


def control_trials(run: Run, trials: pd.DataFrame) -> pd.DataFrame:
    """Trials for each control, to be paired with RGB as a prompt's would be."""
    pairs, frames = pair_table(run.dataset), []
    rgb = dict(list(trials[trials["prompt"] == "rgb"].groupby("model")))
    for name in run.models:
        frames.append(rgb[name].assign(prompt="control-rgb"))
        # A fair coin is scored by its expectation, which no seed can flatter.
        frames.append(rgb[name].assign(prompt="control-coin", sra1=50.0, sra2=50.0, ties=0.0))
        frames.append(judged(pairs, name, "control-row", [pairs[["y1", "y2"]].to_numpy()]))
        for prompt, derive in (("control-smooth", smoothed), ("control-plane", flattened)):
            near = (
                derive(run.sketch(name, "rgb", s.name)).at(s.points, s.size)
                for s in run.dataset.samples
            )
            frames.append(judged(pairs, name, prompt, near))
        others = (other for other in run.models if other != name)
        frames += [
            rgb[other].assign(model=name, prompt=f"control-model:{other}") for other in others
        ]
    return pd.concat(frames, ignore_index=True)
