"""Stereo benchmarks, whose truth is the disparity of the left picture."""

import re
from collections import defaultdict
from pathlib import Path

from mdnb.core.errors import MdnbError
from mdnb.datasets.sample import Dataset, Sample, listing, stratified
from mdnb.datasets.truth import MIDDLEBURY, DepthFile, Protocol
from mdnb.io.files import visible_files
from mdnb.io.fingerprints import Fingerprints

_FILES = "im0.png", "disp0GT.pfm", "calib.txt"
_FARTHEST = 72  # metres, at which MiDaS and DPT cap ETH3D


def read_middlebury(name: str, folder: Path) -> Dataset:
    """The one real photograph with true depth that comes with scikit-image."""
    fingerprints, image = Fingerprints(folder), folder / "motorcycle_left.png"
    depth = DepthFile(folder / "motorcycle_disp.npz", MIDDLEBURY)
    sample = Sample("motorcycle", image, fingerprints.size(image), depth=depth)
    return Dataset(name, (sample,), fingerprints)


def _calibration(file: Path) -> Protocol:
    """The focal length is the first number of `cam0`, and the baseline is in millimetres."""
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    numbers = dict(re.findall(r"(\w+) *=[ \[]*(-?\d+(?:\.\d*)?)(?:\s|$)", text))
    if missing := {"cam0", "baseline", "doffs"} - numbers.keys():
        raise MdnbError(f"{file.name} gives no number for {min(missing)}")
    at_one_metre = float(numbers["cam0"]) * float(numbers["baseline"]) / 1000
    if at_one_metre <= 0 or float(numbers["doffs"]):
        raise MdnbError(f"{file.name} needs a focal length and a baseline above 0, and doffs=0")
    return Protocol("disparity", at_one_metre, 1e-5, _FARTHEST)


def _only(files: list[Path], name: str) -> Path:
    found = [file for file in files if file.name == name]
    if len(found) != 1:
        raise MdnbError(f"it needs one {name}, and has {len(found)}")
    return found[0]


def read_two_view(name: str, folder: Path) -> Dataset:
    """ETH3D's two archives of training frames, unpacked side by side or into one another."""
    frames = defaultdict(list)
    for file in map(folder.joinpath, visible_files(folder)):
        if file.name in _FILES:
            frames[file.parent.name].append(file)
    if not frames:
        raise MdnbError(f"{folder} holds no frame with {', '.join(_FILES)}.")
    fingerprints, samples, problems = Fingerprints(folder), [], list[str]()
    for frame, files in sorted(frames.items()):
        with listing(problems, frame):
            image, truth, calibration = (_only(files, each) for each in _FILES)
            depth = DepthFile(truth, _calibration(calibration))
            shot = re.sub(r"(?<=\d)[ls]$", "", frame)  # two cameras of the rig took each
            samples.append(Sample(frame, image, fingerprints.size(image), depth=depth, scene=shot))
    return Dataset(name, stratified(samples), fingerprints, problems=problems)
