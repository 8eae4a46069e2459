"""Turn frames of KITTI's object benchmark into `rgb/` and `depth/`, by projecting their LiDAR.

Usage: kitti_lidar.py OBJECT_FOLDER OUT. Then `mdnb eval --dataset kitti:OUT`.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
from PIL import Image


def projected(scan, calibration, size):
    """Metres at the pixels that the scan's points fall on, and 0 elsewhere."""
    matrices = {
        key: np.array(numbers.split(), float).reshape(3, -1)
        for key, numbers in (line.split(":") for line in calibration.strip().splitlines())
    }
    points = np.fromfile(scan, np.float32).reshape(-1, 4).T
    points[3] = 1  # in place of the reflectance
    in_camera = matrices["R0_rect"] @ matrices["Tr_velo_to_cam"] @ points
    u, v, z = matrices["P2"] @ np.vstack([in_camera, points[3]])
    ahead = z > 1
    x, y, z = np.rint(u[ahead] / z[ahead]), np.rint(v[ahead] / z[ahead]), z[ahead]
    width, height = size
    seen = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    depth = np.full((height, width), np.inf)
    np.minimum.at(depth, (y[seen].astype(int), x[seen].astype(int)), z[seen])
    return np.nan_to_num(depth, posinf=0)


def main(source, out):
    for part in ("rgb", "depth"):
        (out / part).mkdir(parents=True)
    for scan in sorted(source.glob("*/velodyne/*.bin")):
        split, name = scan.parents[1], f"{scan.parents[1].name}-{scan.stem}.png"
        image, calibration = split / f"image_2/{scan.stem}.png", split / f"calib/{scan.stem}.txt"
        metres = projected(scan, calibration.read_text(), Image.open(image).size)
        Image.fromarray(np.rint(256 * metres).astype(np.uint16)).save(out / "depth" / name)
        shutil.copyfile(image, out / "rgb" / name)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
