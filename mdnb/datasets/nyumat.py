"""NYU Depth v2 as its makers give it: one MATLAB file, unpacked once into Marigold's layout."""

from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mdnb.core.errors import MdnbError, require
from mdnb.io.archives import unpacked
from mdnb.io.files import digest, slug
from mdnb.io.images import encode

_LABELLED, _SPLITS = "nyu_depth_v2_labeled.mat", "splits.mat"
_FORMAT = 1  # of an unpacked folder, and part of its name


def _test_numbers(splits: Path) -> list[int]:
    """Counted from 1, as MATLAB does and as Marigold's file names do."""
    from scipy.io import loadmat

    if not splits.is_file():
        raise MdnbError(
            f"{splits} is missing. It says which 654 frames are the test split: "
            "get it from the page of NYU Depth v2, and put it there."
        )
    try:
        return [int(number) for number in loadmat(splits)["testNdxs"].ravel()]
    except Exception as error:  # SciPy has no one class for a damaged file
        raise MdnbError(f"{splits} is not a MATLAB file with testNdxs ({error}).") from error


def _unpack(numbers: list[int], labelled: Path, folder: Path) -> None:
    with require("h5py", "formats").File(labelled, "r") as file:
        if missing := {"images", "rawDepths", "scenes"} - file.keys():
            raise MdnbError(f"it lacks the {min(missing)} of NYU's {_LABELLED}")
        count = len(file["images"])
        if not all(1 <= number <= count for number in numbers):
            raise MdnbError(f"it has {count} frames, which do not fit {_SPLITS}")
        for number in tqdm(numbers, f"Unpacking {labelled.name}", unit="image", delay=2):
            letters = file[file["scenes"][0, number - 1]][()].ravel()
            scene = folder / "test" / slug("".join(map(chr, letters)))
            scene.mkdir(parents=True, exist_ok=True)
            # MATLAB stores its axes in reverse. `depths` would be inpainted, and not measured.
            rgb, metres = file["images"][number - 1].T, file["rawDepths"][number - 1].T
            for kind, pixels in (("rgb", rgb), ("depth", np.rint(metres * 1000).astype(np.uint16))):
                content = encode(pixels, "PNG", compress_level=1)
                (scene / f"{kind}_{number:04}.png").write_bytes(content)


def unpacked_if_matlab(path: Path) -> Path:
    """The test frames of a MATLAB file, or of a folder that holds that and no frames."""
    labelled = path if path.is_file() else path / _LABELLED
    if not labelled.is_file() or (path.is_dir() and any(path.rglob("rgb*"))):
        return path
    numbers = _test_numbers(labelled.with_name(_SPLITS))
    return unpacked(labelled, f"nyu-{_FORMAT}-{digest(numbers)}", partial(_unpack, numbers))
