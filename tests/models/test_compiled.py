import subprocess
import sys

import numpy as np
import pytest
import tiny
from helpers import texture

import mdnb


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
