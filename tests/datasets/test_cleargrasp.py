import sys
from pathlib import Path

import numpy as np
import OpenEXR
import pytest
from helpers import RAMP, save, texture, value

from mdnb import MdnbError
from mdnb.datasets import load_dataset

METRES = 0.5 + RAMP / 64  # exact in 16 bits


def write_exr(path, values, channels="RGB"):
    planes = {name: values.astype(np.float16) for name in channels}
    OpenEXR.File({"type": OpenEXR.scanlineimage}, planes).write(str(path))


@pytest.fixture
def scene():
    """The same number under two cameras, as in the full set. Gives one scene's prefix."""
    for camera in ("real-val/d435", "real-test/d415"):
        prefix = f"set/{camera}/000000080"
        for kind in ("transparent", "opaque"):
            save(Path(f"{prefix}-{kind}-rgb-img.jpg"), texture())
        save(Path(f"{prefix}-mask.png"), (RAMP < 10).astype(np.uint8) * 255)
        depth = METRES.copy()
        depth[0, :3] = np.nan, 0, np.inf
        write_exr(f"{prefix}-opaque-depth-img.exr", depth)
        write_exr(f"{prefix}-transparent-depth-img.exr", METRES * 2)
    return prefix


def test_each_scene_has_its_mask_and_the_opaque_depth(scene):
    dataset = load_dataset("cleargrasp:set")
    assert {sample.group for sample in dataset.samples} == {"d415", "d435"}
    assert len({sample.name for sample in dataset.samples}) == 2
    expected = METRES.copy()
    expected[0, :3] = 0
    for sample in dataset.samples:
        assert sample.image.name == "000000080-transparent-rgb-img.jpg"
        assert (sample.glass() == (RAMP < 10)).all()
        assert (sample.depth.read(sample.size) == expected).all()


def test_true_depth_scores_no_error(scene, evaluate):
    save(Path("m/rgb/000000080-transparent-rgb-img.npy"), METRES)
    table = evaluate("maps:m#metres", "cleargrasp:set/real-val", prompts=["rgb"])
    assert value(table, "absrel") == pytest.approx(0, abs=1e-6)


FAULTS = {
    "it has no .*opaque-depth": Path.unlink,
    "not a readable EXR": lambda path: path.write_bytes(b"text"),
    "is not a readable": lambda path: path.write_bytes(path.read_bytes()[:-40]),
    r"has shape \(64, 48\)": lambda path: write_exr(path, METRES.T.copy()),
    "has the channels X, Y": lambda path: write_exr(path, METRES, "XY"),
}


@pytest.mark.parametrize("message", FAULTS)
def test_bad_depth_is_named(scene, cli, message):
    FAULTS[message](Path(f"{scene}-opaque-depth-img.exr"))
    with pytest.raises(MdnbError, match=f"d415/000000080.*{message}"):
        cli("data", "check", "cleargrasp:set")


def test_the_missing_extra_is_named(scene, monkeypatch):
    monkeypatch.setitem(sys.modules, "OpenEXR", None)
    with pytest.raises(MdnbError, match="'exr' extra"):
        load_dataset("cleargrasp:set")
