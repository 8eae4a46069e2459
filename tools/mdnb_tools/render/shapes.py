"""Our meshes, as Mitsuba's."""

from typing import Any

import numpy as np

from mdnb.core.errors import require
from mdnb_tools.render.geometry import Mesh

mi = require("mitsuba", extra="render")


def shape_of(mesh: Mesh, **parts: Any) -> Any:
    """`parts` describe its `bsdf` and its `emitter`."""
    properties = mi.Properties()
    for name, part in parts.items():
        properties[name] = mi.load_dict(part)
    shape = mi.Mesh("mesh", len(mesh.positions), len(mesh.faces), properties, True, True)
    buffers = mi.traverse(shape)
    buffers["vertex_positions"] = mesh.positions.astype(np.float32).ravel()
    buffers["faces"] = mesh.faces.astype(np.uint32).ravel()
    buffers["vertex_texcoords"] = mesh.uv.astype(np.float32).ravel()
    buffers.update()
    # Set apart, because new positions make Mitsuba recompute the normals.
    buffers["vertex_normals"] = mesh.normals.astype(np.float32).ravel()
    buffers.update()
    return shape


def emitter(glow: tuple[float, ...]) -> dict[str, Any]:
    return {"type": "area", "radiance": {"type": "rgb", "value": list(glow)}}
