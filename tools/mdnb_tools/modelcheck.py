"""A quick trial of a model on a real photograph with true depth."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mdnb.core.dense import rank_correlation
from mdnb.core.errors import MdnbError
from mdnb.datasets import load_dataset
from mdnb.engine.options import RunOptions
from mdnb.io.images import read_image
from mdnb.models import resident
from mdnb.models.base import Model


class Finding(NamedTuple):
    check: str
    passed: bool
    detail: str


def check_model(model: Model, options: RunOptions) -> Iterator[Finding]:
    """Two passes. A model that cannot load or gives a bad map raises."""
    if model.saved:
        raise MdnbError("Saved maps cannot be run. `mdnb score` checks them as it reads them.")
    (sample,) = load_dataset("middlebury").samples
    assert sample.depth
    image, truth = read_image(sample.image, options.resize), sample.depth.read(sample.size)
    resident.predictor(model, options.runtimes[0])
    yield Finding("loads", True, f"predicts {model.kind}")
    outputs = resident.predict(model, options.runtimes[0], [image], [sample.name])
    outputs += resident.predict(model, options.runtimes[0], [image], [sample.name])
    first, second = (output.layers[0] for output in outputs)
    finite = np.isfinite(first.values).mean()
    yield Finding("finite", finite > 0.9, f"{finite:.1%} of a map of shape {first.values.shape}")
    disparity, again = (each.resized(sample.size).disparity() for each in (first, second))
    drift = float(np.abs(disparity - again).max() / (np.ptp(disparity) or 1))
    yield Finding("repeats", drift < 1e-3, f"two runs differ by {drift:.2%} of the range")
    correlation = rank_correlation(disparity, truth)
    turned = {
        "mirrored": disparity[:, ::-1],
        "upside down": disparity[::-1],
        "turned half round": disparity[::-1, ::-1],
    }
    better = [
        how
        for how, values in turned.items()
        if abs(rank_correlation(values, truth)) > abs(correlation) + 0.02
    ]
    detail = f"rank correlation with true disparity {correlation:.2f}"
    hint = f"; it fits better {better[0]}" if better else ""
    yield Finding("lines up", abs(correlation) > 0.6 and not better, detail + hint)
    verdict = "confirmed" if correlation > 0 else "contradicted; check --larger"
    yield Finding("direction", correlation > 0, f"larger is {first.larger}: {verdict}")
