"""A module that is evaluated in the middle of its training."""

import json
import warnings

import numpy as np
import pytest
import torch
from helpers import RAMP, assert_same_scores, value

import mdnb
from mdnb import MdnbError


def to_tensor(image):
    return torch.tensor(np.array(image.resize((64, 48))) / 255).permute(2, 0, 1)  # float64


class Net(torch.nn.Module):
    """Its map is RAMP times its one weight."""

    def __init__(self):
        super().__init__()
        self.sign = torch.nn.Parameter(torch.ones(()))
        self.norm, self.frozen = torch.nn.BatchNorm2d(3), torch.nn.BatchNorm2d(3).eval()
        self.drop = torch.nn.Dropout(0.9)
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, pixels):
        self.seen = self.training, torch.is_grad_enabled(), pixels.shape, pixels.dtype
        self.calls += 1
        return self.drop(self.sign * torch.tensor(RAMP) + 0 * self.norm(pixels)[:, :1])


def sra1(model, dataset, **options):
    return value(mdnb.evaluate(model, dataset, prompts="rgb", limit=2, **options), "sra1")


def state(net):
    modes = [part.training for part in net.modules()]
    values = {name: tensor.tolist() for name, tensor in net.state_dict().items()}
    return modes, values, net.sign.grad.item(), torch.get_rng_state().tolist()


def test_it_runs_in_eval_mode_and_is_left_as_it_was(dataset):
    net = Net()
    net(torch.rand(2, 3, 48, 64)).sum().backward()
    before = state(net)
    assert sra1(net, dataset, larger="nearer", preprocess=to_tensor) == 100
    assert net.seen == (False, False, (1, 3, 48, 64), torch.float32)
    assert state(net) == before
    with pytest.raises(MdnbError, match="running_mean should contain"):
        sra1(net, dataset, larger="nearer", preprocess=lambda _: torch.rand(1, 5, 4, 4))
    assert state(net) == before


@pytest.mark.parametrize("known", [{}, {"version": "1"}, {"version": "1", "name": "mine"}])
def test_new_weights_are_never_served_old_results(known, dataset):
    net = Net()
    model = mdnb.model(net, larger="nearer", preprocess=to_tensor, **known)
    assert sra1(model, dataset) == 100
    net.sign.data *= -1
    assert sra1(model, dataset) == 0
    assert sra1(mdnb.model(net, larger="nearer", preprocess=to_tensor, **known), dataset) == 0


def test_a_versioned_function_follows_the_module_that_it_calls(dataset):
    net = Net().eval()
    model = mdnb.model(lambda im: net(to_tensor(im)[None].float()), larger="nearer", version="1")
    assert sra1(model, dataset) == 100
    net.sign.data *= -1
    assert sra1(model, dataset) == 0


def test_a_processor_may_give_named_inputs(dataset):
    def named(image):
        return {"pixels": to_tensor(image)[None]}

    assert sra1(Net(), dataset, larger="nearer", preprocess=named) == 100


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize("form", ["exported", "frozen", "scripted"])
def test_a_module_with_its_mode_built_in_scores_as_its_source_does(form, dataset):
    net, example = torch.nn.Conv2d(3, 1, 3, padding=1).eval(), torch.rand(1, 3, 48, 64)
    if form == "exported":
        module = torch.export.export(net, (example,)).module()
    else:
        module = (
            torch.jit.freeze(torch.jit.script(net)) if form == "frozen" else torch.jit.script(net)
        )
    options = {"larger": "nearer", "preprocess": to_tensor, "limit": 3}
    assert_same_scores(*(mdnb.evaluate(each, dataset, **options) for each in (module, net)))


def test_a_missing_or_misplaced_preprocess_is_named(dataset):
    with pytest.raises(MdnbError, match="pass preprocess="):
        sra1(torch.nn.Conv2d(3, 1, 1), dataset, larger="nearer")
    with pytest.raises(MdnbError, match=r"goes with a torch\.nn\.Module"):
        sra1("dpt", dataset, preprocess=to_tensor)


def test_quiet_is_silent_and_its_scores_suit_a_logger(dataset, home, capfd):
    net = Net()
    net.sign.data *= -1
    with warnings.catch_warnings(action="error", category=mdnb.MdnbWarning):
        table = mdnb.evaluate(net, dataset, larger="nearer", preprocess=to_tensor, quiet=True)
    assert capfd.readouterr() == ("", "")
    assert any("probably reversed" in text for text in table.attrs["warnings"])
    scores = json.loads(json.dumps(table.attrs["scores"], allow_nan=False))
    assert (scores["rgb/sra2"], scores["rgb/sra2/reverse"], scores["lvp/ml_sra"]) == (50, 100, 0)
    assert len(scores) == len(table)
    assert table.head().attrs["scores"] is table.attrs["scores"]  # a copy at each step is slow
    assert not (home / "results").exists()
