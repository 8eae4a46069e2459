import json
from fractions import Fraction

import av
import numpy as np
import pytest
from helpers import PROBE, Function, save, texture

import mdnb
from mdnb import MdnbError, MdnbWarning
from mdnb.apps.video import SteadyColours, write_video
from mdnb.core.depthmap import DepthMap
from mdnb.core.prediction import Prediction
from mdnb_tools.probe.pointcloud import point_cloud


def test_a_folder_is_finished_before_a_bad_picture_is_reported(cli, brightness, tmp_path):
    for name in ("a/x.png", "b/x.png", "z.jpg"):
        save(tmp_path / "photos" / name, texture())
    (tmp_path / "photos/empty.png").touch()
    for _ in range(2):  # the outputs lie inside the folder, and must not be probed in turn
        with pytest.raises(MdnbError, match=r"empty\.png"):
            cli(*PROBE, "photos", "--model", brightness.spec, "--out=photos/out")
    out = tmp_path / "photos/out"
    assert sorted(folder.name for folder in out.iterdir()) == ["a__x", "b__x", "z"]
    assert np.load(out / "z/lvp.npy").dtype == np.float32
    assert (out / "z/side-by-side.png").exists()
    assert json.loads((out / "z/probe.json").read_text())["larger"] == "nearer"
    assert brightness.passes == 4  # two of the pictures are alike, and the second run has all


def read_ply(content):
    header, body = content.split(b"end_header\n")
    points = np.frombuffer(body, [("xyz", "<f4", 3), ("rgb", "u1", 3), ("layer", "u1")])
    assert f"element vertex {len(points)}\n".encode() in header
    return points


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("larger", ["nearer", "farther", "metres"])
@pytest.mark.parametrize("result", ["0 * pixels[..., 0]", "pixels[..., 0] // 200"])
def test_exports_of_maps_with_zeros_are_finite(cli, tmp_path, result, larger):
    spec = Function(tmp_path / "m.py", result).spec.replace("nearer", larger)
    cli(*PROBE, save(tmp_path / "p.png", texture()), "--model", spec, "--out=out", "--ply")
    assert "field of view of 60 degrees" in cli.stderr
    assert np.isfinite(read_ply((tmp_path / "out/p/layers.ply").read_bytes())["xyz"]).all()
    assert [np.isfinite(np.load(f)).all() for f in tmp_path.glob("out/p/*.npy")] == [True] * 5


def test_a_point_cloud_is_a_pinhole_projection():
    pane = np.zeros((10, 20), bool)
    pane[:, 10:] = True
    maps = (DepthMap(values, "disparity") for values in (1.0 * pane, 0.0 * pane))
    image = texture(0, (20, 10))
    points = read_ply(point_cloud(image, Prediction(tuple(maps), pane), np.ones_like(pane), fov=90))
    glass, background = (points[points["layer"] == layer] for layer in (1, 2))
    np.testing.assert_allclose(glass["xyz"][0], [0.05, 0.45, -1], rtol=1e-6)
    np.testing.assert_allclose(background["xyz"][0], [-9.5, 4.5, -10], rtol=1e-6)
    np.testing.assert_array_equal(background["rgb"], image.reshape(-1, 3))
    assert len(glass) == 100


def test_video_takes_a_stride_and_a_limit(cli, brightness, tmp_path):
    frames = (np.full((48, 64, 3), 20 * number, np.uint8) for number in range(12))
    write_video(tmp_path / "clip.mp4", frames, Fraction(30))
    cli(*PROBE, "clip.mp4", "--model", brightness.spec, "--out=out", "--stride=3", "--limit=3")
    with av.open(tmp_path / "out/clip-depths.mp4") as container:
        assert container.streams.video[0].average_rate == 10
        greys = [f.to_ndarray(format="rgb24")[200, 200, 0] for f in container.decode(video=0)]
    assert greys == pytest.approx([0, 60, 120], abs=4)
    assert brightness.passes == 6


def test_a_file_that_is_no_video_is_named(cli, brightness, tmp_path):
    (tmp_path / "clip.mp4").write_text("not a video")
    with pytest.raises(MdnbError, match=r"clip\.mp4 is not a readable video"):
        cli(*PROBE, "clip.mp4", "--model", brightness.spec, "--out=out")


def test_a_wall_keeps_its_colour_when_something_near_comes_into_view():
    wall = np.tile(np.linspace(1, 2, 64), (48, 1))
    intruded = wall.copy()
    intruded[:12] = 4
    steady = SteadyColours()
    before, after = (steady(DepthMap(m, "disparity")) for m in (wall, 5 * intruded + 3))
    assert abs(after - before)[12:].max() < 0.03  # on its own scale it would move by 0.67


@pytest.mark.parametrize(
    "command", ["probe p.png", "probe clip.mp4", "generate p.png --conditions-only"]
)
def test_a_constant_map_gets_a_warning(cli, tmp_path, command):
    save(tmp_path / "p.png", texture())
    write_video(tmp_path / "clip.mp4", [texture()] * 2, Fraction(30))
    with pytest.warns(MdnbWarning, match="maps are constant"):
        cli(
            *command.split(),
            "--model",
            Function(tmp_path / "m.py", "np.ones((9, 9))").spec,
            "--out=o",
        )


def test_probe_needs_no_store(brightness, tmp_path, home):
    home.write_text("a file, so that nothing can be written under it")
    assert mdnb.probe(save(tmp_path / "p.png", texture()), brightness.spec).rgb.shape == (48, 64)
