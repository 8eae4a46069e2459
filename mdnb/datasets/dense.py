"""Find the images and true depth of the dense datasets, in each of their layouts."""

import contextlib
import posixpath
import re
from dataclasses import replace
from pathlib import Path

from mdnb.core.errors import MdnbError, require, some
from mdnb.datasets import truth
from mdnb.datasets.nyumat import unpacked_if_matlab
from mdnb.datasets.sample import Dataset, Sample, listing, stratified, unique_names
from mdnb.io import images, maps
from mdnb.io.files import passed_over, visible_files
from mdnb.io.fingerprints import Fingerprints

# Each layout gives a pattern for its images and one for its depth; equal groups make a sample.
_DRIVE = r"([^/]+_sync)"
_SELECTION = (  # KITTI's val_selection_cropped, which is cut to 1216x352 already
    rf"image/{_DRIVE}_image_(\d+_image_0[23])\.(?:png|jpe?g)",
    rf"groundtruth_depth/{_DRIVE}_groundtruth_depth_(\d+_image_0[23])\.png",
)
_LAYOUTS = {
    "nyu": [(r"([^/]+)/rgb_(\d+)\.(?:png|jpg)", r"([^/]+)/(?:sync_)?depth_(\d+)\.png")],
    "kitti": [
        (
            _DRIVE + r"/image_02/data/(\d+)\.(?:png|jpe?g)",
            _DRIVE + r"/proj_depth/groundtruth/image_02/(\d+)\.png",
        ),
        _SELECTION,
    ],
    "eth3d": [
        (
            r"([^/]+)/images/dslr_images/([^/]+)\.jpg",
            r"([^/]+)/ground_truth_depth/dslr_images/([^/]+)\.jpg",
        )
    ],
}
_PLAIN = tuple(
    rf"{folder}/()(.+)(?:{'|'.join(map(re.escape, suffixes))})"
    for folder, suffixes in (("rgb", images.SUFFIXES), ("depth", maps.SUFFIXES))
)
# ClearGrasp's files
_IMAGE, _DEPTH, _MASK = "-transparent-rgb-img.jpg", "-opaque-depth-img.exr", "-mask.png"
_PROTOCOLS = {"nyu": truth.NYU, "kitti": truth.KITTI, "eth3d": truth.ETH3D}
SCALABLE = ("nyu", "kitti")  # the kinds whose units a user may state
_FRAMES_SURVEYED = 16
_USUALLY_OUT_OF_RANGE = 0.01  # at most, of the measured pixels


def _matches(pattern: str, paths: list[str], problems: list[str]) -> dict[tuple[str, ...], str]:
    found: dict[tuple[str, ...], str] = {}
    for path in paths:
        match = re.search(rf"(?:^|/){pattern}$", path, re.IGNORECASE)
        if match and found.setdefault(match.groups(), path) != path:
            problems.append(f"{path}: {found[match.groups()]} is the same frame")
    return found


def _survey(dataset: Dataset, stated: bool) -> None:
    """Report a wrong scale and blank frames, without decoding every file."""
    counts = {}
    for number, sample in enumerate(dataset.samples):
        assert sample.depth
        with contextlib.suppress(MdnbError, OSError):  # scoring and `data check` name a bad file
            # A blank PNG packs to about a 500th of a byte a pixel.
            tiny = sample.depth.path.stat().st_size < 200 + sample.size[0] * sample.size[1] / 200
            if number < _FRAMES_SURVEYED or tiny:
                counts[sample.name] = sample.depth.count(sample.size)
                rules = sample.depth.protocol
    measured, valid = (sum(each[which] for each in counts.values()) for which in (0, 1))
    if measured - valid > _USUALLY_OUT_OF_RANGE * measured:
        share = (
            f"{1 - valid / measured:.0%} of the measured pixels in {len(counts)} frames lie "
            f"outside {rules.nearest:g} to {rules.farthest:g} m"
        )
        advice = (
            f"Integers are read at {rules.per_metre:g} to the metre, and floats as metres. "
            f"If your files have another scale, state it, as in {dataset.name}:PATH#5000."
        )
        # No record is at fault, so this is not a problem that can be skipped.
        if valid < measured / 2 and not stated:
            raise MdnbError(f"Most depth is out of range: {share}. {advice}")
        note = f"Some depth is out of range: {share}, and are left out."
        dataset.notes.append(note if stated else f"{note} {advice}")
    if blank := sorted(name for name, (_, in_range) in counts.items() if not in_range):
        dataset.notes.append(
            f"{len(blank)} of {len(dataset.samples)} frames have no valid depth, "
            f"and are left out of the scores: {some(blank)}."
        )


def _without_jpeg_copies(paths: list[str]) -> list[str]:
    """KITTI's drives are often converted to JPEG in place. An original that is left wins."""
    originals = {path.removesuffix(".png") for path in paths if path.endswith(".png")}
    return [path for path in paths if re.sub(r"\.jpe?g$", "", path) not in originals]


def read_dense(kind: str, name: str, folder: Path, per_metre: float | None = None) -> Dataset:
    """`per_metre` replaces the kind's usual scale."""
    if kind == "nyu":
        folder = unpacked_if_matlab(folder)
    # The folder's own name is in front, because it may be the scene or drive of a layout.
    paths = [f"{folder.name}/{path}" for path in visible_files(folder)]
    if kind == "nyu":  # the usual download holds the training split too
        paths = [path for path in paths if "/test/" in path] or paths
    layout = next((each for each in _LAYOUTS[kind] if _matches(each[0], paths, [])), _PLAIN)
    native = layout is not _PLAIN
    drives = kind == "kitti" and native and layout is not _SELECTION
    if drives:
        paths = _without_jpeg_copies(paths)
    problems: list[str] = []
    pictures, depths = (_matches(pattern, paths, problems) for pattern in layout)
    if not pictures:
        raise MdnbError(f"{folder} holds neither {kind}'s own layout nor rgb/ and depth/ folders.")
    problems += [f"{depths[key]}: its image is missing" for key in sorted(depths.keys() - pictures)]
    bare, notes = [pictures[key] for key in sorted(pictures.keys() - depths)], []
    if not native:
        others = [p for p in paths if "/rgb/" in p and not p.lower().endswith(images.SUFFIXES)]
        notes += passed_over(others, "images")
    if bare and drives:  # 45 of KITTI's 697 test frames have no depth
        notes.append(
            f"{len(bare)} of {len(pictures)} frames have no depth, and are left out: {some(bare)}."
        )
    else:
        problems += [f"{picture}: it has no depth" for picture in bare]
    keys = sorted(pictures.keys() & depths)
    # Named by scene and stem, so that a name does not depend on how the archive was unpacked.
    short = [
        posixpath.join(k[0], posixpath.basename(pictures[k])) if native else f"{k[1]}.x"
        for k in keys
    ]
    fingerprints, protocol, samples = Fingerprints(folder), _PROTOCOLS[kind], []
    if per_metre:
        protocol = replace(protocol, encoding="scaled", per_metre=per_metre)
    for key, unique in zip(keys, unique_names(short), strict=True):
        image, depth = folder.parent / pictures[key], folder.parent / depths[key]
        with listing(problems):
            frame = fingerprints.frame(image)
            file = truth.DepthFile(depth, protocol, frame.orientation)
            samples.append(Sample(unique, image, frame.size, group=key[0], depth=file))
    crop = protocol.crops[0] if native and layout is not _SELECTION else "none"
    dataset = Dataset(
        name, stratified(samples), fingerprints, crop=crop, problems=problems, notes=notes
    )
    if kind in SCALABLE:
        _survey(dataset, stated=per_metre is not None)
    return dataset


def read_cleargrasp(name: str, folder: Path) -> Dataset:
    """ClearGrasp's real scenes: glassware, with the depth of opaque copies put in its place."""
    files = set(visible_files(folder))
    pictures = sorted(file for file in files if file.endswith(_IMAGE))
    if not pictures:
        raise MdnbError(f"{folder} holds no *{_IMAGE}. Name ClearGrasp's real-val or real-test.")
    require("OpenEXR", "exr")  # now, and not after a model has run
    fingerprints, samples = Fingerprints(folder), []
    problems = [
        f"{file}: its image is missing"
        for file in sorted(files)
        if file.endswith(_DEPTH) and file.removesuffix(_DEPTH) + _IMAGE not in files
    ]
    for file, unique in zip(pictures, unique_names(pictures), strict=True):
        image, scene = folder / file, file.removesuffix(_IMAGE)
        with listing(problems, file):
            if scene + _DEPTH not in files:
                raise MdnbError(f"it has no {scene + _DEPTH}")
            frame, camera = fingerprints.frame(image), image.parent.name
            mask = folder / (scene + _MASK) if scene + _MASK in files else None
            depth = truth.DepthFile(folder / (scene + _DEPTH), truth.CLEARGRASP, frame.orientation)
            samples.append(Sample(unique, image, frame.size, group=camera, mask=mask, depth=depth))
    return Dataset(name, stratified(samples), fingerprints, problems=problems)
