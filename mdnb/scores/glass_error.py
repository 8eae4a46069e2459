"""One map's error on the glass, where the truth is the first surface and there is a mask."""

from mdnb.core import dense
from mdnb.core.prediction import Prediction
from mdnb.datasets.sample import Sample
from mdnb.engine.readouts import Readout
from mdnb.scores.base import Metric, Score


def _read(sample: Sample, prediction: Prediction) -> dict[str, float]:
    first = prediction.layers[0]
    assert sample.depth
    truth, glass, rules = sample.depth.read(sample.size), sample.glass(), sample.depth.protocol
    fitted_on, scored_on = (truth > 0) & ~glass, (truth > 0) & glass
    if not (fitted_on.any() and scored_on.any()):
        return {}
    space, limits = dense.natural_alignment(first.kind), (rules.nearest, rules.farthest)
    metres = dense.aligned(first.resized(sample.size), truth, fitted_on, space, limits)
    return {"absrel_glass": float(dense.relative_error(metres, truth)[scored_on].mean())}


SCORE = Score(
    {"absrel_glass": Metric("ratio", "lower")},
    Readout("glass-error", _read, ("depth", "mask"), version=1),
    lacking="no true depth on the glass, or none off it",
)
