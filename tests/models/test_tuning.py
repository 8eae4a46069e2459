import copy

import pytest
import tiny
import torch
import transformers

from mdnb.models import tuning


def assert_multiplies(layer):
    tokens = torch.randn(2, 7, 256, generator=torch.Generator().manual_seed(0))
    with torch.inference_mode():
        torch.testing.assert_close(layer(tokens), tokens @ layer.weight.T + layer.bias)


def test_a_remembered_position_bias_follows_the_pictures_size():
    config = transformers.BeitConfig(
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        image_size=32,
        use_relative_position_bias=True,
    )
    torch.manual_seed(0)
    plain = transformers.BeitModel(config).eval()
    for weight in plain.parameters():
        torch.nn.init.normal_(weight)  # the tables start at zero
    tuned = copy.deepcopy(plain)
    tuning.remember_position_bias(tuned)
    with torch.inference_mode():
        for size in ((32, 48), (32, 48), (48, 32)):
            pixels = torch.randn(1, 3, *size)
            torch.testing.assert_close(tuned(pixels)[0], plain(pixels)[0])
    (cache,) = (part.forward for part in tuned.modules() if "forward" in vars(part))
    assert cache.cache_info().hits == 1


def test_a_projection_before_its_upsampling_changes_no_map(tmp_path):
    plain = transformers.AutoModelForDepthEstimation.from_pretrained(tiny.depth_anything(tmp_path))
    tuned, sizes = copy.deepcopy(plain), []
    projection = tuned.neck.fusion_stage.layers[-1].projection
    tuning.project_before_upsampling(tuned)
    for layer in (projection, plain.neck.fusion_stage.layers[-1].projection):
        layer.register_forward_hook(lambda _, inputs, output: sizes.append(output.numel()))
    pixels = torch.randn(1, 3, 56, 70, generator=torch.Generator().manual_seed(0))
    with torch.inference_mode():
        torch.testing.assert_close(tuned(pixels).predicted_depth, plain(pixels).predicted_depth)
    assert sizes[1] == 4 * sizes[0]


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
    assert_multiplies(layer)


@pytest.mark.parametrize("operator", [None, lambda inputs, *_: inputs[..., :3]])
def test_layers_stay_plain_if_the_private_operator_changes(operator, monkeypatch):
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", operator)
    layer = torch.nn.Linear(256, 256)
    tuning.pack_linear_layers(layer)
    assert_multiplies(layer)
