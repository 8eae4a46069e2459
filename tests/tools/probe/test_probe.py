import json
from fractions import Fraction

import av
import numpy as np
import pytest
from helpers import PROBE, Function, save, texture, value, write_video

import mdnb
import mdnb.notebook as nb
from mdnb import MdnbError, MdnbWarning
from mdnb.apps.video import SteadyColours
from mdnb.core.depthmap import DepthMap
from mdnb_tools.probe.methods import reliability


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


def test_a_file_of_the_users_in_an_earlier_releases_folder_is_kept(cli, brightness, tmp_path):
    """Its `probe.json` lists no files."""
    command = *PROBE, save(tmp_path / "p.png", texture()), "--model", brightness.spec, "--out=out"
    mine = save(tmp_path / "out/p/front.npy", np.ones(3))
    save(tmp_path / "out/p/rgb.npy", np.ones(3))
    (tmp_path / "out/p/probe.json").write_text('{"format": 1, "method": "auto"}')
    with pytest.raises(MdnbError, match=r"did not write out/p/front\.npy\."):
        cli(*command)
    mine.unlink()
    cli(*command)
    assert np.load("out/p/rgb.npy").shape == (48, 64)


@pytest.mark.parametrize(("method", "result"), [("native", "[red, red + 9]"), ("lvp", "red")])
def test_the_other_methods(cli, tmp_path, method, result):
    model = Function(tmp_path / "m.py", result, first="red = 1.0 + pixels[..., 0]")
    command = "probe", save(tmp_path / "p.png", texture()), "--out=out", "--resize=native"
    cli(*command, "--method", method, "--model", model.spec.replace("nearer", "metres"))
    about = json.loads((tmp_path / "out/p/probe.json").read_text())
    own = np.load(f"out/p/{('front', 'back')[about['rgb_layer'] - 1]}.npy")
    np.testing.assert_array_equal(own, 1 + texture()[..., 0].astype(int))
    assert about["method"] == method


def test_native_needs_layers(cli, brightness, tmp_path):
    picture = save(tmp_path / "p.png", texture())
    with pytest.raises(MdnbError, match="native needs a model that gives several layers"):
        cli("probe", picture, "--model", brightness.spec, "--out=out", "--method=native")


def test_a_reliability_is_quoted_only_for_the_model_that_it_was_measured_on():
    table = nb.stored("gdd-pairs-painted").table
    for name in ("dpt", "zoedepth"):
        measured = value(table.query("model == @name"), "ml_sra", "auto")
        assert f"right for {measured:.0f}% of" in reliability(mdnb.model(name), "auto")
    impostor = mdnb.model(np.asarray, name="dpt", larger="nearer")
    assert "%" not in reliability(impostor, "auto")
