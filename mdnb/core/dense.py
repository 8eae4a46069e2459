"""Errors of one map against dense truth."""

import numpy as np

from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap, Kind

ALIGNMENTS = ("depth", "disparity")
POSITION_BINS = np.linspace(-0.5, 1.5, 21)
_DISTINCT = 1.1  # layers closer than this ratio have no room between them
_ROOM_METRES = (0.1, 65.0)
_CHUNK = 2**20


def natural_alignment(kind: Kind) -> str:
    return "disparity" if kind == "disparity" else "depth"


def fit_line(x: Array, y: Array) -> tuple[float, float]:
    """Least-squares slope and intercept, in chunks so that 24 megapixels stay small."""
    if not x.size:
        return 0.0, 0.0
    mean_x, mean_y = x.mean(dtype=np.float64), y.mean(dtype=np.float64)
    spread = product = 0.0
    for start in range(0, x.size, _CHUNK):
        centred = x[start : start + _CHUNK] - mean_x
        spread += (centred * centred).sum()
        product += (centred * (y[start : start + _CHUNK] - mean_y)).sum()
    slope = product / spread if x.min() < x.max() else 0.0
    return float(slope), float(mean_y - slope * mean_x)


def aligned(
    prediction: DepthMap, truth: Array, fit_on: Array, space: str, limits: tuple[float, float]
) -> Array:
    """The map in metres, after one scale and shift fitted to `truth` on the pixels `fit_on`."""
    invert = space == "disparity"
    values = prediction.disparity() if invert and prediction.kind == "metres" else prediction.values
    sky = np.isinf(prediction.values)
    fit_on = fit_on & ~sky
    slope, intercept = fit_line(values[fit_on], 1 / truth[fit_on] if invert else truth[fit_on])
    fitted = np.where(sky, 0, values)
    fitted *= slope
    fitted += intercept
    nearest, farthest = limits
    if invert:
        np.reciprocal(fitted.clip(1 / farthest, 1 / nearest, out=fitted), out=fitted)
    fitted[sky] = farthest
    return np.asarray(fitted.clip(nearest, farthest, out=fitted))


def relative_error(metres: Array, truth: Array) -> Array:
    """Per pixel; NaN where there is no truth."""
    return np.asarray(np.abs(metres - truth) / np.where(truth > 0, truth, np.nan))


def errors(metres: Array, truth: Array) -> dict[str, float]:
    """AbsRel and delta 1 to 3 of the valid pixels that are passed in."""
    ratio = metres / truth
    absrel = float(np.abs(ratio - 1).mean(dtype=np.float64))
    ratio = np.maximum(ratio, 1 / ratio)
    return {"absrel": absrel} | {
        f"delta{k}": 100 * float((ratio < 1.25**k).mean()) for k in (1, 2, 3)
    }


def rank_correlation(disparity: Array, metres: Array) -> float:
    """Spearman's, with true disparity, on the pixels that have one."""
    from scipy.stats import spearmanr  # slow to import, and seldom needed

    valid = metres > 0
    guess, truth = disparity[valid][::7], -metres[valid][::7]
    return float(spearmanr(guess, truth).statistic) if np.ptp(guess) else 0.0


def opaque_aligned(prediction: DepthMap, glass: Array, background: Array) -> Array:
    """The map in metres, aligned only where the two layers are one surface."""
    opaque = (glass == background) & (glass > 0)
    return aligned(prediction, glass, opaque, natural_alignment(prediction.kind), _ROOM_METRES)


def layer_position(metres: Array, glass: Array, background: Array) -> Array:
    """0 on the pane and 1 on the background, linear in disparity; NaN where they are not apart."""
    apart = (glass > 0) & (background > _DISTINCT * glass)
    position = np.full(metres.shape, np.nan)
    pane = 1 / glass[apart]
    position[apart] = (pane - 1 / metres[apart]) / (pane - 1 / background[apart])
    return position


def layer_errors(metres: Array, glass: Array, background: Array) -> dict[str, float | list[float]]:
    """Empty where a scene has no opaque pixels to align on, or no glass to score."""
    position = layer_position(metres, glass, background)
    inside, opaque = np.isfinite(position), (glass == background) & (glass > 0)
    if not (inside.any() and opaque.any()):
        return {}
    counts = np.histogram(position[inside].clip(*POSITION_BINS[[0, -1]]), POSITION_BINS)[0]
    return {
        "layer_position": float(np.median(position[inside])),
        "absrel_layer1": float(relative_error(metres, glass)[inside].mean()),
        "absrel_layer2": float(relative_error(metres, background)[inside].mean()),
        "absrel_opaque": float(relative_error(metres, glass)[opaque].mean()),
        "histogram": (counts / counts.sum()).round(4).tolist(),
    }
