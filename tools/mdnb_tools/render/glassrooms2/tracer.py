"""Mitsuba, as two questions about many rays: what do they hit, and what light do they see?"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError, require
from mdnb_tools.render.geometry import Mesh, join
from mdnb_tools.render.materials import Material
from mdnb_tools.render.shapes import emitter, shape_of

mi = require("mitsuba", extra="render")
dr = require("drjit", extra="render")
_VARIANT = "llvm_ad_rgb"
_OLDEST_LLVM = 16


class Rays(NamedTuple):
    origins: Array
    directions: Array  # of unit length

    def where(self, chosen: Array) -> "Rays":
        return Rays(self.origins[chosen], self.directions[chosen])

    def at(self, distances: Array) -> Array:
        return np.asarray(self.origins + distances[:, None] * self.directions)


class Hits(NamedTuple):
    distance: Array  # infinite for a miss
    normal: Array
    uv: Array
    entering: Array  # whether the ray meets the outside of the face


def start() -> None:
    """Mitsuba's variant is set for a thread, so every scene calls this first."""
    if not dr.has_backend(dr.JitBackend.LLVM) or dr.detail.llvm_version()[0] < _OLDEST_LLVM:
        raise MdnbError("GlassRooms 2 is traced with LLVM. Install version 19 (Debian: libllvm19).")
    mi.set_variant(_VARIANT)
    _register_atlas()


def _wrapped(index: Any, count: Any) -> Any:
    """For an index at most one step outside. `%` would divide by zero on rays that have ended."""
    index = mi.Int(index)
    return dr.select(index < 0, count - 1, dr.select(index >= count, 0, index))


@cache
def _register_atlas() -> None:
    class Atlas(mi.Texture):  # type: ignore[misc,name-defined]
        """Every material's texture behind one lookup, so that all scenes share compiled code."""

        def __init__(self, properties: Any) -> None:
            super().__init__(properties)

        def fill(self, textures: Sequence[Array], owner: Array) -> None:
            """`owner` gives each face's place among the textures."""
            shapes = np.array([texture.shape[:2] for texture in textures])
            starts = np.cumsum(shapes.prod(axis=1)) - shapes.prod(axis=1)
            texels = np.concatenate([texture.ravel() for texture in textures], dtype=np.float32)
            self.texels = mi.Float(texels.clip(0.005, 0.88))
            self.layout = mi.Int(np.c_[starts, shapes][owner].astype(np.int32).ravel())

        def eval(self, si: Any, active: Any = True) -> Any:
            first, rows, columns = dr.gather(mi.Vector3i, self.layout, si.prim_index, active)
            x = (si.uv.x - dr.floor(si.uv.x)) * columns - 0.5
            y = (dr.ceil(si.uv.y) - si.uv.y) * rows - 0.5
            colour = mi.Color3f(0)
            for column in (dr.floor(x), dr.floor(x) + 1):
                for row in (dr.floor(y), dr.floor(y) + 1):
                    index = first + _wrapped(row, rows) * columns + _wrapped(column, columns)
                    weight = (1 - abs(x - column)) * (1 - abs(y - row))
                    colour += weight * dr.gather(mi.Color3f, self.texels, index, active)
            return colour

        def mean(self) -> float:
            return 0.5

    mi.register_texture("atlas", Atlas)


def _vectors(values: Array) -> Any:
    return mi.Vector3f(*(mi.Float(np.ascontiguousarray(axis, np.float32)) for axis in values.T))


def _array(vectors: Any) -> Array:
    return np.stack([np.array(axis) for axis in vectors], axis=1)


class Surfaces:
    """Meshes that rays can hit."""

    def __init__(self, shapes: Iterable[Any]) -> None:
        named = {f"shape{index}": shape for index, shape in enumerate(shapes)}
        self._scene = mi.load_dict({"type": "scene", **named}, optimize=False)

    @classmethod
    def of(cls, meshes: Sequence[Mesh]) -> "Surfaces":
        return cls([shape_of(join(meshes))])

    def _intersect(self, rays: Rays) -> Any:
        return self._scene.ray_intersect(mi.Ray3f(*map(_vectors, rays)))

    def distances(self, rays: Rays) -> Array:
        return np.array(self._intersect(rays).t)

    def hits(self, rays: Rays) -> Hits:
        found = self._intersect(rays)
        parts = found.t, found.sh_frame.n, found.uv, dr.dot(found.n, found.to_world(found.wi)) > 0
        dr.eval(parts)
        return Hits(np.array(parts[0]), _array(parts[1]), _array(parts[2]), np.array(parts[3]))


class World(Surfaces):
    """All that is opaque, with its lamps and its sky."""

    def __init__(self, meshes: Mapping[Material, Sequence[Mesh]], sky: Array | None) -> None:
        joined = {material: join(parts) for material, parts in meshes.items()}
        lit = {material: mesh for material, mesh in joined.items() if not material.glow}
        owner = np.repeat(np.arange(len(lit)), [len(mesh.faces) for mesh in lit.values()])
        atlas = mi.load_dict({"type": "atlas"})
        atlas.fill([material.texture for material in lit], owner)
        finish = {
            name: {"type": "mesh_attribute", "name": f"face_{name}"}
            for name in ("roughness", "metallic")
        }
        bsdf = {"type": "twosided", "side": {"type": "principled", "base_color": atlas, **finish}}
        scaled = [Mesh(m.positions, m.normals, m.uv / of.metres, m.faces) for of, m in lit.items()]
        solids = shape_of(join(scaled), bsdf=bsdf)
        solids.add_attribute("face_roughness", 1, np.array([m.roughness for m in lit])[owner])
        solids.add_attribute("face_metallic", 1, np.array([1.0 * m.metal for m in lit])[owner])
        lights = [
            shape_of(mesh, emitter=emitter(of.glow)) for of, mesh in joined.items() if of.glow
        ]
        if sky is not None:
            lights.append({"type": "envmap", "bitmap": mi.Bitmap(sky.astype(np.float32))})
        super().__init__([solids, *lights])
        self._paths = mi.load_dict({"type": "path", "max_depth": 5, "rr_depth": 3})

    def guides(self, rays: Rays) -> tuple[Array, Array]:
        """The colour and the normal where each ray lands, which keep denoising sharp."""
        found = self._intersect(rays)
        colour = found.bsdf().eval_diffuse_reflectance(found)
        parts = dr.select(found.is_valid(), colour, 1), found.sh_frame.n * dr.sign(found.wi.z)
        dr.eval(parts)
        return _array(parts[0]), _array(parts[1])

    def light(self, rays: Rays, paths: int, brightest: float) -> Array:
        """The mean radiance of some paths from each ray. A cap keeps stray paths from flaring."""
        ray, sampler = mi.Ray3f(*map(_vectors, rays)), mi.load_dict({"type": "independent"})
        total = np.zeros(rays.origins.shape, np.float32)
        for seed in range(paths):
            sampler.seed(seed, len(total))
            radiance = self._paths.sample(self._scene, sampler, mi.RayDifferential3f(ray))[0]
            dr.eval(radiance)
            total += np.nan_to_num(_array(radiance)).clip(0, brightest)
        return total / paths
