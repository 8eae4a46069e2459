import hashlib
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import serving
from test_layereddepth import write_shard

from mdnb import MdnbError, datasets
from mdnb.datasets import load_dataset
from mdnb.datasets.download import Download

MD3K = "/datasets/xiaohaox/MultiDepth-3K-Dataset/resolve/main/MD-3K.zip"
LAYERED = "/datasets/princeton-vl/LayeredDepth"
REVISION = "a2aad776030144950f8cbc2f12e2903b26316ff8"


@pytest.fixture
def archive(dataset, monkeypatch):
    monkeypatch.setattr(datasets, "MD3K_PAIRS", {"same": 6, "reverse": 6})
    return Path(shutil.make_archive("small", "zip", dataset)).read_bytes()


def point_md3k_at(address, content, monkeypatch):
    origin = Download(address, hashlib.sha256(content).hexdigest())
    monkeypatch.setitem(
        datasets.DATASETS, "md3k", replace(datasets.DATASETS["md3k"], origin=origin)
    )


@pytest.fixture
def hub(archive, monkeypatch, tmp_path):
    """A loopback hub that serves `hub.files`, and lists LayeredDepth's among them."""
    from huggingface_hub import constants

    def hub(request):
        hub.requests.append((request.command, request.path))
        if request.path.startswith(f"/api{LAYERED}/tree/"):
            names = [
                path.split(f"/{REVISION}/")[1] for path in hub.files if path.startswith(LAYERED)
            ]
            listing = [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in names]
            request.reply(200, json.dumps(listing).encode())
        elif content := hub.files.get(request.path):
            tag = hashlib.sha256(content).hexdigest()
            request.reply(200, content, {"ETag": f'"{tag}"', "X-Repo-Commit": "a" * 40})
        else:
            request.reply(404, headers={"X-Error-Code": "EntryNotFound"})

    hub.files, hub.requests = {MD3K: archive}, []
    hub.fetched = lambda: [path for verb, path in hub.requests if verb == "GET"]
    point_md3k_at(datasets.DATASETS["md3k"].origin.address, archive, monkeypatch)
    with serving(hub) as address:
        # The library reads its environment once, when it is imported.
        settings = {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        }
        for name, setting in settings.items():
            monkeypatch.setattr(constants, name, setting)
        yield hub


def test_md3k_is_downloaded_once(hub, cli):
    assert "6 Same, 6 Reverse" in cli("data", "fetch", "md3k")
    assert hub.fetched() == [MD3K]
    hub.requests.clear()
    assert "6 Same, 6 Reverse" in cli("data", "fetch", "md3k")
    assert not hub.requests


def test_telemetry_is_off(monkeypatch):
    for name in ("HF_HUB_DISABLE_TELEMETRY", "DISABLE_TELEMETRY", "DO_NOT_TRACK"):
        monkeypatch.delenv(name, raising=False)
    code = "import mdnb.datasets, huggingface_hub.constants as c; assert c.HF_HUB_DISABLE_TELEMETRY"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_file_that_is_there_already_is_used(hub, archive, home):
    (home / "downloads").mkdir(parents=True)
    (home / "downloads/MD-3K.zip").write_bytes(archive)
    assert len(load_dataset("md3k").samples) == 6
    assert not hub.requests


def test_a_wrong_checksum_is_never_used(hub, archive, evaluate, brightness, home):
    hub.files[MD3K] += b"x"
    with pytest.raises(MdnbError, match="has the checksum"):
        evaluate(brightness.spec, "md3k")
    assert not list(home.glob("downloads/**/*.zip"))
    hub.files[MD3K] = archive
    assert set(evaluate(brightness.spec, "md3k")["dataset"]) == {"md3k"}


def test_a_download_with_other_counts_is_refused(hub, monkeypatch):
    monkeypatch.setattr(datasets, "MD3K_PAIRS", {"same": 1783, "reverse": 1378})
    with pytest.raises(MdnbError, match="1,783 Same"):
        load_dataset("md3k")


@pytest.mark.parametrize("kind", ["md3k", "layereddepth"])
def test_a_missing_file_names_the_way_round(hub, cli, kind):
    hub.files.clear()
    with pytest.raises(MdnbError, match=f"(?s)Cannot download.*{kind}:PATH"):
        cli("data", "fetch", kind)


def test_each_split_is_fetched_whole_and_once(hub):
    keys = {"validation-0-of-2": ["0"], "validation-1-of-2": ["1"], "test-0-of-1": ["300", "301"]}
    paths = [f"{LAYERED}/resolve/{REVISION}/data/{name}.parquet" for name in keys]
    contents = [write_shard(Path("shard"), dict.fromkeys(k)).read_bytes() for k in keys.values()]
    hub.files = dict(zip(paths, contents, strict=True)) | {paths[1]: None}
    with pytest.raises(MdnbError, match="Cannot download"):
        load_dataset("layereddepth")
    hub.files[paths[1]] = contents[1]
    assert {sample.name for sample in load_dataset("layereddepth").samples} == {"0", "1"}
    assert [path for path in hub.fetched() if path in paths] == paths[:2]
    assert {sample.name for sample in load_dataset("layereddepth-test").samples} == {"300", "301"}
    hub.requests.clear()
    load_dataset("layereddepth")
    assert not hub.requests


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_plain_download_resumes_or_restarts(archive, monkeypatch, ranges):
    asked = []

    def server(request):
        asked.append((request.headers["Range"], request.headers["If-Range"]))
        start = int(request.headers["Range"][6:-1]) if ranges and request.headers["Range"] else 0
        body, cut = archive[start:], 5000 if len(asked) == 1 else None
        request.reply(206 if start else 200, body[:cut], {"Content-Length": len(body), "ETag": "1"})

    monkeypatch.setattr("mdnb.datasets.download.CHUNK_BYTES", 1000)
    with serving(server) as address:
        point_md3k_at(f"{address}/small.zip", archive, monkeypatch)
        with pytest.raises(MdnbError, match="Run again"):
            load_dataset("md3k")
        assert len(load_dataset("md3k").samples) == 6
    assert asked == [(None, None), ("bytes=5000-", "1")]


PAGE = b"\n<!DOCTYPE html><title>Sign in to this network</title>"


@pytest.mark.parametrize("kind", ["da2k", "layereddepth"])
def test_a_web_page_from_the_hub_is_not_kept(hub, kind, monkeypatch):
    monkeypatch.setitem(datasets.DATASETS, "da2k", datasets.DATASETS["md3k"])
    path = MD3K if kind == "da2k" else f"{LAYERED}/resolve/{REVISION}/data/validation-0.parquet"
    whole = hub.files.get(path) or write_shard(Path("shard"), {"0": None}).read_bytes()
    hub.files[path] = PAGE
    with pytest.raises(MdnbError, match="a web page came in its place"):
        load_dataset(kind)
    hub.files[path] = whole
    assert load_dataset(kind).samples


def test_a_web_page_from_a_plain_address_is_not_kept(archive):
    bodies = [PAGE, archive]
    with serving(lambda request: request.reply(200, bodies.pop(0))) as address:
        download = Download(f"{address}/small.zip")
        with pytest.raises(MdnbError, match="a web page came in its place"):
            download.fetch("nyu")
        assert download.fetch("nyu").read_bytes() == archive


@pytest.mark.parametrize("source", ["hub", "plain address"])
def test_a_refusal_gives_its_cause(hub, source, monkeypatch):
    from huggingface_hub import constants

    with serving(lambda request: request.reply(403)) as address:
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        with pytest.raises(MdnbError, match=r"answered 403.*proxy.*nyu:PATH") as failure:
            Download("a/b/c.tar" if source == "hub" else f"{address}/c.tar").fetch("nyu")
    assert "Run again" not in str(failure.value)
