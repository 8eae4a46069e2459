import json
import os
import subprocess
import sys
import types
import weakref

import numpy as np
import pytest
from helpers import MDNB, Function, serving, texture

import mdnb
from mdnb import MdnbError, MdnbWarning
from mdnb.models.catalog import CATALOG, MAKERS, NEWER


def test_the_catalogue_is_the_papers(cli):
    assert CATALOG.keys() - NEWER.keys() == set(mdnb.published()["model"])
    lines = {line.split()[0]: line for line in cli("models").splitlines()}
    assert "non-commercial" in lines["dav2-l"]
    assert "non-commercial" not in lines["dav2-s"]
    assert {name for name, line in lines.items() if "real weights" in line} == {"dpt", "zoedepth"}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("dtp", "Unknown model 'dtp'"),
        ("brightness.py:predict", "--larger nearer or --larger farther"),
        ("brightness.py", "Name the function"),
        ("brightness.py:perdict#nearer", "no function named 'perdict'"),
        ("gone.py:predict#nearer", "Cannot read gone.py"),
        ("dpt#farther", "contradicts"),
        ("geowizard", "mdnb data export"),
        ("unik3d-l", r"pip install git\+https://github.com/lpiccinelli-eth/UniK3D"),
    ],
)
def test_a_mistake_is_named(evaluate, brightness, dataset, spec, message):
    with pytest.raises(MdnbError, match=message):
        evaluate(spec, dataset)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model_type": "chmv2"}, "canopy height"),
        ({"architectures": ["ViTForImageClassification"]}, "does not predict distance"),
        ({"_class_name": "MarigoldNormalsPipeline"}, "not a depth model"),
        ({"model_type": "dpt"}, "direction of Metric-Zoe cannot be read"),
        ({"model_type": "prompt_depth_anything"}, "without a LiDAR prompt"),
    ],
)
def test_a_checkpoint_is_judged_by_its_config_and_not_its_name(tmp_path, config, message):
    (tmp_path / "Metric-Zoe").mkdir()
    (tmp_path / "Metric-Zoe/config.json").write_text(json.dumps(config))
    with pytest.raises(MdnbError, match=message):
        mdnb.model("Metric-Zoe")


def test_the_others_finish_when_one_model_fails(cli, brightness, dataset, tmp_path):
    broken = Function(tmp_path / "broken.py", "1 / 0").spec
    with pytest.warns(MdnbWarning, match="ZeroDivisionError"):
        table = mdnb.evaluate([broken, "geowizard", brightness.spec], dataset)
    assert set(table["model"]) == {"brightness:predict"}
    assert set(table.attrs["failures"]) == {"broken:predict", "geowizard"}
    with pytest.raises(MdnbError, match=r"(?s)brightness:predict +rgb.*broken:predict failed"):
        cli("eval", "--model", broken, "--model", brightness.spec, "--dataset", dataset)


def test_one_model_is_in_memory_at_a_time(dataset, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "census", types.SimpleNamespace(alive=weakref.WeakSet()))
    for name in "ab":
        (tmp_path / f"{name}.py").write_text(
            "import census, numpy\nassert not census.alive\n"
            "def predict(image):\n    return numpy.eye(3)\n"
            "census.alive.add(predict)\n"
        )
    table = mdnb.evaluate(["a.py:predict", "b.py:predict"], dataset, larger="nearer", limit=1)
    assert table["model"].nunique() == 2


def hub_command(address, tmp_path, *arguments, **environment):
    settings = {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path / "hf"), "HF_TOKEN": ""}
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("HF_")}
    env = inherited | settings | environment
    return subprocess.run([*MDNB, *arguments], env=env, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("status", "code", "message"),
    [
        (403, "GatedRepo", "is gated"),
        (404, "RepoNotFound", "check its spelling"),
        (404, "RevisionNotFound", "has no revision 'v9'"),
        (403, "", "answered 403, so this network or account may not"),
    ],
)
def test_a_hub_error_is_one_message(tmp_path, status, code, message):
    with serving(lambda request: request.reply(status, headers={"X-Error-Code": code})) as address:
        done = hub_command(address, tmp_path, "eval", "--model=someone/depth@v9")
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert message in line


def test_a_hub_id_is_pinned_to_its_commit_and_resolves_offline(tmp_path):
    config = json.dumps({"model_type": "chmv2"}).encode()
    headers = {"X-Repo-Commit": "a" * 40, "ETag": '"abc"'}
    with serving(lambda request: request.reply(200, config, headers)) as address:
        for offline, message in (("1", "HF_HUB_OFFLINE"), ("0", "canopy"), ("1", "canopy")):
            done = hub_command(address, tmp_path, "eval", "--model=a/b", HF_HUB_OFFLINE=offline)
            assert message in done.stderr


def test_a_missing_extra_is_one_message(dataset):
    script = (
        "import sys; sys.modules['torch'] = None; from mdnb_tools.cli import main; sys.exit(main())"
    )
    command = [sys.executable, "-c", script, "eval", "--dataset", dataset]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    assert "pip install '.[models]'" in done.stderr


@pytest.mark.parametrize("name", ["unidepth-v2-l", "unik3d-l"])
def test_the_makers_models_get_bytes_and_give_z(name, tmp_path, monkeypatch):
    """Against a stand-in with the makers' interface, which is all that can run without them."""
    package, class_name, _ = MAKERS[CATALOG[name].repository]
    (tmp_path / package).mkdir()
    (tmp_path / package / "models.py").write_text(
        f"import torch\nclass {class_name}(torch.nn.Module):\n"
        "    from_pretrained = classmethod(lambda cls, source, **options: cls())\n"
        "    @torch.no_grad()\n"
        "    @torch.autocast('cpu', torch.bfloat16)\n"  # as theirs does on CUDA
        "    def infer(self, rgb):\n"
        "        red = (rgb[None, :1] + 1000.0) @ torch.eye(64) - 1000\n"
        "        return {'depth': red, 'radius': None}\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    found = mdnb.probe(texture(), f"{name}@{'a' * 40}", resize="native")
    for module in (package, f"{package}.models"):
        del sys.modules[module]
    np.testing.assert_array_equal(found.rgb, texture()[..., 0])


TRUTH = "np.nan_to_num(__import__('skimage.data').data.stereo_motorcycle()[2], posinf=30)"


@pytest.mark.parametrize(
    ("result", "failing"),
    [
        (TRUTH, set()),
        (f"-{TRUTH}", {"direction"}),
        (f"{TRUTH}[:, ::-1]", {"lines"}),
        (f"{TRUTH} + np.random.default_rng().random((500, 741))", {"repeats"}),
    ],
)
def test_models_check_finds_each_fault(cli, tmp_path, result, failing):
    try:
        report, failed = cli("models", "check", Function(tmp_path / "m.py", result).spec), False
    except MdnbError as error:
        report, failed = str(error), True
    assert {line.split()[1] for line in report.splitlines() if "FAILED" in line} == failing
    assert failed == bool(failing)


def test_an_absent_device_is_named(dataset):
    with pytest.raises(MdnbError, match="cuda:99 is not available"):
        mdnb.evaluate("dpt", dataset, device="cuda:99")


def test_the_setuptools_that_unik3d_needs_is_named(tmp_path, monkeypatch):
    (tmp_path / "unik3d").mkdir()
    (tmp_path / "unik3d/models.py").write_text("import pkg_resources")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "pkg_resources", None)
    with pytest.raises(MdnbError, match="pip install 'setuptools<81'"):
        mdnb.probe(texture(), f"unik3d-l@{'a' * 40}")
    del sys.modules["unik3d"]
