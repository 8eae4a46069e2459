"""No command replaces its input, a stranger's file, a newer format or a good result."""

import errno
import json
import threading
import tracemalloc
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock
from helpers import PROBE, RAMP, Function, save, texture, write_video
from PIL import Image

from mdnb import MdnbError, MdnbWarning
from mdnb_tools.site import publishing


def contents(folder):
    return {file: file.is_file() and file.read_bytes() for file in Path(folder).rglob("*")}


def refused(cli, folder, message, *command):
    before = contents(folder)
    with pytest.raises(MdnbError, match=message):
        cli(*command)
    assert contents(folder) == before


def disk_is_full(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
@pytest.mark.parametrize("out", ["d", "d/rgb", "link"])
def test_an_export_stays_out_of_its_dataset(cli, out, suffix):
    save(Path(f"d/rgb/0{suffix}"), texture())
    save(Path("d/depth/0.png"), np.full((48, 64), 1000, np.uint16))
    Path("link").symlink_to("d")
    refused(cli, "d", "a folder of nyu's own", "data", "export", "nyu:d", "--out", out)


def test_an_export_replaces_only_exports(cli, dataset):
    save(Path("maps/lvp/3.png"), RAMP.astype(np.uint16))
    refused(
        cli, "maps", r"would overwrite maps/lvp/3\.png", "data", "export", dataset, "--out=maps"
    )
    for resize, size in (("native", (64, 48)), ("640x480", (640, 480))):
        cli("data", "export", dataset, "--out=shown", "--prompt=rgb", "--resize", resize)
        assert Image.open("shown/rgb/3.png").size == size


@pytest.fixture
def probe(brightness):
    return *PROBE, save(Path("p.png"), texture()), "--model", brightness.spec, "--out=out"


def test_probing_again_leaves_nothing_stale_and_keeps_the_users_files(cli, probe):
    cli(*probe, "--ply")
    Path("out/p/notes.txt").write_text("mine")
    before = contents("out").keys()
    cli(*probe)
    assert before - contents("out").keys() == {Path("out/p/layers.ply")}
    assert json.loads(Path("out/p/probe.json").read_text())["image"] == "p.png"


def test_a_probe_that_fails_late_leaves_the_earlier_one_whole(cli, probe, monkeypatch):
    cli(*probe, "--ply")
    save(Path("p.png"), texture(1))
    monkeypatch.setattr("mdnb_tools.probe.pointcloud.point_cloud", disk_is_full)
    refused(cli, "out", "No space left", *probe, "--ply")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("probe.json", '{"format": 2}', "from a newer mdnb"),
        ("probe.json", "[", "is damaged"),
        ("rgb.npy", "mine", r"did not write out/p/rgb\.npy"),
    ],
)
def test_probe_replaces_only_its_own_format(cli, probe, brightness, name, text, message):
    Path("out/p").mkdir(parents=True)
    Path("out/p", name).write_text(text)
    refused(cli, "out", message, *probe)
    assert not brightness.passes


def test_a_failed_run_keeps_the_good_video(cli, brightness, tmp_path):
    write_video(Path("clip.mp4"), [texture(), texture(), 0 * texture()], Fraction(30))
    cli(*PROBE, "clip.mp4", "--model", brightness.spec, "--out=out", "--limit=1")
    late = Function(tmp_path / "late.py", first="assert pixels.max() > 9")
    refused(cli, "out", "frame 2", *PROBE, "clip.mp4", "--model", late.spec, "--out=out")


def test_probe_counts_what_it_passes_over(cli, brightness):
    for name in ("a.jpg", "b.avif", "c.gif"):
        save(Path("photos", name), texture())
    with pytest.warns(MdnbWarning, match=r"1 files are not .* passed over: c\.gif"):
        out = cli(*PROBE, "photos", "--model", brightness.spec, "--out=out")
    assert out.split() == ["out/a/side-by-side.png", "out/b/side-by-side.png"]


def test_a_large_photo_is_sorted_small_and_saved_whole(cli, brightness, monkeypatch):
    monkeypatch.setattr("mdnb_tools.probe.pictures._WORKING_SIDE", 200)
    Image.fromarray(texture()).resize((2400, 1800)).save("large.jpg")
    command = *PROBE, "large.jpg", "--model", brightness.spec, "--out=out"
    cli(*PROBE, save(Path("small.png"), texture()), *command[3:])  # imports all that it needs
    tracemalloc.start()
    try:
        cli(*command)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert [np.load(file).shape for file in Path("out/large").glob("*.npy")] == [(1800, 2400)] * 7
    assert peak < 12 * 2400 * 1800  # three maps of its size


def test_native_size_is_refused_before_decoding(cli, probe, monkeypatch):
    monkeypatch.setattr("mdnb_tools.photos._NATIVE_PIXELS", 3000)
    Path("p.png").write_bytes(Path("p.png").read_bytes()[:200])
    refused(cli, "out", "3,072 pixels; with --resize native", *probe, "--resize=native")


def book(name):
    for page in ("index.html", f"{name}/page.html"):
        Path(name, page).parent.mkdir(parents=True, exist_ok=True)
        Path(name, page).write_text(name)
    return Path(name)


def pages(folder):
    return [file.read_text() for file in Path(folder).rglob("*.html")]


def test_a_second_build_waits_its_turn_and_says_so(monkeypatch):
    out, waiting = Path("out"), threading.Event()
    publishing.publish(book("first"), out)
    monkeypatch.setattr("mdnb.io.files.note", lambda text: "Waiting" in text and waiting.set())
    second = threading.Thread(target=publishing.publish, args=(book("second"), out))
    with FileLock(out / ".mdnb-book.lock"):
        second.start()
        assert waiting.wait(60)
        assert pages(out) == ["first"] * 2
    second.join()
    assert pages(out) == ["second"] * 2


def test_a_full_disk_leaves_the_old_book(monkeypatch):
    publishing.publish(book("first"), Path("out"))
    copies = iter([publishing.shutil.copyfile, disk_is_full])
    monkeypatch.setattr(publishing.shutil, "copyfile", lambda *paths: next(copies)(*paths))
    with pytest.raises(MdnbError, match="No space left"):
        publishing.publish(book("second"), Path("out"))
    assert pages("out") == ["first"] * 2
