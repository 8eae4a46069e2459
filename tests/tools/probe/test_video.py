"""Video as phones record it."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from helpers import PROBE

from mdnb.apps.video import write_video
from mdnb_tools.probe.clips import Clip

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
