"""A toy method: layer 1 is the RGB map, mirrored."""

from mdnb.core.depthmap import DepthMap, Prediction
from mdnb.methods.base import Method, Passes


def predict(passes: Passes) -> Prediction:
    rgb = passes.map("rgb")
    return Prediction((DepthMap(rgb.values[:, ::-1].copy(), rgb.kind), rgb))


METHOD = Method("mirror", predict)
