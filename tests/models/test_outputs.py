"""What a function may return, and what it may print."""

import io
import json
import subprocess
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import MDNB, RAMP, texture, value
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import mdnb
from mdnb import MdnbError
from mdnb.models import resident
from mdnb.models.base import Runtime

PICTURE = (255 - RAMP).astype(np.uint8)
ONE_MAP = {
    "pipeline": {"predicted_depth": torch.tensor(RAMP), "depth": Image.fromarray(PICTURE)},
    "pipeline, in a batch": [{"depth": Image.fromarray(PICTURE), "predicted_depth": RAMP[None]}],
    "depth and mask": {"depth": RAMP, "mask": RAMP > 3},
    "focal length": (RAMP, 500.0),
    "picture": (RAMP, Image.fromarray(PICTURE)),
    "8-bit array": (RAMP, PICTURE),
    "valid pixels": (RAMP, RAMP < 30),
    "features": (torch.tensor(RAMP)[None], torch.zeros(1, 16, 12, 16)),
    "confidence and more": (RAMP, -RAMP, {"normal": None}),
    "coarser outputs": [RAMP, RAMP[::2, ::2]],
    "rows": RAMP.tolist(),
    "a list of one": [RAMP],
}


def returning(output, larger="nearer"):
    model = mdnb.model(lambda _: output, larger=larger)
    return resident.predict(model, Runtime(), [texture()], ["a picture"])[0]


@pytest.mark.parametrize("form", ONE_MAP)
def test_the_map_is_used_and_nothing_else(form):
    found = returning(ONE_MAP[form])
    np.testing.assert_array_equal(found.layers[0].values, RAMP)
    assert found.is_one_map


LARGER = ["metres", "farther"]
STACK = np.stack([RAMP + 100, RAMP])
LAYERS = {
    "list": list(STACK),
    "tuple": tuple(STACK),
    "array": STACK,
    "batched tensor": torch.tensor(STACK)[None],
    "two heads": tuple(torch.tensor(STACK)[:, None, None]),
    "dict": {"layers": STACK, "seconds": 1},
    "with an extra": (STACK, {"seconds": 1}),
}


@pytest.mark.parametrize("form", LAYERS)
def test_layers_in_every_form(form):
    np.testing.assert_array_equal([layer.values for layer in returning(LAYERS[form]).layers], STACK)


@given(seed=st.integers(0, 2**16), count=st.integers(2, 5), larger=st.sampled_from(LARGER))
def test_padding_with_zeros_is_the_same_as_repeating_the_last_surface(seed, count, larger):
    rng = np.random.default_rng(seed)
    depths = np.sort(rng.uniform(1, 9, (count, 12, 16)), axis=0)
    surfaces, index = rng.integers(1, count + 1, (12, 16)), np.arange(count)[:, None, None]
    repeated = np.take_along_axis(depths, np.minimum(index, surfaces - 1), axis=0)
    padded = np.where(index < surfaces, depths, 0)
    found = [layer.values for layer in returning(padded, larger).layers]
    np.testing.assert_array_equal(found, repeated)
    first, *_, last = returning(np.sort(padded, axis=0), "metres").layers  # the zeros come first
    np.testing.assert_array_equal([first.values, last.values], repeated[[0, -1]])


def test_zeros_in_disparity_are_sky_and_are_questioned(dataset):
    output = [RAMP + 1, np.where(RAMP < 9, RAMP, 0)]
    np.testing.assert_array_equal(returning(output).layers[1].values, output[1])
    with pytest.warns(mdnb.MdnbWarning, match="last layer that is mostly 0"):
        mdnb.evaluate(lambda _: output, dataset, larger="nearer", limit=1)


@pytest.mark.filterwarnings("error:.*taken for layers")
def test_a_list_of_many_maps_is_said_to_be_taken_for_layers(dataset):
    maps = [RAMP + 3, RAMP + 2, RAMP + 1]
    mdnb.evaluate(lambda _: {"layers": maps}, dataset, larger="nearer", limit=1)
    with pytest.warns(mdnb.MdnbWarning, match=r"3 maps of shape \(48, 64\).*first was scored"):
        mdnb.evaluate(lambda _: maps, dataset, larger="nearer", limit=1)


@pytest.mark.parametrize("glass", [RAMP < 9, 0.9 * (RAMP < 9), np.uint8(255) * (RAMP < 9)])
def test_a_mask_in_every_form(glass):
    found = returning({"layers": STACK, "glass": torch.tensor(glass)[None]})
    np.testing.assert_array_equal(found.glass, RAMP < 9)


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ({"depth": Image.fromarray(PICTURE)}, "not an 8-bit picture"),
        ({"out": RAMP}, "a dict with out; expected `layers`"),
        ((PICTURE, RAMP), "return the map first"),
        ((np.arange(257.0)[None], RAMP[None, None]), r"\(1, 257\), \(1, 1, 48, 64\); return the"),
        ((500.0, RAMP), "return the map first"),
        ([RAMP[::4, ::4], RAMP[::2, ::2], RAMP], r"shapes \(12, 16\), \(24, 32\), \(48, 64\)"),
        (np.stack([PICTURE] * 3), r"shape \(3, 48, 64\)"),
        (np.stack([RAMP] * 3, axis=-1), r"shape \(48, 64, 3\)"),
        (np.stack([RAMP] * 16), r"shape \(16, 48, 64\)"),
        ({"layers": []}, "0 layers"),
        ([RAMP, np.full_like(RAMP, np.nan)], "NaN"),
        ({"layers": [RAMP, RAMP], "glass": RAMP - 30}, "not logits"),
        ({"layers": [RAMP, RAMP], "glass": "yes"}, "expected a 2-D mask"),
    ],
)
def test_what_is_no_map_is_refused(output, message):
    with pytest.raises(MdnbError, match=message):
        returning(output)


@pytest.mark.parametrize(
    ("traits", "version"), [({}, None), ({"frozen": True, "slots": True}, "1")]
)
def test_dataclass_instances_as_the_model_and_the_prompt(traits, version, dataset):
    @dataclass(**traits)
    class Adding:
        offset: np.ndarray

        def __call__(self, image):
            return 0 * np.asarray(image)[..., :1].max() + self.offset

    prompt = Adding(np.zeros((480, 640, 3), np.uint8))
    for sign, expected in ((1, 100), (-1, 0)):
        model = mdnb.model(Adding(sign * RAMP), larger="nearer", version=version)
        assert value(mdnb.evaluate(model, dataset, prompts=prompt, limit=1), "sra1") == expected


TALKER = """import atexit, ctypes, os, subprocess, sys
import numpy as np

print("said on import")
atexit.register(print, "said at exit")

def predict(image):
    print("said by Python")
    print("said past a redirection", file=sys.__stdout__)
    os.write(1, b"said to the descriptor\\n")
    ctypes.CDLL(None).puts(b"said by C")
    subprocess.run(["echo", "said by a child"])
    return np.tile(np.arange(64.0), (48, 1))

def prompt(image):
    print("said by a prompt")
    return image
"""


@pytest.mark.parametrize("form", ["json", "csv"])
def test_nothing_that_a_model_prints_reaches_stdout(form, dataset, tmp_path):
    (tmp_path / "talker.py").write_text(TALKER)
    flags = ["--model=talker.py:predict#nearer", "--prompt=talker.py:prompt", "--limit=1"]
    command = [*MDNB, "eval", "--dataset", dataset, *flags, f"--format={form}"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    read = {"json": lambda text: pd.DataFrame(json.load(text)), "csv": pd.read_csv}[form]
    assert value(read(io.StringIO(done.stdout)), "sra1") == 100
    assert "said" not in done.stdout
    assert (
        len({line[line.index("said") :] for line in done.stderr.splitlines() if "said" in line})
        == 8
    )
