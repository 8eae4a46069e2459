import numpy as np
import pytest
from helpers import texture, value
from PIL import Image
from scipy import ndimage

import mdnb
from mdnb import MdnbError
from mdnb.methods.prompts import PROMPTS, resolve_prompt

IMAGE = texture() // 3
CROSS = np.array([[0, 1, 0], [1, -4, 1], [0, 1, 0]])


def filtered(image, kernel):
    return ndimage.correlate(np.atleast_3d(image).astype(float), kernel[..., None], mode="mirror")


def equation_4(signed):
    return 255 * (signed - signed.min((0, 1))) / np.ptp(signed, (0, 1))


SOBEL = np.outer([1, 2, 1], [-1, 0, 1])
EXPECTED = {
    "rgb": IMAGE,
    "lvp": filtered(IMAGE, CROSS),
    "lvp-minmax": equation_4(filtered(IMAGE, CROSS)),
    "lvp-negated": filtered(IMAGE, -CROSS),
    "lvp-8": 9.0 * IMAGE - filtered(IMAGE, np.ones((3, 3))),
    "lvp-gray": abs(filtered(np.asarray(Image.fromarray(IMAGE).convert("L")), CROSS)),
    "sobel": np.hypot(filtered(IMAGE, SOBEL), filtered(IMAGE, SOBEL.T)),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_filters_match_scipy(name):
    assert abs(resolve_prompt(name)(IMAGE) - EXPECTED[name].clip(0, 255)).max() <= 0.501


def test_gaussian_matches_scipy():
    expected = ndimage.gaussian_filter(IMAGE.astype(float), (3, 3, 0), mode="mirror")
    np.testing.assert_allclose(resolve_prompt("gaussian:sigma=3")(IMAGE), expected, atol=1)


@pytest.mark.parametrize("name", ["fourier", "wavelet"])
def test_high_passes_keep_a_chequer_and_drop_its_level(name):
    chequer = np.dstack([100 + 40 * (np.indices((48, 64)).sum(axis=0) % 2)] * 3).astype(np.uint8)
    assert (resolve_prompt(name)(chequer) == 20).all()


@pytest.mark.parametrize(("number", "high"), [(1, 150), (2, 180), (3, 210), (4, 240)])
def test_canny_thresholds(number, high):
    for height, found in ((high // 4 + 1, 255), (high // 4 - 1, 0)):  # Sobel's gain on a step is 4
        step = np.zeros((20, 20, 3), np.uint8)
        step[:, 10:] = height
        assert resolve_prompt(f"canny-{number}")(step).max() == found


@pytest.mark.parametrize("name", PROMPTS)
def test_every_prompt_takes_odd_sizes(name):
    assert resolve_prompt(name)(texture(0, (37, 3))).shape == (3, 37, 3)


@pytest.mark.parametrize(
    ("spec", "message"),
    [("lpv", "Unknown prompt 'lpv'"), ("sobel:gian=2", "gian"), ("gaussian:sigma=-1", "positive")],
)
def test_a_mistyped_prompt_is_named(spec, message):
    with pytest.raises(MdnbError, match=message):
        resolve_prompt(spec)


def test_a_prompt_of_ones_own(evaluate, brightness, dataset, tmp_path):
    (tmp_path / "own.py").write_text("def invert(image):\n    return 255 - image\n")
    table = evaluate(brightness.spec, dataset, prompts=["own.py:invert"])
    assert value(table, "sra1", "own:invert") + value(table, "sra1") == pytest.approx(100)
    with pytest.raises(MdnbError, match="must return uint8"):
        mdnb.evaluate(brightness.spec, dataset, prompts=lambda image: image / 255)


def test_export_writes_what_the_model_is_shown(cli, dataset, tmp_path):
    cli("data", "export", dataset, "--out", "shown")
    stretched = Image.fromarray(texture(2)).resize((640, 480), Image.Resampling.LANCZOS)
    expected = filtered(np.asarray(stretched), CROSS).clip(0, 255)
    np.testing.assert_array_equal(Image.open(tmp_path / "shown/lvp/2.png"), expected)
