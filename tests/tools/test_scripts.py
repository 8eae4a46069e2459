"""The scripts that make stored measurements and the manual's figures. Most need hours to run."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, save, texture
from PIL import Image

SCRIPTS = sorted([*ROOT.glob("tools/measurements/*.py"), *ROOT.glob("tools/speed/*.py")])


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.name)
def test_a_script_imports_without_doing_its_work(script, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(script.parent)
    assert runpy.run_path(str(script))["__doc__"]
    assert list(tmp_path.iterdir()) == []


def test_lidar_points_fall_on_their_pixels_and_the_nearest_wins():
    split = save(Path("kitti/training/image_2/0.png"), texture()).parents[1]
    for folder in ("calib", "velodyne"):
        (split / folder).mkdir()
    (split / "calib/0.txt").write_text(
        "P2: 10 0 32 0 0 10 24 0 0 0 1 0\n"
        "R0_rect: 1 0 0 0 1 0 0 0 1\n"
        "Tr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 0\n"  # the scanner's x is ahead, y left and z up
    )
    seen, hidden, behind, aside = (5, -1, 2, 0), (10, -2, 4, 0), (-5, 0, 0, 0), (2, 20, 0, 0)
    np.float32([seen, hidden, behind, aside]).tofile(split / "velodyne/0.bin")
    script = runpy.run_path(str(ROOT / "tools/measurements/kitti_lidar.py"))
    script["main"](split.parent, Path("out"))
    expected = np.zeros((48, 64))
    expected[24 - 4, 32 + 2] = 5 * 256
    np.testing.assert_array_equal(Image.open("out/depth/training-0.png"), expected)


def test_nyus_fine_copy_takes_its_scale_from_the_coarse_one():
    metres = np.random.default_rng(0).uniform(1, 4, (48, 64))
    save(Path("fine/00007.jpg"), texture())
    save(Path("fine/00007.png"), np.uint8(255 * metres / metres.max()))
    save(Path("coarse/7.png"), np.uint8(25.5 * metres))
    Path("frames.txt").write_text("7\n")
    script = runpy.run_path(str(ROOT / "tools/measurements/nyu_8bit.py"))
    script["main"](*map(Path, ["fine", "coarse", "frames.txt", "out"]))
    np.testing.assert_allclose(Image.open("out/test/depth_0008.png"), 1000 * metres, atol=12)
