"""Turn a room into pictures and exact depth with Mitsuba."""

from functools import cached_property
from typing import Any

import cv2
import numpy as np

from mdnb.core.arrays import Array
from mdnb.core.errors import require
from mdnb_tools.render.geometry import Mesh, join
from mdnb_tools.render.materials import MARKS_METRES, Material
from mdnb_tools.render.rooms import Room
from mdnb_tools.render.shapes import emitter, shape_of

mi = require("mitsuba", extra="render")
oidn = require("mitsuba_oidn", extra="render")

_PATH = {"type": "path", "max_depth": 6, "rr_depth": 3}


def _bitmap(values: Array, metres: float) -> dict[str, Any]:
    return {
        "type": "bitmap",
        "bitmap": mi.Bitmap(np.clip(values, 0, 0.9).astype(np.float32)),
        "raw": True,
        "to_uv": mi.ScalarTransform3f().scale(1 / metres),
    }


def _opaque(material: Material) -> dict[str, Any]:
    texture = _bitmap(material.texture, material.metres)
    glossy = {"type": "roughplastic", "diffuse_reflectance": texture, "alpha": 0.18}
    matte = {"type": "diffuse", "reflectance": texture}
    return {"type": "twosided", "side": glossy if material.glossy else matte}


def _glass(room: Room) -> dict[str, Any]:
    # A thin dielectric does not bend rays, so the room without it is exactly layer 2.
    amplitude = np.sqrt(room.cues.reflection / (2 - room.cues.reflection))
    passed = 1 - room.cues.tint * room.absorption
    return {
        "type": "blendbsdf",
        "weight": _bitmap(room.cues.marks * room.marks, MARKS_METRES),
        "clear": {
            "type": "thindielectric",
            "int_ior": float((1 + amplitude) / (1 - amplitude)),
            "ext_ior": 1.0,
            "specular_transmittance": {"type": "rgb", "value": passed.tolist()},
        },
        "marked": {"type": "twosided", "side": {"type": "diffuse", "reflectance": 0.85}},
    }


def _solid(mesh: Mesh, material: Material) -> Any:
    light = {"emitter": emitter(material.glow)} if material.glow else {}
    return shape_of(mesh, bsdf=_opaque(material), **light)


def _texels(texture: Array, uv: Array, metres: float) -> Array:
    index = np.floor(uv / metres * len(texture)).astype(int) % len(texture)
    return np.asarray(texture[index[..., 1], index[..., 0]])


class Tracer:
    """Renders one room, with its panes or without them."""

    def __init__(self, room: Room, size: tuple[int, int]) -> None:
        mi.set_variant("scalar_rgb")
        self.room, self.size = room, size
        self._solids = {material: join(parts) for material, parts in room.solids.meshes.items()}

    @cached_property
    def _exposure(self) -> float:
        """Metered without the panes, so that a scene and its twin share it."""
        preview = self._light(False, 16, (64, 48)).mean(axis=-1)
        return float(0.24 / np.exp(np.log(preview + 1e-3).mean()))

    def _render(
        self,
        shapes: dict[str, Any],
        integrator: dict[str, Any],
        samples: int,
        size: tuple[int, int],
    ) -> Array:
        camera = self.room.camera
        pose = mi.ScalarTransform4f().look_at(camera.position, camera.target, [0, 1, 0])
        film = {"type": "hdrfilm", "width": size[0], "height": size[1], "rfilter": {"type": "box"}}
        # A single sample goes through the pixel's centre, which is what makes depth exact.
        sampler = {"type": "stratified", "sample_count": samples, "jitter": samples > 1}
        sensor = {"type": "perspective", "fov": camera.fov, "to_world": pose}
        scene = {
            "type": "scene",
            "sensor": {**sensor, "film": film, "sampler": sampler},
            # Mitsuba seeds by block, and would otherwise size its blocks by the number of cores.
            "integrator": {**integrator, "block_size": 32},
        }
        return np.array(mi.render(mi.load_dict(scene | shapes, optimize=False)))

    def _light(self, glazed: bool, samples: int, size: tuple[int, int]) -> Array:
        shapes = {
            f"solid{index}": _solid(mesh, material)
            for index, (material, mesh) in enumerate(self._solids.items())
        }
        if glazed:
            shapes["panes"] = shape_of(join(self.room.panes), bsdf=_glass(self.room))
        if self.room.sky is not None:
            sky = mi.Bitmap(self.room.sky.astype(np.float32))
            shapes["sky"] = {"type": "envmap", "bitmap": sky}
        return self._render(shapes, _PATH, samples, size)

    def _hits(self, meshes: list[Mesh], size: tuple[int, int]) -> list[Array]:
        """Depth (infinite for a miss), face, uv and normal of each pixel's first hit."""
        # One joined shape, because the cost of this integrator grows with the number of shapes.
        shapes = {"all": shape_of(join(meshes), bsdf={"type": "diffuse"})}
        wanted = {"type": "aov", "aovs": "t:depth,p:position,f:prim_index,uv:uv,n:sh_normal"}
        hit, position, face, uv, normal = np.split(
            self._render(shapes, wanted, 1, size), [1, 4, 5, 7], axis=-1
        )
        camera = self.room.camera
        axis = (camera.target - camera.position) / np.linalg.norm(camera.target - camera.position)
        depth = np.where(hit[..., 0] > 0, (position - camera.position) @ axis, np.inf)
        return [depth, face[..., 0], uv, normal]

    def layers(self) -> tuple[Array, Array]:
        """Metres along the optical axis, with the panes and without them; 0 for sky."""
        background = self._hits(list(self._solids.values()), self.size)[0]
        first = np.minimum(self._hits(self.room.panes, self.size)[0], background)
        return np.nan_to_num(first, posinf=0), np.nan_to_num(background, posinf=0)

    @cached_property
    def _guides(self) -> dict[bool, list[Array]]:
        """Noise-free albedo and normals, with and without the pane, which keep denoising sharp."""
        double = 2 * self.size[0], 2 * self.size[1]
        depth, face, uv, normal = self._hits(list(self._solids.values()), double)
        ends = np.cumsum([len(mesh.faces) for mesh in self._solids.values()])
        owner = np.where(np.isfinite(depth), np.searchsorted(ends, face, side="right"), -1)
        albedo = np.ones_like(normal)
        for index, material in enumerate(self._solids):
            seen = owner == index
            albedo[seen] = _texels(material.texture, uv[seen], material.metres).clip(0, 1)
        pane_depth, _, pane_uv, _ = self._hits(self.room.panes, double)
        marks = self.room.cues.marks * _texels(self.room.marks, pane_uv, MARKS_METRES)
        marked = albedo + (1 - albedo) * (marks * (pane_depth < depth))[..., None]
        return {
            glazed: [
                cv2.resize(guide.astype(np.float32), self.size, interpolation=cv2.INTER_AREA)
                for guide in (marked if glazed else albedo, normal)
            ]
            for glazed in (True, False)
        }

    def picture(self, glazed: bool, samples: int) -> Array:
        """Denoised, because noise is strongest behind a pane and a Laplacian would mark it out."""
        noisy = np.ascontiguousarray(self._light(glazed, samples, self.size) * self._exposure, "f4")
        light = oidn.denoise(noisy, *self._guides[glazed], hdr=True)
        toned = 1 - np.exp(-1.3 * np.clip(light, 0, None))
        return np.asarray(np.rint(255 * toned ** (1 / 1.9)), dtype=np.uint8)
