"""Errors of one map against dense truth."""

import numpy as np

from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap, Kind

ALIGNMENTS = ("depth", "disparity")
POSITION_BINS = np.linspace(-0.5, 1.5, 21)
_DISTINCT = 1.1  # layers closer than this ratio have no room between them
_ROOM_METRES = (0.1, 65.0)
_CHUNK = 2**20
_SAMPLED = 20_000  # pixels, which are plenty for a sign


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
    """The map in metres, after one scale and shift fitted to `truth` on the pixels `fit_on`.

    It is NaN where a metric map has no prediction. The scale may be negative, since a pass's
    errors are stored whatever the map's direction; `is_reversed` tells if the fit counts.
    """
    invert = space == "disparity"
    values = prediction.disparity() if invert and prediction.kind == "metres" else prediction.values
    sky = np.isinf(prediction.values)
    fit_on = fit_on & ~sky & ~prediction.holes
    slope, intercept = fit_line(values[fit_on], 1 / truth[fit_on] if invert else truth[fit_on])
    fitted = np.where(sky, 0, values)
    fitted *= slope
    fitted += intercept
    nearest, farthest = limits
    if invert:
        np.reciprocal(fitted.clip(1 / farthest, 1 / nearest, out=fitted), out=fitted)
    fitted[sky], fitted[prediction.holes] = farthest, np.nan
    return np.asarray(fitted.clip(nearest, farthest, out=fitted))


def is_reversed(prediction: DepthMap, truth: Array, fit_on: Array) -> bool:
    """Whether the map's fit to `truth` has a negative scale, by a sample of the pixels `fit_on`."""
    pixels = np.flatnonzero(fit_on)
    rows, columns = np.unravel_index(pixels[:: pixels.size // _SAMPLED + 1], truth.shape)
    # A plain copy, since some maps have an `at` that is only meant for pairs.
    plain, size = DepthMap(prediction.values, prediction.kind), (truth.shape[1], truth.shape[0])
    guess = DepthMap(plain.at(np.stack([columns, rows], axis=1), size), plain.kind)
    true = 1 / truth[rows, columns] if plain.kind == "disparity" else truth[rows, columns]
    known = np.isfinite(guess.values) & ~guess.holes
    return fit_line(guess.values[known], true[known])[0] < 0


def absrel(metres: Array, truth: Array) -> float:
    return float(np.abs(metres / truth - 1).mean(dtype=np.float64))


def errors(metres: Array, truth: Array) -> dict[str, float]:
    """AbsRel and delta 1 to 3 of the valid pixels that are passed in. Empty if all are NaN."""
    if (missing := np.isnan(metres)).all():
        return {}
    if missing.any():  # else no copy, which is large at 24 megapixels
        metres, truth = metres[~missing], truth[~missing]
    ratio = np.maximum(metres / truth, truth / metres)
    deltas = {f"delta{k}": 100 * float((ratio < 1.25**k).mean()) for k in (1, 2, 3)}
    return {"absrel": absrel(metres, truth), **deltas}


def rank_correlation(disparity: Array, metres: Array) -> float:
    """Spearman's, with true disparity, on the pixels that have one."""
    from scipy.stats import spearmanr  # slow to import, and seldom needed

    valid = metres > 0
    guess, truth = disparity[valid][::7], -metres[valid][::7]
    return float(spearmanr(guess, truth).statistic) if np.ptp(guess) else 0.0


def opaque(glass: Array, background: Array) -> Array:
    """Where the two true layers are one surface."""
    return np.asarray((glass == background) & (glass > 0))


def opaque_aligned(prediction: DepthMap, glass: Array, background: Array) -> Array:
    """The map in metres, aligned on the opaque pixels only, so that the glass has no say."""
    space = natural_alignment(prediction.kind)
    return aligned(prediction, glass, opaque(glass, background), space, _ROOM_METRES)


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
    inside, outside = np.isfinite(position), opaque(glass, background) & ~np.isnan(metres)
    if not (inside.any() and outside.any()):
        return {}
    counts = np.histogram(position[inside].clip(*POSITION_BINS[[0, -1]]), POSITION_BINS)[0]
    return {
        "layer_position": float(np.median(position[inside])),
        "absrel_layer1": absrel(metres[inside], glass[inside]),
        "absrel_layer2": absrel(metres[inside], background[inside]),
        "absrel_opaque": absrel(metres[outside], glass[outside]),
        "histogram": (counts / counts.sum()).round(4).tolist(),
    }
