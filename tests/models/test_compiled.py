import subprocess
import sys

import numpy as np
import pytest
import tiny
import torch
import transformers
from helpers import texture

import mdnb
from mdnb.models.compiled import CompiledNetwork


@pytest.mark.parametrize("make", [tiny.dpt, tiny.depth_anything, tiny.zoedepth])
def test_openvino_gives_torchs_maps_as_the_shape_changes(make, tmp_path):
    model = make(tmp_path / "model")
    for seed, size in enumerate([(96, 64), (64, 96)]):
        ours, plain = (
            mdnb.probe(texture(seed, size), model, larger="nearer", resize="native", device=device)
            for device in ("openvino", "cpu")
        )
        assert np.ptp(plain[0]) > 0
        np.testing.assert_allclose(ours, plain, rtol=1e-5, atol=1e-3 * np.ptp(plain[0]))


def test_openvino_refuses_another_precision():
    with pytest.raises(mdnb.MdnbError, match="float32 only"):
        mdnb.evaluate("dpt", device="openvino", precision="bfloat16")


def test_openvinos_telemetry_is_its_stub():
    code = "import mdnb.models.compiled, openvino.tools.ovc.convert_impl as c; print(c.tm.__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("_stub\n")


def test_zoedepth_still_chooses_its_head_for_each_image(tmp_path):
    heads = [
        {"name": name, "n_bins": 8, "min_depth": 0.001, "max_depth": far}
        for name, far in (("indoors", 10.0), ("outdoors", 80.0))
    ]
    router = {"hidden_size": 128, "intermediate_size": 16, "num_attention_heads": 2}
    settings = {f"patch_transformer_{name}": value for name, value in router.items()}
    settings |= {"bin_configurations": heads, "num_patch_transformer_layers": 4}
    folder = tiny.zoedepth(tmp_path / "model", **settings)
    network = transformers.AutoModelForDepthEstimation.from_pretrained(folder).eval()
    pictures = torch.randn(2, 1, 3, 64, 96, generator=torch.manual_seed(0))
    with torch.no_grad():
        votes = torch.cat([network(pixels).domain_logits for pixels in pictures])
        network.metric_head.mlp_classifier.linear2.bias -= votes.mean(0)
        plain = [network(pixels) for pixels in pictures]
    assert {int(each.domain_logits.argmax()) for each in plain} == {0, 1}
    compiled = CompiledNetwork(network)
    for pixels, expected in zip(pictures, plain, strict=True):
        torch.testing.assert_close(compiled(pixels), expected.predicted_depth, rtol=1e-4, atol=0)


def test_a_network_that_tracing_may_change_is_refused(tmp_path):
    with pytest.raises(mdnb.MdnbError, match=r"depth_pro.*--device cpu"):
        mdnb.probe(texture(), tiny.depth_pro(tmp_path / "model"), device="openvino")
