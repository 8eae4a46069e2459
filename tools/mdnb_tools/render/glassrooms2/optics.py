"""The light that reaches the camera, with glass and without.

What comes through the glass and what each sheet reflects are traced and denoised apart, and added
with Fresnel's weights. So reflections stay sharp, and a scene has the same render noise as its
twin. The glass does not change how the rooms are lit, and reflects only what is opaque.
"""

from functools import cached_property

import numpy as np

from mdnb.core.arrays import Array
from mdnb.core.errors import require
from mdnb_tools.render.glassrooms2.camera import ROTATED_GRID, Camera
from mdnb_tools.render.glassrooms2.glass import RELIEF_METRES, Glass
from mdnb_tools.render.glassrooms2.tracer import Hits, Rays, Surfaces, World
from mdnb_tools.render.materials import MARKS_METRES

oidn = require("mitsuba_oidn", extra="render")
_STEP = 1e-4  # metres past a surface from which a ray goes on
_REFLECTING_SHEETS = 3
_MOST_SURFACES = 16
_INDEX = 1.5
_BRIGHTEST = 40.0  # a lit room has a radiance of about 0.5
Crossing = tuple[Array, Hits]


def crossings(rays: Rays, world: World, sheets: Surfaces, solid: bool) -> list[Crossing]:
    """For the first glass on the unbent rays, then the second: which rays meet it, and where.

    A thin sheet counts once, and so does a body's wall: where the ray enters it.
    """
    limit, travelled = world.distances(rays), np.zeros(len(rays.origins), np.float32)
    active, found = np.arange(len(limit)), []
    for step in range(_MOST_SURFACES):
        own = rays.where(active)
        hits = sheets.hits(Rays(own.at(travelled[active]), own.directions))
        hits = hits._replace(distance=hits.distance + travelled[active])
        met = hits.distance < limit[active]
        active, hits = active[met], Hits(*(part[met] for part in hits))
        if not len(active):
            break
        travelled[active] = hits.distance + _STEP
        if not solid or step % 2 == 0:
            found.append((active, hits))
    return found


def _dot(first: Array, second: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", first, second)[:, None])


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.sqrt(_dot(vectors, vectors)))


def _reflectance(head_on: float, cosine: Array) -> Array:
    """Of a sheet's two faces together, each by Schlick's form of Fresnel's equations."""
    if not head_on:
        return np.zeros_like(cosine)
    face = head_on / (2 - head_on)
    slanted = face + (1 - face) * (1 - cosine) ** 5
    return np.asarray(2 * slanted / (1 + slanted))


def _texels(texture: Array, uv: Array, metres: float) -> Array:
    column, row = (np.floor(uv / metres * len(texture)).astype(int) % len(texture)).T
    return np.asarray(texture[-1 - row, column], np.float32)


def refracted(rays: Rays, world: World, bodies: Surfaces) -> Rays:
    """The rays as they leave the last body, by Snell's law."""
    origins, directions = rays.origins.copy(), rays.directions.copy()
    active = np.arange(len(origins))
    for _ in range(_MOST_SURFACES):
        own = Rays(origins[active], directions[active])
        hits = bodies.hits(own)
        met = hits.distance < world.distances(own)
        if not met.any():
            break
        active, own, hits = active[met], own.where(met), Hits(*(part[met] for part in hits))
        facing = -hits.normal * np.sign(_dot(hits.normal, own.directions))
        cosine = -_dot(facing, own.directions)
        ratio = np.where(hits.entering, 1 / _INDEX, _INDEX)[:, None]
        square = 1 - ratio**2 * (1 - cosine**2)
        passed = ratio * own.directions + (ratio * cosine - np.sqrt(square.clip(0))) * facing
        directions[active] = np.where(square < 0, own.directions + 2 * cosine * facing, passed)
        origins[active] = own.at(hits.distance) + _STEP * directions[active]
    return Rays(origins, directions)


class Exposure:
    """One view of a world. `paths` is the number that are traced for each of a pixel's rays."""

    def __init__(self, world: World, sheets: Surfaces, camera: Camera, paths: int) -> None:
        self._world, self._sheets, self._paths = world, sheets, paths
        self._rays, self._size = camera.rays(ROTATED_GRID), camera.size
        self._all = np.arange(len(self._rays.origins))
        self._reflections: dict[int, Array] = {}

    def _pixels(self, values: Array, chosen: Array) -> Array:
        """Each pixel's mean of the values of the `chosen` rays, and of 0 for the others."""
        every = np.zeros((len(self._all), values.shape[1]), np.float32)
        every[chosen] = values
        shape = *self._size[::-1], len(ROTATED_GRID), values.shape[1]
        return np.asarray(np.einsum("ijkl->ijl", every.reshape(shape)) / len(ROTATED_GRID))

    def _seen(self, rays: Rays, chosen: Array, paths: int) -> Array:
        """Each pixel's denoised light along those of its rays that are `chosen`."""
        share = self._pixels(np.ones((len(chosen), 1)), chosen).clip(1e-6)
        parts = self._world.light(rays, paths, _BRIGHTEST), *self._world.guides(rays)
        noisy, albedo, normal = (self._pixels(part, chosen) / share for part in parts)
        return np.asarray(
            oidn.denoise(
                noisy, albedo, normal, hdr=True, clean_aux=True, quality=oidn.Quality.Balanced
            )
        )

    @cached_property
    def without_glass(self) -> Array:
        return self._seen(self._rays, self._all, self._paths)

    def _ambient(self, chosen: Array, mirrored: Array) -> Array:
        """The light that marks scatter: the mean of what is seen on both sides of the glass."""
        on_glass = chosen // len(ROTATED_GRID)
        sides = [side.reshape(-1, 3)[on_glass] for side in (self.without_glass, mirrored)]
        return np.asarray(np.mean(np.clip(sides, 0, _BRIGHTEST / 10), axis=(0, 1)))

    def _reflected(self, number: int, chosen: Array, hits: Hits, paths: int) -> Array:
        if number not in self._reflections:
            own = self._rays.where(chosen)
            mirrored = own.directions - 2 * _dot(own.directions, hits.normal) * hits.normal
            self._reflections[number] = self._seen(
                Rays(own.at(hits.distance), mirrored), chosen, paths
            )
        return self._reflections[number]

    def _transmitted(self, glass: Glass, chosen: Array, hits: Hits) -> Array:
        own = self._rays.where(chosen)
        if glass.solid:
            bent = refracted(own, self._world, self._sheets)
        elif glass.relief is not None:
            turn = np.pad(_texels(glass.relief, hits.uv, RELIEF_METRES), ((0, 0), (0, 1)))
            bent = Rays(own.at(hits.distance), _unit(own.directions + turn))
        else:
            return self.without_glass
        share = self._pixels(np.ones((len(chosen), 1)), chosen)
        seen = self._seen(bent, chosen, self._paths)
        return np.asarray(share * seen + (1 - share) * self.without_glass)

    def with_glass(self, glass: Glass) -> Array:
        met = crossings(self._rays, self._world, self._sheets, glass.solid)
        light, passing = np.zeros_like(self.without_glass), np.ones((len(self._all), 3), np.float32)
        for number, (chosen, hits) in enumerate(met):
            weight, mirrored = passing[chosen], np.zeros_like(light)
            if number < _REFLECTING_SHEETS and (glass.reflection or glass.marks is not None):
                paths = self._paths if glass.reflection > 0.2 else 1
                mirrored = self._reflected(number, chosen, hits, paths)
            if number == 0 and glass.marks is not None:
                colour, cover = np.split(_texels(glass.marks, hits.uv, MARKS_METRES), [3], axis=1)
                light += self._pixels(cover * colour * self._ambient(chosen, mirrored), chosen)
                weight *= 1 - cover
            cosine = np.abs(_dot(self._rays.directions[chosen], hits.normal))
            reflected = _reflectance(glass.reflection, cosine)
            light += self._pixels(weight * reflected, chosen) * mirrored
            passing[chosen] = weight * (1 - reflected) * (1 - glass.absorption)
        behind = self._transmitted(glass, *met[0])
        return np.asarray(light + self._pixels(passing, self._all) * behind)
