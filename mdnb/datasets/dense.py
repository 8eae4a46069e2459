"""Find the images and true depth of the dense datasets, in each of their layouts."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from mdnb.core.errors import MdnbError
from mdnb.datasets import truth
from mdnb.datasets.sample import Dataset, Sample, stratified, unique_names
from mdnb.io import images, maps
from mdnb.io.files import visible_files
from mdnb.io.fingerprints import Fingerprints

# Each layout gives a pattern for its images and one for its depth; equal groups make a sample.
_DRIVE = r"([^/]+_sync)"
_LAYOUTS = {
    "nyu": (r"([^/]+)/rgb_(\d+)\.(?:png|jpg)", r"([^/]+)/(?:sync_)?depth_(\d+)\.png"),
    "kitti": (
        _DRIVE + r"/image_02/data/(\d+)\.png",
        _DRIVE + r"/proj_depth/groundtruth/image_02/(\d+)\.png",
    ),
    "eth3d": (
        r"([^/]+)/images/dslr_images/([^/]+)\.jpg",
        r"([^/]+)/ground_truth_depth/dslr_images/([^/]+)\.jpg",
    ),
}
_PLAIN = tuple(
    rf"{folder}/()(.+)(?:{'|'.join(map(re.escape, suffixes))})"
    for folder, suffixes in (("rgb", images.SUFFIXES), ("depth", maps.SUFFIXES))
)
_PROTOCOLS = {"nyu": truth.NYU, "kitti": truth.KITTI, "eth3d": truth.ETH3D}


def _matches(
    pattern: str, paths: list[str], report: Callable[[str], None]
) -> dict[tuple[str, ...], str]:
    found: dict[tuple[str, ...], str] = {}
    for path in paths:
        match = re.search(rf"(?:^|/){pattern}$", path, re.IGNORECASE)
        if match and found.setdefault(match.groups(), path) != path:
            report(f"{path}: {found[match.groups()]} is the same frame")
    return found


def read_dense(kind: str, name: str, folder: Path) -> Dataset:
    # The folder's own name is in front, because it may be the scene or drive of a layout.
    paths = [f"{folder.name}/{path}" for path in visible_files(folder)]
    if kind == "nyu":  # the usual download holds the training split too
        paths = [path for path in paths if "/test/" in path] or paths
    problems: list[str] = []
    native = bool(_matches(_LAYOUTS[kind][0], paths, lambda _: None))
    pictures, depths = (
        _matches(pattern, paths, problems.append)
        for pattern in (_LAYOUTS[kind] if native else _PLAIN)
    )
    if not pictures:
        raise MdnbError(f"{folder} holds neither {kind}'s own layout nor rgb/ and depth/ folders.")
    problems += [f"{depths[key]}: its image is missing" for key in sorted(depths.keys() - pictures)]
    if not (native and kind == "kitti"):  # 45 of KITTI's 697 test frames have no depth
        problems += [
            f"{pictures[key]}: it has no depth" for key in sorted(pictures.keys() - depths)
        ]
    keys = sorted(pictures.keys() & depths)
    # Named by scene and stem, so that a name does not depend on how the archive was unpacked.
    short = [
        posixpath.join(k[0], posixpath.basename(pictures[k])) if native else f"{k[1]}.x"
        for k in keys
    ]
    fingerprints, protocol, samples = Fingerprints(folder), _PROTOCOLS[kind], []
    for key, unique in zip(keys, unique_names(short), strict=True):
        image, depth = folder.parent / pictures[key], folder.parent / depths[key]
        try:
            sample = Sample(unique, image, fingerprints.size(image), group=key[0])
            samples.append(replace(sample, depth=truth.DepthFile(depth, protocol)))
        except MdnbError as error:
            problems.append(str(error))
    crop = protocol.crops[0] if native else "none"
    return Dataset(name, stratified(samples), fingerprints, crop=crop, problems=problems)


def read_middlebury(name: str, folder: Path) -> Dataset:
    """The one real photograph with true depth that comes with scikit-image."""
    fingerprints, image = Fingerprints(folder), folder / "motorcycle_left.png"
    depth = truth.DepthFile(folder / "motorcycle_disp.npz", truth.MIDDLEBURY)
    sample = Sample("motorcycle", image, fingerprints.size(image), depth=depth)
    return Dataset(name, (sample,), fingerprints)


def read_frames(name: str, folder: Path) -> Dataset:
    """Images without labels, in the order of their names."""
    paths = [path for path in visible_files(folder) if path.lower().endswith(images.SUFFIXES)]
    fingerprints = Fingerprints(folder)
    samples = tuple(
        Sample(unique, folder / path, fingerprints.size(folder / path))
        for path, unique in zip(paths, unique_names(paths), strict=True)
    )
    return Dataset(name, samples, fingerprints)
