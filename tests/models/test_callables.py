import os
import subprocess
import sys
import threading
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import RAMP, value

import mdnb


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


def identities():
    return [versioned(make(1)).identity for make in MAKERS.values()]


@pytest.mark.parametrize("kind", MAKERS)
def test_callables_of_one_name_and_version_are_kept_apart(kind, dataset):
    for sign, expected in ((1, 100), (-1, 0)):
        function = MAKERS[kind](sign)
        before = versioned(function)
        assert value(mdnb.evaluate(before, dataset, prompts="rgb", limit=1), "sra1") == expected
        assert versioned(function).identity == before.identity
        assert before.former_identity == {"source": before.name, "version": "1"}


def test_another_process_finds_the_same_identities():
    script = "import test_callables; print(test_callables.identities())"
    folders = [str(Path(__file__).parents[level]) for level in (0, 1, 2)]
    env = os.environ | {"PYTHONHASHSEED": "7", "PYTHONPATH": os.pathsep.join(folders)}
    printed = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
    assert printed.strip() == str(identities())


def test_a_named_callable_is_known_by_its_name():
    model = versioned(closure(1), name="mine")
    assert (model.identity, model.former_identity) == ({"source": "mine", "version": "1"}, None)


def test_two_instances_that_hold_arrays_run_without_a_version(dataset):
    for sign, expected in ((1, 100), (-1, 0)):
        model = mdnb.model(Instance(sign * RAMP), larger="nearer")
        assert value(mdnb.evaluate(model, dataset, limit=1), "sra1") == expected


def test_a_version_counts_for_a_file_too(brightness, dataset):
    for version, passes in ((None, 2), ("1", 4), ("1", 4), ("2", 6), (None, 6)):
        mdnb.evaluate(mdnb.model(brightness.spec, version=version), dataset, limit=1)
        assert brightness.passes == passes
