"""Ray geometry that shares no code with the renderer."""

import numpy as np
from scipy.spatial.transform import Rotation


def pixel_directions(camera):
    """Through each pixel's centre, scaled so that a distance along one is a depth."""
    x, y, z = np.subtract(camera["target"], camera["position"])
    yaw, pitch = np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))
    pose = Rotation.from_euler("YXZ", [yaw, -pitch, np.radians(camera["roll"])])
    width, height = camera["size"]
    focal = max(width, height) / 2 / np.tan(np.radians(camera["fov"] / 2))
    rows, columns = np.mgrid[:height, :width] + 0.5
    left, up = (width / 2 - columns) / focal, (height / 2 - rows) / focal
    return np.stack([left, up, np.ones_like(up)], -1) @ pose.as_matrix().T


def distances_to_triangles(origin, direction, mesh, fronts_only=False):
    """Solves origin + t direction = a + u (b - a) + v (c - a) for every triangle."""
    a, b, c = mesh.positions[mesh.faces].transpose(1, 0, 2)
    normal = np.cross(b - a, c - a)
    facing, swept = -normal @ direction, np.cross(origin - a, direction)
    with np.errstate(divide="ignore", invalid="ignore"):
        t = ((origin - a) * normal).sum(axis=1) / facing
        u, v = ((c - a) * swept).sum(axis=1) / facing, -((b - a) * swept).sum(axis=1) / facing
        hit = (t > 0) & (u >= 0) & (v >= 0) & (u + v <= 1)
    return t[hit & (facing > 0)] if fronts_only else t[hit]
