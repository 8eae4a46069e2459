"""Triangle meshes in metres, y up, gathered by material."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from mdnb.core.arrays import Array
from mdnb_tools.render.materials import Material

Span = tuple[float, float]
_BOX_FACES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]


@dataclass(frozen=True)
class Mesh:
    positions: Array
    normals: Array
    uv: Array
    faces: Array


def quad(corners: Array | Sequence[Sequence[float]]) -> Mesh:
    """Four corners, counter-clockwise from the front, with texture coordinates in metres."""
    points = np.asarray(corners, dtype=float)
    normal = np.cross(points[1] - points[0], points[3] - points[0])
    normal /= np.linalg.norm(normal)
    axes = [[2, 1], [0, 2], [0, 1]][int(np.abs(normal).argmax())]
    return Mesh(points, np.tile(normal, (4, 1)), points[:, axes], np.array([[0, 1, 2], [0, 2, 3]]))


def facing_camera(x: Span, y: Span, z: float) -> Mesh:
    """An upright rectangle whose front is towards -z."""
    return quad([(x[1], y[0], z), (x[0], y[0], z), (x[0], y[1], z), (x[1], y[1], z)])


def grid_faces(rows: int, columns: int) -> Array:
    """Two triangles for each cell of a grid of points that are listed row by row."""
    first = np.arange((rows - 1) * columns).reshape(-1, columns)[:, :-1].reshape(-1, 1)
    triangles = np.array([[0, columns, 1], [1, columns, columns + 1]])
    return np.concatenate([first + corners for corners in triangles])


def join(meshes: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0] + [len(mesh.positions) for mesh in meshes[:-1]])
    return Mesh(
        np.concatenate([mesh.positions for mesh in meshes]),
        np.concatenate([mesh.normals for mesh in meshes]),
        np.concatenate([mesh.uv for mesh in meshes]),
        np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts, strict=True)]),
    )


@dataclass
class Builder:
    """Adds shapes in a local frame; `at` gives another frame that adds to the same meshes."""

    meshes: dict[Material, list[Mesh]] = field(default_factory=lambda: defaultdict(list))
    origin: Array = field(default_factory=lambda: np.zeros(3))
    angle: float = 0.0

    def at(self, x: float, y: float, z: float, angle: float = 0.0) -> "Builder":
        return Builder(
            self.meshes, self.origin + self._turn(np.array([x, y, z])), self.angle + angle
        )

    def _turn(self, vectors: Array) -> Array:
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        return np.asarray(vectors @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]]))

    def add(self, material: Material, mesh: Mesh) -> None:
        positions = self._turn(mesh.positions) + self.origin
        self.meshes[material].append(Mesh(positions, self._turn(mesh.normals), mesh.uv, mesh.faces))

    def box(self, material: Material, x: Span, y: Span, z: Span) -> None:
        if min(high - low for low, high in (x, y, z)) <= 0:
            return
        corners = np.array([(a, b, c) for a in x for b in y for c in z])
        for face in _BOX_FACES:
            self.add(material, quad(corners[face]))

    def lathe(self, material: Material, profile: Array | Sequence[Span], sides: int = 16) -> None:
        """A solid of revolution through (radius, height) points, from the bottom up."""
        radius, height = np.asarray(profile).T[:, :, None]
        ring = sides + 1
        turn = np.linspace(0, 2 * np.pi, ring)

        def sweep(out: Array, up: Array) -> Array:
            parts = out * np.cos(turn), up + 0 * turn, out * np.sin(turn)
            return np.stack(parts, -1).reshape(-1, 3)

        normals = sweep(np.gradient(height, axis=0), -np.gradient(radius, axis=0))
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        uv = np.stack([turn * radius.max() + 0 * height, height + 0 * turn], -1).reshape(-1, 2)
        self.add(material, Mesh(sweep(radius, height), normals, uv, grid_faces(len(radius), ring)))

    def post(self, material: Material, radius: float, y: Span) -> None:
        low, high = y
        side = [(radius, height) for height in (low, low + 1e-3, high - 1e-3, high)]
        self.lathe(material, [(1e-3, low), *side, (radius - 1e-3, high), (1e-3, high)])

    def ball(self, material: Material, radius: float, height: float) -> None:
        arc = np.linspace(0.02, np.pi - 0.02, 10)
        self.lathe(material, np.stack([radius * np.sin(arc), height - radius * np.cos(arc)], 1))

    def leaves(self, rng: Generator, material: Material, radius: float, height: float) -> None:
        self.ball(material, 0.72 * radius, height)
        for direction in rng.normal(size=(260, 3)):
            centre = direction / np.linalg.norm(direction) * radius * rng.uniform(0.7, 1)
            a, b = rng.normal(size=(2, 3)) * radius * 0.1
            self.add(material, quad(centre + np.array([a, b, -a, -b]) + (0, height, 0)))
