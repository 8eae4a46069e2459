import pytest
import torch

from mdnb.models import tuning


def test_packed_layers_multiply_as_before():
    torch.manual_seed(0)
    layer, tokens = torch.nn.Linear(256, 256), torch.randn(2, 7, 256)
    expected = tokens @ layer.weight.T + layer.bias
    tuning.pack_linear_layers(layer)
    assert "forward" in vars(layer)
    with torch.inference_mode():
        torch.testing.assert_close(layer(tokens), expected)


@pytest.mark.parametrize(
    ("vendor", "instructions", "packed"),
    [
        ("AuthenticAMD", "AVX512", True),
        ("AuthenticAMD", "AVX2", False),
        ("GenuineIntel", "AVX512", False),
        ("GenuineIntel", "AVX2", False),
    ],
)
def test_layers_are_packed_only_where_that_is_faster(vendor, instructions, packed, monkeypatch):
    monkeypatch.setattr(tuning, "_processor", lambda: f"vendor_id\t: {vendor}")
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: instructions)
    layer = torch.nn.Linear(256, 256)
    tuning.speed_up_linear_layers(layer)
    assert ("forward" in vars(layer)) == packed


@pytest.mark.parametrize("operator", [None, lambda inputs, *_: inputs[..., :3]])
def test_layers_stay_plain_if_the_private_operator_changes(operator, monkeypatch):
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", operator)
    layer = torch.nn.Linear(256, 256)
    tuning.pack_linear_layers(layer)
    assert "forward" not in vars(layer)
