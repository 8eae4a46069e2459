import io
import tarfile
import zipfile

import pytest
from helpers import annotate, assert_same_scores, pair, save, texture

from mdnb import MdnbError
from mdnb.datasets import load_dataset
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
