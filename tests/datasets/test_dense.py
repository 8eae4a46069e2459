import json
import re
import tarfile

import h5py
import numpy as np
import pytest
from helpers import RAMP, save, texture, value
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

import mdnb
from mdnb import MdnbError
from mdnb.core import dense
from mdnb.core.depthmap import DepthMap
from mdnb.datasets import load_dataset
from mdnb.datasets.truth import crop_window
from mdnb.io.images import read_image

DRIVE = "2011_09_26_drive_0002_sync"
LAYOUTS = {
    "nyu": ("test/kitchen/rgb_0001.png", "test/kitchen/depth_0001.png", (640, 480), 1000),
    "nyu bts": ("office/rgb_00045.jpg", "office/sync_depth_00045.png", (640, 480), 1000),
    "kitti": (
        f"2011_09_26/{DRIVE}/image_02/data/0000000069.png",
        f"{DRIVE}/proj_depth/groundtruth/image_02/0000000069.png",
        (1242, 375),
        256,
    ),
    "kitti plain": ("rgb/a.png", "depth/a.png", (124, 37), 256),
    "eth3d": (
        "rgb/yard/images/dslr_images/DSC_0219.JPG",
        "depth/yard_dslr_depth/yard/ground_truth_depth/dslr_images/DSC_0219.JPG",
        (189, 126),
        None,
    ),
}


def write_layout(folder, layout):
    """Returns the dataset's spec, its true depth in metres, and where its one map goes."""
    image, depth, size, per_metre = LAYOUTS[layout]
    metres = np.random.default_rng(0).integers(8, 72, size[::-1]) / 8
    holes = np.random.default_rng(1).random(metres.shape) < 0.3
    save(folder / image, texture(0, size))
    if per_metre:
        save(folder / depth, np.where(holes, 0, metres * per_metre).astype(np.uint16))
    else:
        (folder / depth).parent.mkdir(parents=True)
        np.where(holes, np.inf, metres).astype("<f4").tofile(folder / depth)
    target = folder.parent / "m/rgb" / f"{(folder / image).stem}.npy"
    return f"{layout.split()[0]}:{folder}", np.where(holes, 99, metres), target


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_affine_disparity_is_exact_in_every_layout(layout, packed, tmp_path):
    spec, metres, target = write_layout(tmp_path / "d", layout)
    save(target, 3 / metres + 2)
    if packed:
        with tarfile.open("d.tar", "w") as archive:
            archive.add("d", ".")
        spec += ".tar"
    right, wrong = (
        mdnb.evaluate("maps:m#nearer", spec, prompts="rgb", align=a) for a in (None, "depth")
    )
    assert value(right, "absrel") == pytest.approx(0, abs=1e-6)
    assert value(right, "delta1") == 100
    assert value(wrong, "absrel") > 0.1


@pytest.mark.parametrize("layout", LAYOUTS)
def test_truth_is_read_in_metres(layout, tmp_path):
    spec, metres, _ = write_layout(tmp_path / "d", layout)
    (sample,) = load_dataset(spec).samples
    np.testing.assert_array_equal(sample.depth.read(sample.size), np.where(metres == 99, 0, metres))


def test_crops_are_the_standard_ones():
    assert crop_window("nyu", (640, 480)) == np.s_[45:471, 41:601]
    assert crop_window("garg", (1242, 375)) == np.s_[153:371, 44:1197]
    assert crop_window("eigen", (1242, 375)) == np.s_[23 + 117 : 23 + 321, 13 + 43 : 13 + 1172]


def test_the_crop_is_applied_and_named(cli, tmp_path):
    spec, metres, target = write_layout(tmp_path / "d", "kitti")
    metres[:140] = 1
    save(target, metres)
    for flags, crop in (([], "eigen"), (["--crop=none"], "none")):
        flags += ["--maps=rgb=m/rgb", "--larger=metres", "--format=json"]
        absrel = json.loads(cli("score", "--dataset", spec, *flags))[0]["value"]
        assert (absrel < 1e-6) == (crop == "eigen")
        assert f"aligned in depth; crop: {crop}" in cli.stderr


def test_what_is_no_test_frame_is_left_out(tmp_path):
    nyu, *_ = write_layout(tmp_path / "n", "nyu")
    for name in ("train/hall/rgb_0003.png", "test/kitchen/filled_0001.png"):
        save(tmp_path / "n" / name, texture())
    kitti, *_ = write_layout(tmp_path / "k", "kitti")
    save(tmp_path / "k" / LAYOUTS["kitti"][0].replace("69", "00"), texture())
    assert len(load_dataset(nyu).samples) == len(load_dataset(kitti).samples) == 1
    save(tmp_path / "n/test/kitchen/rgb_0002.png", texture())
    with pytest.raises(MdnbError, match=r"rgb_0002\.png: it has no depth"):
        load_dataset(nyu)


def test_errors_by_hand():
    found = dense.errors(np.array([2.0, 2.6, 1.1, 5.0]), np.full(4, 2.0))
    expected = {"absrel": (0 + 0.3 + 0.45 + 1.5) / 4, "delta1": 25, "delta2": 50, "delta3": 75}
    assert found == pytest.approx(expected)


@given(st.integers(0, 999), st.floats(0.01, 100), st.floats(-50, 50))
def test_alignment_is_least_squares_whatever_the_scale(seed, scale, shift):
    guess, truth = np.random.default_rng(seed).uniform(1, 9, (2, 5, 7))
    expected = np.polyval(np.polyfit(guess.ravel(), truth.ravel(), 1), guess)
    prediction = DepthMap(scale * guess + shift, "depth")
    np.testing.assert_allclose(
        dense.aligned(prediction, truth, truth > 0, "depth", (0.001, 80)), expected
    )


@pytest.mark.parametrize("size", [(1242, 375), (1224, 370), (1241, 376)])
def test_a_map_of_kittis_crop_is_placed_in_it(size, tmp_path):
    metres = np.random.default_rng(0).integers(8, 600, size[::-1]) / 8
    save(tmp_path / "d/rgb/0.png", texture(0, size))
    save(tmp_path / "d/depth/0.png", (metres * 256).astype(np.uint16))
    left = (size[0] - 1216) // 2
    save(tmp_path / "m/rgb/0.npy", metres[-352:, left : left + 1216])
    for crop in ("eigen", "garg"):
        table = mdnb.evaluate("maps:m#metres", "kitti:d", prompts="rgb", crop=crop)
        assert value(table, "absrel") < 1e-6
    with pytest.raises(MdnbError, match="cover only KITTI's 1216x352 window"):
        mdnb.evaluate("maps:m#metres", "kitti:d", prompts="rgb")


@pytest.mark.parametrize(("suffix", "dtype"), [(".png", np.uint16), (".npy", np.float32)])
def test_another_scale_is_refused_until_it_is_stated(suffix, dtype, tmp_path):
    metres = np.tile(np.arange(1, 65) / 8, (48, 1))
    save(tmp_path / "d/rgb/0.png", texture())
    save(tmp_path / f"d/depth/0{suffix}", (metres * 8000).astype(dtype))
    with pytest.raises(MdnbError, match=r"Most depth is out of range.*nyu:PATH#5000"):
        load_dataset("nyu:d")
    right = load_dataset("nyu:d#8000")
    np.testing.assert_array_equal(right.samples[0].depth.read((64, 48)), metres)
    assert (right.name, right.notes) == ("nyu", [])
    assert "out of range: 86%" in load_dataset("nyu:d#1000").notes[0]  # 55 of 64 columns
    for spec in ("nyu:d#0", "eth3d:d#1000"):
        with pytest.raises(MdnbError, match="take a scale"):
            load_dataset(spec)


def test_depth_that_is_partly_out_of_range_is_counted_with_the_fix(tmp_path):
    save(tmp_path / "d/rgb/0.png", texture())
    save(tmp_path / "d/depth/0.png", np.where(RAMP < 16, 15_000, 5000).astype(np.uint16))
    (note,) = load_dataset("nyu:d").notes
    assert re.search(r"25% of the measured pixels.*nyu:PATH#5000", note)
    assert not load_dataset("nyu:d#5000").notes


def test_a_folder_keeps_its_own_hash_sign(tmp_path):
    spec, *_ = write_layout(tmp_path / "take#2", "nyu")
    assert load_dataset(spec).samples[0].depth.protocol.per_metre == 1000


def test_frames_without_depth_are_counted_and_named(tmp_path):
    spec, *_ = write_layout(tmp_path / "k", "kitti")
    image, depth, size, _ = LAYOUTS["kitti"]
    for frame in ("70", "71"):
        save(tmp_path / "k" / image.replace("69", frame), texture(0, size))
    save(tmp_path / "k" / depth.replace("69", "71"), np.zeros(size[::-1], np.uint16))
    absent, blank = load_dataset(spec).notes
    assert re.match(r"1 of 3 frames have no depth.*0000000070", absent)
    assert re.match(r"1 of 2 frames have no valid depth.*0000000071", blank)


SELECTED = f"val_selection_cropped/{{0}}/{DRIVE}_{{0}}_0000000005_image_0{{1}}.png"


def test_kittis_selection_has_both_cameras_and_no_crop(tmp_path):
    root = tmp_path / "depth_selection"
    for camera in (2, 3):
        save(root / SELECTED.format("image", camera), texture(camera))
        for kind, metres in (("groundtruth_depth", camera), ("velodyne_raw", 9)):
            save(root / SELECTED.format(kind, camera), np.full((48, 64), 256 * metres, np.uint16))
    save(root / "test_depth_prediction_anonymous/image/0000000000.png", texture())
    for folder in (root, root / "val_selection_cropped"):
        dataset = load_dataset(f"kitti:{folder}")
        found = {s.name[-2:]: s.depth.read(s.size).mean() for s in dataset.samples}
        assert (found, dataset.crop) == ({"02": 2, "03": 3}, "none")


def test_a_drive_may_be_jpeg_and_its_original_wins(tmp_path):
    spec, *_ = write_layout(tmp_path / "k", "kitti")
    original = tmp_path / "k" / LAYOUTS["kitti"][0]
    copy = save(original.with_suffix(".jpg"), texture(0, (1242, 375)))
    assert [sample.image for sample in load_dataset(spec).samples] == [original]
    original.unlink()
    dataset = load_dataset(spec)
    assert ([sample.image for sample in dataset.samples], dataset.crop) == ([copy], "eigen")


@pytest.fixture
def labelled(tmp_path):
    """Three frames as MATLAB 7.3 stores them, of which the first and third are for testing."""
    with h5py.File(tmp_path / "nyu_depth_v2_labeled.mat", "w", userblock_size=512) as file:
        file["images"] = np.stack([texture(seed).T for seed in (1, 2, 3)])
        file["rawDepths"] = np.stack([(number + RAMP / 100).T for number in (1, 2, 3)]).astype("f4")
        file["depths"] = np.full((3, 64, 48), 9, "f4")
        scenes = file.create_dataset("scenes", (1, 3), h5py.ref_dtype)
        for index, name in enumerate(["kitchen_0004", "hall_0001", "office_0003"]):
            letters = np.array([[ord(letter)] for letter in name], np.uint16)
            scenes[0, index] = file.create_dataset(f"#refs#/{index}", data=letters).ref
    savemat(tmp_path / "splits.mat", {"testNdxs": [[1], [3]], "trainNdxs": [[2]]})
    return tmp_path / "nyu_depth_v2_labeled.mat"


@pytest.mark.parametrize("named", ["file", "folder"])
def test_nyu_as_its_makers_give_it(labelled, named):
    dataset = load_dataset(f"nyu:{labelled if named == 'file' else labelled.parent}")
    scenes = {sample.name: sample.group for sample in dataset.samples}
    assert scenes == {"rgb_0001": "kitchen_0004", "rgb_0003": "office_0003"}
    assert dataset.crop == "nyu"
    third = dataset["rgb_0003"]
    np.testing.assert_array_equal(read_image(third.image), texture(3))
    np.testing.assert_allclose(third.depth.read(third.size), 3 + RAMP / 100, atol=1e-6)


MATLAB_FAULTS = {
    "splits.mat is missing": lambda file: file.with_name("splits.mat").unlink(),
    "not a MATLAB file with testNdxs": lambda file: file.with_name("splits.mat").write_text("<p>"),
    "do not fit": lambda file: savemat(file.with_name("splits.mat"), {"testNdxs": [[4]]}),
    "Cannot unpack": lambda file: file.write_bytes(file.read_bytes()[:9000]),
}


@pytest.mark.parametrize("message", MATLAB_FAULTS)
def test_a_bad_matlab_file_is_named(labelled, message):
    MATLAB_FAULTS[message](labelled)
    with pytest.raises(MdnbError, match=message):
        load_dataset(f"nyu:{labelled}")
