from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import save, texture, value
from hypothesis import given
from hypothesis import strategies as st

import mdnb
from mdnb import MdnbError
from mdnb.datasets import load_dataset

METRES = np.random.default_rng(0).integers(8, 72, (48, 64)) / 8
CALIBRATION = "cam0=[{0} 0 32; 0 {0} 24; 0 0 1]\ndoffs=0\nbaseline={1}\nwidth=64\n"


def write_frame(name, pictures="eth/training", truths="eth/training_gt", camera=(500, 60)):
    focal, millimetres = camera
    save(Path(pictures, name, "im0.png"), texture()[..., 0])
    save(Path(pictures, name, "im1.png"), texture(1)[..., 0])
    Path(pictures, name, "calib.txt").write_text(CALIBRATION.format(*camera))
    disparity = np.float32(focal * millimetres / 1000 / METRES)
    disparity[0] = np.inf
    Path(truths, name).mkdir(parents=True, exist_ok=True)
    cv2.imwrite(f"{truths}/{name}/disp0GT.pfm", disparity)


@given(st.tuples(st.integers(100, 3000), st.integers(20, 600)), st.booleans())
def test_disparity_becomes_metres_wherever_the_truth_was_unpacked(camera, apart):
    write_frame("yard_1l", f"{apart}/a", f"{apart}/{'b' if apart else 'a'}", camera)
    (sample,) = load_dataset(f"eth3d-two-view:{apart}").samples
    metres = sample.depth.read(sample.size)
    np.testing.assert_allclose(metres[1:], METRES[1:], rtol=1e-4)
    assert not metres[0].any()


def test_two_cameras_of_one_view_are_one_scene_and_true_maps_score_perfectly():
    for name in ("yard_1l", "yard_1s", "yard_2l"):
        write_frame(name)
        save(Path(f"m/rgb/{name}.npy"), 3 / METRES + 2)
    scenes = {sample.name: sample.scene for sample in load_dataset("eth3d-two-view:eth").samples}
    assert scenes == {"yard_1l": "yard_1", "yard_1s": "yard_1", "yard_2l": "yard_2"}
    table = mdnb.evaluate("maps:m#nearer", "eth3d-two-view:eth", prompts="rgb")
    assert value(table, "absrel") == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("name", ["im0.png", "calib.txt", "disp0GT.pfm"])
def test_a_missing_file_is_named(name):
    write_frame("yard_1l")
    next(Path("eth").rglob(name)).unlink()
    with pytest.raises(MdnbError, match=f"yard_1l: it needs one {name}, and has 0"):
        load_dataset("eth3d-two-view:eth")


@pytest.mark.parametrize("baseline", ["59,8", "", "6e1", "0", "-60", "60\ndoffs=31"])
def test_a_baseline_that_is_no_plain_length_is_refused(baseline):
    write_frame("yard_1l")
    Path("eth/training/yard_1l/calib.txt").write_text(CALIBRATION.format(500, baseline))
    with pytest.raises(MdnbError, match="baseline"):
        load_dataset("eth3d-two-view:eth")
