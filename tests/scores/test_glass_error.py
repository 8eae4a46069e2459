import numpy as np
import pytest
from helpers import RAMP, save, texture, value

import mdnb
from mdnb.datasets.sample import Dataset, Sample
from mdnb.datasets.truth import MILLIMETRES, DepthFile
from mdnb.io.fingerprints import Fingerprints


@pytest.mark.parametrize("too_far", [1, 1.5])
def test_the_glass_is_scored_but_has_no_say_in_the_fit(tmp_path, too_far):
    metres, glass = 1 + RAMP / 8, abs(RAMP - 30) < 10
    sample = Sample(
        "a",
        save(tmp_path / "a.png", texture()),
        (64, 48),
        mask=save(tmp_path / "mask.png", 255 * glass.astype(np.uint8)),
        depth=DepthFile(save(tmp_path / "z.png", (1000 * metres).astype(np.uint16)), MILLIMETRES),
    )
    save(tmp_path / "m/rgb/a.npy", 3 / np.where(glass, too_far * metres, metres) + 2)
    table = mdnb.evaluate(
        "maps:m#nearer", Dataset("d", (sample,), Fingerprints(tmp_path)), prompts="rgb"
    )
    assert value(table, "absrel_glass") == pytest.approx(too_far - 1, abs=2e-3)
