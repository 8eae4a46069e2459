"""The true depths of a view, and LayeredDepth's tuples drawn from them."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from mdnb.core.arrays import Array
from mdnb.datasets.tuples import LAYERS
from mdnb_tools.render.glassrooms2.camera import Camera
from mdnb_tools.render.glassrooms2.optics import crossings
from mdnb_tools.render.glassrooms2.tracer import Surfaces, World
from mdnb_tools.render.pairs import MARGIN

TUPLES_PER_SIZE = 10


class Depths(NamedTuple):
    """Metres along the optical axis, on the unbent ray through each pixel's centre. 0 is none."""

    glass: list[Array]  # the first surface of glass, the second, and so on
    opaque: Array

    @property
    def mask(self) -> Array:
        return self.glass[0] > 0 if self.glass else np.zeros(self.opaque.shape, bool)

    @property
    def first(self) -> Array:
        return np.where(self.mask, self.glass[0], self.opaque) if self.glass else self.opaque

    def ordered(self) -> Array:
        """Every surface in turn, the opaque one included, as (layers, rows, columns)."""
        stack = np.array([*self.glass, np.zeros_like(self.opaque)])
        np.put_along_axis(stack, (stack > 0).sum(axis=0)[None], self.opaque[None], axis=0)
        return stack


def true_depths(camera: Camera, world: World, sheets: Surfaces, solid: bool) -> Depths:
    rays, shape = camera.rays(), camera.size[::-1]
    along_axis, glass = rays.directions @ camera.forward, []
    for chosen, hits in crossings(rays, world, sheets, solid):
        layer = np.zeros(len(along_axis))
        layer[chosen] = hits.distance * along_axis[chosen]
        glass.append(layer.reshape(shape))
    opaque = np.nan_to_num(world.distances(rays) * along_axis, posinf=0)
    return Depths(glass, opaque.reshape(shape))


def _tuples(points: Array, depths: Array, size: int, rng: Generator) -> list[dict[str, Any]]:
    drawn = rng.integers(len(depths), size=(5000, size))
    drawn = np.take_along_axis(drawn, depths[drawn].argsort(axis=1), axis=1)
    apart = (depths[drawn[:, 1:]] > MARGIN * depths[drawn[:, :-1]]).all(axis=1)
    return [
        {f"p{place}": point for place, point in enumerate(members.tolist(), 1)} | {"is_real": True}
        for members in points[drawn[apart][:TUPLES_PER_SIZE]]
    ]


def draw_tuples(truth: Depths, rng: Generator) -> dict[str, Any]:
    """Real tuples, listed from near to far, on points that are clear of every depth edge."""
    stack, window = truth.ordered()[: len(LAYERS)], np.ones((5, 5), np.uint8)
    smooth = [cv2.dilate(layer, window) <= 1.05 * cv2.erode(layer, window) for layer in stack]
    layer, y, x = np.nonzero((stack > 0) & np.all(smooth, axis=0))
    points, depths = np.c_[x, y, np.array(LAYERS)[layer]], stack[layer, y, x]
    return {
        section: {
            name: _tuples(points[allowed], depths[allowed], size, rng)
            for name, size in {"pairs": 2, "trips": 3, "quads": 4}.items()
        }
        for section, allowed in {"layer_first": layer == 0, "layer_all": layer >= 0}.items()
    }
