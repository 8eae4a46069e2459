import hashlib
import io
import tarfile
import zipfile
from dataclasses import replace

import pytest
from helpers import annotate, assert_same_scores, pair, save, serving, texture

from mdnb import MdnbError, datasets
from mdnb.datasets import load_dataset
from mdnb.datasets.download import Download
from mdnb.io import archives


def zipped(folder, prefix="", extra=()):
    path = folder.with_suffix(".zip")
    with zipfile.ZipFile(path, "w") as archive:
        for file in sorted(folder.rglob("*.*")):
            archive.write(file, prefix + file.relative_to(folder).as_posix())
        for name in extra:
            archive.writestr(name, b"debris")
    return path


@pytest.mark.parametrize("prefix", ["", "MD-3K/", "download/MD-3K/"])
def test_a_zip_equals_its_folder(evaluate, brightness, dataset, prefix):
    debris = [f"__MACOSX/{prefix}annotations.json", f"{prefix}images/._0.png"]
    path = zipped(dataset, prefix, debris)
    clean = evaluate(brightness.spec, dataset)
    assert_same_scores(evaluate(brightness.spec, path), clean)
    with zipfile.ZipFile(path) as archive:
        archive.extractall("unpacked")
    assert_same_scores(evaluate(brightness.spec, "unpacked"), clean)


def test_utf8_names_without_the_flag(dataset):
    save(dataset / "images/XX.png", texture())
    annotate(dataset, {"images/é.png": [pair(1)]})
    path = zipped(dataset)
    path.write_bytes(path.read_bytes().replace(b"images/XX", "images/é".encode()))
    assert load_dataset(path).samples[0].name == "é"


@pytest.mark.parametrize("name", ["../escaped", "a/../../escaped", "..\\escaped"])
def test_a_member_cannot_escape(evaluate, brightness, dataset, tmp_path, name):
    with pytest.raises(MdnbError, match="leads outside"):
        evaluate(brightness.spec, zipped(dataset, extra=[name]))
    assert not list(tmp_path.rglob("escaped"))


def test_a_link_in_a_tar_is_refused(tmp_path):
    with tarfile.open("links.tar", "w") as archive:
        link = tarfile.TarInfo("rgb")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        archive.addfile(link, io.BytesIO())
    with pytest.raises(MdnbError, match="is a link"):
        load_dataset("nyu:links.tar")


def test_too_large_or_cut_archives_leave_nothing(evaluate, brightness, dataset, home, monkeypatch):
    path = zipped(dataset)
    monkeypatch.setattr(archives, "MAX_ZIP_BYTES", 20_000)
    with pytest.raises(MdnbError, match="passes the limit"):
        evaluate(brightness.spec, path)
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(MdnbError, match="not a whole zip or tar"):
        evaluate(brightness.spec, path)
    assert not list(home.glob("datasets/*/"))


@pytest.fixture
def hub(dataset, monkeypatch):
    """A loopback hub whose MD-3K is a small copy, served from `hub.content`."""

    def hub(request):
        hub.requests.append((request.path, request.headers["Range"]))
        start = (
            int(request.headers["Range"][6:-1]) if hub.ranges and request.headers["Range"] else 0
        )
        body = hub.content[start:]
        request.reply(206 if start else 200, body[: hub.cut], {"Content-Length": len(body)})

    hub.content = zipped(dataset, "MD-3K/").read_bytes()
    hub.requests, hub.cut, hub.ranges = [], None, True
    source = datasets.DATASETS["md3k"]
    origin = Download(source.origin.address, hashlib.sha256(hub.content).hexdigest())
    monkeypatch.setitem(datasets.DATASETS, "md3k", replace(source, origin=origin))
    monkeypatch.setattr(datasets, "MD3K_PAIRS", {"same": 6, "reverse": 6})
    monkeypatch.setattr("mdnb.datasets.download.CHUNK_BYTES", 1000)
    monkeypatch.setattr("huggingface_hub.get_token", lambda: None)
    with serving(hub) as address:
        monkeypatch.setenv("HF_ENDPOINT", address)
        yield hub


def test_md3k_is_downloaded_once(hub, cli):
    for _ in range(2):
        assert "6 Same, 6 Reverse" in cli("data", "fetch", "md3k")
    assert hub.requests == [
        ("/datasets/xiaohaox/MultiDepth-3K-Dataset/resolve/main/MD-3K.zip", None)
    ]


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_download_resumes_or_restarts(hub, evaluate, brightness, ranges):
    hub.cut, hub.ranges = 5000, ranges
    with pytest.raises(MdnbError, match="Run again to resume"):
        evaluate(brightness.spec, "md3k")
    hub.cut = None
    assert set(evaluate(brightness.spec, "md3k")["dataset"]) == {"md3k"}
    assert hub.requests[1][1] == "bytes=5000-"


def test_a_wrong_checksum_is_never_used(hub, evaluate, brightness, home):
    hub.content += b"x"
    with pytest.raises(MdnbError, match="has the checksum"):
        evaluate(brightness.spec, "md3k")
    assert not list(home.glob("downloads/*.zip")) + list(home.glob("downloads/*.part"))


def test_a_download_with_other_counts_is_refused(hub, monkeypatch):
    monkeypatch.setattr(datasets, "MD3K_PAIRS", {"same": 1783, "reverse": 1378})
    with pytest.raises(MdnbError, match="1,783 Same"):
        load_dataset("md3k")
