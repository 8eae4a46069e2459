"""The CC0 furniture, textures and skies, read from where Debian installs them."""

import io
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from mdnb.core.arrays import Array
from mdnb.core.errors import MdnbError, require
from mdnb_tools.render.geometry import Mesh
from mdnb_tools.render.materials import Material

FURNITURE = "sweethome3d/furniture/BlendSwap-CC-0.sh3f"
SKIES = "blender/datafiles/studiolights/world"
_HALF_TURN = np.array([-1, 1, -1])  # the models face +z, and our pieces -z
_CENTIMETRES = 100


def check_installed(root: Path) -> None:
    for part in (FURNITURE, SKIES):
        if not (root / part).exists():
            raise MdnbError(
                f"{root / part} is missing. Install Debian's sweethome3d-furniture and "
                "blender-data, or unpack them anywhere and give their usr/share as --assets."
            )


def linear(picture: Image.Image) -> Array:
    return (np.asarray(picture.convert("RGB"), np.float32) / 255) ** 2.2


@cache
def texture(root: Path, name: str) -> Array:
    with zipfile.ZipFile(root / FURNITURE) as archive:
        return linear(Image.open(archive.open(f"blendswap-cc-0/{name}")))


@cache
def sky(root: Path, name: str) -> Array:
    """A panorama whose upper half has a mean radiance of 1."""
    # Not with Mitsuba's reader, which waits for ever when it has one thread.
    with require("OpenEXR", extra="render").File(str(root / SKIES / f"{name}.exr")) as file:
        (colours,) = file.channels().values()
        radiance = colours.pixels[..., :3].astype(np.float32).clip(0)
    return np.asarray(radiance / radiance[: len(radiance) // 2].mean())


@cache
def model(root: Path, name: str) -> list[tuple[Material, Mesh]]:
    """In metres, standing on the origin. Every part is opaque, so that all glass is labelled."""
    folder = f"blendswap-cc-0/{name}/"
    with zipfile.ZipFile(root / FURNITURE) as archive:
        members = (member for member in archive.namelist() if member.startswith(folder))
        files = {member.removeprefix(folder): archive.read(member) for member in members}
    loaded = require("trimesh", extra="render").load_scene(
        io.BytesIO(files[f"{name}.obj"]), "obj", resolver=files, process=False
    )
    low, high = loaded.bounds
    foot = np.array([(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2])
    parts = []
    for _, part in sorted(loaded.geometry.items()):
        look, uv = part.visual.material, part.visual.uv
        if look.image is None or uv is None:
            colours = np.broadcast_to((look.diffuse[:3] / 255) ** 2.2, (2, 2, 3))
            uv = np.zeros((len(part.vertices), 2))
        else:
            colours = linear(look.image)
        material = Material(colours, roughness=0.3 if look.specular[0] > 60 else 0.7)
        positions = (part.vertices - foot) * _HALF_TURN / _CENTIMETRES
        normals = part.vertex_normals * _HALF_TURN
        parts.append((material, Mesh(positions, normals, np.array(uv), np.array(part.faces))))
    return parts
