"""Video as phones record it."""

import json
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from helpers import PROBE, Function, texture, write_video

from mdnb_tools.probe.clips import Clip
from mdnb_tools.probe.steady import SteadyGlass

CORNER = np.zeros((32, 64, 3), np.uint8)
CORNER[:16, :16] = 255
RED = 200, 30, 30
RED_IN_BT709 = 73, 111, 203  # Y, Cb and Cr, from the standard's equations


def record(frames, milliseconds=(0,), prepare=lambda stream: None, form="yuv420p"):
    with av.open("clip.mp4", "w") as container:
        stream = container.add_stream("libx264", 30, {"crf": "1", "preset": "ultrafast"})
        stream.width, stream.height, stream.pix_fmt = frames[0].width, frames[0].height, form
        stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        prepare(stream)
        for frame, time in zip(frames, milliseconds, strict=True):
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return Path("clip.mp4")


def of_rgb(pixels):
    return av.VideoFrame.from_ndarray(pixels, format="rgb24")


def first_frame(path):
    return next(iter(Clip(path)))[1].astype(int)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_each_turn_and_mirroring_is_shown(quarters, mirrored):
    clip = record(
        [of_rgb(CORNER)], prepare=lambda s: s.set_display_rotation(90 * quarters, mirrored)
    )
    expected = np.rot90(CORNER, quarters)
    assert np.abs(first_frame(clip) - (expected[:, ::-1] if mirrored else expected)).mean() < 2


def test_wide_pixels_are_made_square_before_the_turn():
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)
        stream.set_display_rotation(90)

    assert first_frame(record([of_rgb(CORNER)], prepare=prepare)).shape == (96, 32, 3)


def test_uneven_timing_is_kept(cli, brightness):
    times = [40, 73, 90, 400, 410, 1200, 1233]
    clip = record([of_rgb(CORNER) for _ in times], times)
    cli(*PROBE, clip, "--model", brightness.spec, "--out=out", "--stride=2")
    with av.open("out/clip-depths.mp4") as container:
        found = [frame.time for frame in container.decode(video=0)]
    assert found == pytest.approx([0, 0.05, 0.37, 1.193], abs=1e-3)


@pytest.mark.parametrize(("width", "tag"), [(64, 1), (1280, 2)], ids=["tagged", "untagged HD"])
def test_bt709_is_read_with_its_own_matrix(width, tag):
    planes = np.tile(np.uint8(RED_IN_BT709)[:, None, None], (1, 16, width))
    frame = av.VideoFrame.from_ndarray(planes, format="yuv444p")
    clip = record(
        [frame], prepare=lambda s: setattr(s.codec_context, "colorspace", tag), form="yuv444p"
    )
    assert first_frame(clip)[8, 8] == pytest.approx(RED, abs=2)


def test_the_output_is_bt709_and_says_so():
    write_video(Path("out.mp4"), [np.full((16, 16, 3), RED, np.uint8)], Fraction(30))
    with av.open("out.mp4") as container:
        (frame,) = container.decode(video=0)
    assert (frame.colorspace, frame.color_primaries, frame.color_trc, frame.color_range) == (1,) * 4
    assert [bytes(plane)[0] for plane in frame.planes] == pytest.approx(RED_IN_BT709, abs=2)


def test_hdr_is_tone_mapped():
    """In PQ, 0.25 is 5 nits, which is dark, and 0.75 is 1,000, which is nearly white."""

    def prepare(stream):
        codec = stream.codec_context
        codec.colorspace, codec.color_primaries, codec.color_trc = 9, 9, 16  # BT.2020 and PQ

    planes = np.full((3, 16, 64), 128, np.uint8)
    planes[0] = np.repeat(np.rint(16 + 219 * np.array([0, 0.25, 0.75, 1])), 16)
    frames = [av.VideoFrame.from_ndarray(planes, format="yuv444p") for _ in range(2)]
    clip = Clip(record(frames, (0, 33), prepare, "yuv444p"))
    (black, dark, bright, peak), again = (pixels[8, 8::16, 1].tolist() for _, pixels in clip)
    assert black == 0 < dark < 50  # taken as it stands, it would be 64
    assert 200 < bright < peak  # and this 191; highlights are not clipped
    assert again == [black, dark, bright, peak]


ROWS, COLUMNS = np.mgrid[:96, :128]
FLOOR = (255 * ROWS / 96).astype(np.uint8)
DISC = np.where(np.hypot(COLUMNS - 64, ROWS - 48) < 26, 230, COLUMNS // 5).astype(np.uint8)


def probed(cli, model, name, greys):
    write_video(Path(f"{name}.mp4"), [np.dstack([each] * 3) for each in greys], Fraction(10))
    assert cli(*PROBE, f"{name}.mp4", "--model", model, "--out=out") == f"out/{name}-depths.mp4\n"
    with av.open(f"out/{name}-depths.mp4") as container:
        return [frame.to_ndarray(format="rgb24").astype(int) for frame in container.decode(video=0)]


def test_a_cut_starts_afresh(cli, brightness):
    sheets = probed(cli, brightness.spec, "cut", [FLOOR] * 3 + [DISC] * 2)
    (alone,) = probed(cli, brightness.spec, "alone", [DISC])
    assert np.abs(sheets[3] - alone).mean() < 2
    frames = json.loads(Path("out/cut-layers/probe.json").read_text())["frames"]
    assert [frame["cut"] for frame in frames] == [True, False, False, True, False]


def test_each_frames_layers_can_be_loaded_and_none_is_stale(cli, tmp_path):
    model = Function(tmp_path / "m.py", "2 + pixels[..., 0] / 255").spec.replace("nearer", "metres")
    for count in (3, 2):
        probed(cli, model, "clip", [FLOOR] * count)
    about = json.loads(Path("out/clip-layers/probe.json").read_text())
    assert [frame["seconds"] for frame in about["frames"]] == [0, 0.1]
    assert about["units"]["back"] == "metres"
    assert len(list(Path("out/clip-layers").iterdir())) == 3
    layers = np.load(f"out/clip-layers/{about['frames'][1]['file']}")
    assert (layers["glass"].shape, layers["glass"].dtype) == ((96, 128), bool)
    assert min(abs(layers[name] - 2 - FLOOR / 255).max() for name in ("front", "back")) < 0.03


def test_glass_follows_the_camera_and_flicker_is_dropped():
    scene = cv2.GaussianBlur(texture(0, (480, 240)), (0, 0), 2)
    scene = cv2.normalize(scene, None, 0, 255, cv2.NORM_MINMAX)
    pane, steady = np.zeros((240, 480), bool), SteadyGlass()
    pane[60:180, 150:250] = True
    for number in range(9):
        view = np.s_[:, 8 * number : 8 * number + 320]
        found = pane[view] & (number != 4)  # it is missed once
        found[:50, 30 * number : 30 * number + 30] = number > 0  # a slab, elsewhere in each frame
        glass = steady(scene[view], found)
        assert (glass & pane[view]).sum() / (glass | pane[view]).sum() > 0.95, number
