"""A function's stored results are reused for as long as it behaves as it did."""

import shutil
import subprocess
import threading
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch
from helpers import MDNB, RAMP, ROOT, Function, value, write_dataset
from safetensors.torch import load_file, save_file

import mdnb
import mdnb.notebook as nb
from mdnb_tools.cli import main


def signed(image, sign):
    return sign * RAMP


def closure(sign):
    held = {"signs": [sign], "words": {"a", "b", "c", "d"}, "lock": threading.Lock()}

    def predict(image):
        return held["signs"][0] * RAMP

    return predict


def defined(text, **names):
    names["RAMP"] = RAMP
    exec(f"def predict(image): return {text}", names)
    return names["predict"]


@dataclass
class Instance:
    weights: np.ndarray
    calls: int = 0

    def __call__(self, image):
        self.calls += 1
        return self.weights


class Network(torch.nn.Module):
    def __init__(self, sign):
        super().__init__()
        self.layer = torch.nn.Linear(1, 1, bias=False)
        torch.nn.init.constant_(self.layer.weight, sign)

    def forward(self, image):
        return self.layer.weight * torch.tensor(RAMP)


MAKERS = {
    "partial": lambda sign: partial(signed, sign=sign),
    "closure": closure,
    "code": lambda sign: defined(f"{sign} * RAMP"),
    "global": lambda sign: defined("SIGN * RAMP", SIGN=sign),
    "default": lambda sign: lambda image, factor=sign: factor * RAMP,
    "decorated": lambda sign: torch.no_grad()(closure(sign)),
    "instance": lambda sign: Instance(sign * RAMP),
    "bound method": lambda sign: Instance(sign * RAMP).__call__,
    "module": Network,
    "module's method": lambda sign: Network(sign).forward,
    "module in a function": lambda sign: defined("net(image)", net=Network(sign)),
}


def versioned(function, **options):
    return mdnb.model(function, larger="nearer", version="1", **options)


def sra1(model, dataset, **options):
    return value(mdnb.evaluate(model, dataset, **{"prompts": "rgb", "limit": 1} | options), "sra1")


@pytest.mark.parametrize("name", [None, "mine"])
@pytest.mark.parametrize("kind", MAKERS)
def test_callables_of_one_name_and_version_are_kept_apart(kind, name, dataset, capsys):
    for sign, expected, reused in ((1, 100, False), (-1, 0, False), (1, 100, True)):
        assert sra1(versioned(MAKERS[kind](sign), name=name), dataset) == expected
        assert ("passes to run" not in capsys.readouterr().err) == reused


def test_training_is_seen_in_a_callable_that_assigns_its_network(dataset):
    class Predictor:
        net = Network(1)

        def __call__(self, image):
            self.net = self.net.eval()
            return self.net(image)

    model = versioned(Predictor())
    assert sra1(model, dataset) == 100
    Predictor.net.layer.weight.data *= -1
    assert sra1(model, dataset) == 0


@pytest.mark.parametrize(("change", "reused"), [(1e-7, True), (1e-3, False)])
def test_rounding_is_no_change_and_a_step_of_training_is(change, reused, dataset, capsys):
    for factor in (1, 1 + change):
        capsys.readouterr()
        sra1(versioned(closure(factor)), dataset)
    assert ("passes to run" not in capsys.readouterr().err) == reused


def test_another_process_reuses_the_results_after_two_passes(brightness, dataset):
    sra1(brightness.spec, dataset)
    command = [*MDNB, "eval", "--model", brightness.spec, "--dataset", dataset, "--prompt=rgb"]
    subprocess.run([*command, "--limit=1"], check=True)
    assert (brightness.passes, len(brightness.checks.read_text().split())) == (1, 4)


@pytest.mark.parametrize(
    "result", ["pixels[..., 0] * (len(pixels) < 99)", "[pixels[..., 0]][len(pixels) // 99]"]
)
def test_a_function_that_shows_no_behaviour_runs_each_time(result, dataset, tmp_path, home):
    model = Function(tmp_path / "m.py", result)
    for _ in range(2):
        with pytest.warns(mdnb.MdnbWarning, match="stores none of its results"):
            sra1(model.spec, dataset, resize="native")
    assert model.passes == 2
    assert not (home / "results").exists()


def test_a_notebook_follows_a_checkpoint_from_cell_to_cell(dataset, tmp_path):
    model = Function(tmp_path / "m.py", "SIGN * np.tile(np.arange(64.0), (48, 1))")
    model.path.write_text(model.path.read_text() + "SIGN = np.load('sign.npy')")
    study = nb.Study({"models": [model.spec], "dataset": dataset, "limit": 1})
    for sign, expected in ((1, 100), (-1, 0)):
        np.save("sign.npy", sign)
        assert value(study.measure().table, "sra1") == expected


def test_a_model_object_follows_its_checkpoint_folder(dataset, tmp_path):
    model = mdnb.model(tiny.depth_anything(tmp_path / "best"))
    before = mdnb.evaluate(model, dataset, limit=2)
    weights = load_file(tmp_path / "best/model.safetensors")
    save_file({k: 0 * v for k, v in weights.items()}, tmp_path / "best/model.safetensors")
    assert value(mdnb.evaluate(model, dataset, limit=2), "ties") == 100 > value(before, "ties")


def test_a_build_checks_a_function_once_and_sees_its_new_checkpoint(cli, dataset, tmp_path):
    model = Function(tmp_path / "m.py", "np.load('sign.npy') * np.tile(np.arange(64.0), (48, 1))")
    for sign, checks in ((1, 2), (-1, 4)):
        np.save("sign.npy", sign)
        cli("report", "--model", model.spec, "--dataset", dataset, "--limit=1", "--out=card")
        assert (len(model.checks.read_text().split()), model.passes) == (checks, 2 * checks)


def test_the_gate_sees_a_checkpoint_that_was_ruined_in_place(tmp_path):
    ramp, dataset = "np.tile(np.arange(64.0), (48, 1))", write_dataset(tmp_path / "d", 24)
    good = Function(tmp_path / "good.py", ramp)
    new = Function(tmp_path / "new.py", f"{ramp} * np.load('runs-{{}}.npy'.format(7))")
    flags = [f"--dataset={dataset}", "--prompt=rgb", "--fail-if-worse=sra1", "--quiet"]
    for sign, code in ((1, 0), (-1, 3)):
        np.save("runs-7.npy", sign)
        assert main(["compare", "--model", good.spec, "--model", new.spec, *flags]) == code


@pytest.mark.parametrize("content", ["", "[]", '{"format": 2}'])
def test_a_record_of_behaviour_that_cannot_be_read_is_no_evidence(
    content, brightness, dataset, home
):
    before = sra1(brightness.spec, dataset)
    (file,) = home.glob("results/*/behaviour.json")
    file.write_text(content)
    assert sra1(brightness.spec, dataset) == before
    assert (file.read_text() == content) == ("format" in content)  # a newer one is left alone


@pytest.fixture
def released(home, tmp_path):
    """A function, a prompt, and what release c2fab4b stored for them. Gives a way to score them."""
    shutil.copytree(ROOT / "tests/fixtures/functions", tmp_path / "mine")
    shutil.move(tmp_path / "mine/results", home / "results")
    dataset = write_dataset(tmp_path / "four", 4)

    def scored():
        Path("passes.log").write_text("")
        options = {"prompts": "mine/ramp.py:halved", "larger": "nearer"}
        table = mdnb.evaluate("mine/ramp.py:predict", dataset, **options)
        rows = table.query("metric == 'sra1' and subset == 'overall'")
        return rows["value"].tolist(), len(Path("passes.log").read_text())

    return scored


def test_released_results_are_adopted_where_fresh_passes_agree(released, home):
    before = {file: file.read_bytes() for file in home.rglob("*.*")}
    assert released() == ([100, 100], 2 + 2 * 2)  # the fixed pictures, and two tests a prompt
    assert released() == ([100, 100], 2)
    assert {file: file.read_bytes() for file in before} == before


@pytest.mark.parametrize(("sign", "expected"), [("-1", 0), ("1.01", 100)])
def test_released_results_of_another_checkpoint_are_not(released, sign, expected):
    Path("mine/sign.txt").write_text(sign)
    assert released() == ([expected] * 2, 2 + 2 * 4)


def test_two_instances_that_hold_arrays_run_without_a_version(dataset):
    for sign, expected in ((1, 100), (-1, 0)):
        model = mdnb.model(Instance(sign * RAMP), larger="nearer")
        assert value(mdnb.evaluate(model, dataset, limit=1), "sra1") == expected


def test_a_version_counts_for_a_file_too(brightness, dataset):
    for version, passes in ((None, 2), ("1", 4), ("1", 4), ("2", 6), (None, 6)):
        mdnb.evaluate(mdnb.model(brightness.spec, version=version), dataset, limit=1)
        assert brightness.passes == passes
