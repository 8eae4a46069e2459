"""The CUDA path, as far as it can be followed without a GPU."""

import subprocess
import sys

import pytest
import tiny
import torch

import mdnb
from mdnb import MdnbError, MdnbWarning
from mdnb.engine import inference
from mdnb.methods.prompts import fixed_picture
from mdnb.models import devices, resident
from mdnb.models.base import Runtime


@pytest.mark.parametrize("reason", ["The NVIDIA driver is too old", "no kernel image is available"])
def test_a_card_that_cannot_run_leaves_the_cpu(reason, monkeypatch):
    def ones(*shape, device):
        raise RuntimeError(f"{reason}\nand some advice")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", ones)
    with pytest.warns(MdnbWarning, match=f"{reason}. The model runs on the CPU"):
        assert devices.choose_device("auto").type == "cpu"
    with pytest.raises(MdnbError, match=f"cannot use cuda: {reason}$"):
        devices.choose_device("cuda")


def test_float32_holds_however_the_user_has_set_torch():
    """In a process of its own, since these settings cannot all be taken back."""
    script = """
import torch
from mdnb.models.base import Runtime
from mdnb.models.devices import inference

b = torch.backends
def state():
    return [each.fp32_precision for each in (b.cuda.matmul, b.cudnn.conv, b.mkldnn.matmul)]

for setting in (
    "pass",
    "b.fp32_precision = 'tf32'",
    "torch.set_float32_matmul_precision('medium')",
    "b.cuda.matmul.allow_tf32 = True",
):
    exec(setting)
    before = state()
    with inference(torch.device("cuda"), Runtime()):
        assert state() == ["ieee"] * 3, setting
    assert state() == before != ["ieee"] * 3, setting
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_pictures_are_resized_on_the_cpu_whatever_the_device(tmp_path, monkeypatch):
    predictor, seen = mdnb.model(tiny.depth_anything(tmp_path)).load(Runtime("cpu")), []
    process = predictor._processor
    monkeypatch.setattr(predictor, "_device", torch.device("meta"))
    monkeypatch.setattr(predictor, "network", lambda pixel_values: pixel_values.device.type)
    monkeypatch.setattr(
        predictor, "_processor", lambda **given: seen.append(given["images"]) or process(**given)
    )
    assert predictor.forward([fixed_picture()]) == "meta"
    assert seen[0].device.type == "cpu"


def test_the_machine_that_runs_the_model_chooses_the_batch(dataset, tmp_path, monkeypatch):
    """Only the back end's own runtime has a GPU, as with Dask from a login node."""
    sizes = []

    def on_a_worker(tasks):
        for label, task in tasks:
            sizes.append(len(label or ()))
            yield label, task(Runtime("cuda" if task is resident.default_batch_size else "cpu"))

    infer = inference.infer
    monkeypatch.setattr("mdnb.engine.runner.infer", lambda *given: infer(*given[:3], on_a_worker))
    monkeypatch.setattr(devices, "choose_device", torch.device)
    mdnb.evaluate(tiny.depth_anything(tmp_path / "model"), dataset)
    assert sizes == [0, 8, 4]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_gives_the_maps_of_the_cpu(tmp_path):
    model = mdnb.model(tiny.depth_anything(tmp_path))
    cpu, gpu = (model.load(Runtime(device))([fixed_picture()])[0] for device in ("cpu", "cuda"))
    assert gpu == pytest.approx(cpu, abs=1e-4 * abs(cpu).max())
