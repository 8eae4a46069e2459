import numpy as np
import pytest
from helpers import ROOMS, save, value
from PIL import Image

import mdnb
from mdnb import MdnbError
from mdnb.core.depthmap import DepthMap
from mdnb.datasets import load_dataset
from mdnb.methods.maskfill import Filled


def true_disparity(name, layer):
    millimetres = np.asarray(Image.open(ROOMS / f"layer{layer}/{name}.png"), np.float32)
    return np.divide(1000, millimetres, out=np.zeros_like(millimetres), where=millimetres > 0)


def oracle(folder, limit, rgb_layer):
    """RGB gives one true layer and LVP the other, each on a scale of its own."""
    for number, sample in enumerate(load_dataset("glassrooms", limit).samples):
        layer = rgb_layer or 1 + number % 2
        save(folder / f"rgb/{sample.name}.npy", 7 * true_disparity(sample.name, layer) + 1)
        save(folder / f"lvp/{sample.name}.npy", 0.3 * true_disparity(sample.name, 3 - layer) - 2)
    return f"maps:{folder}#nearer"


def test_oracles_lie_on_their_layers(evaluate, tmp_path):
    table = evaluate(oracle(tmp_path / "m", 6, 1), "glassrooms", limit=6)
    for prompt, position, error in (("rgb", 0, "absrel_layer1"), ("lvp", 1, "absrel_layer2")):
        assert value(table, "layer_position", prompt) == pytest.approx(position, abs=1e-4)
        assert value(table, error, prompt) == pytest.approx(0, abs=1e-4)
        assert value(table, "absrel_opaque", prompt) == pytest.approx(0, abs=1e-4)
    assert value(table, "ml_sra", "lvp") == 100


def test_a_map_between_the_layers(tmp_path):
    name = load_dataset("glassrooms", 1).samples[0].name
    save(tmp_path / f"m/rgb/{name}.npy", 3 * true_disparity(name, 1) + true_disparity(name, 2))
    table = mdnb.evaluate("maps:m#nearer", limit=1, prompts="rgb")
    assert value(table, "layer_position") == pytest.approx(0.25, abs=1e-4)


def test_oracles_are_sorted_without_labels_image_by_image(tmp_path):
    table = mdnb.evaluate(oracle(tmp_path / "m", 24, None), limit=24, methods="label-free")
    assert value(table, "ml_sra", "lvp") == 75  # one assignment suits half of the images
    assert value(table, "ml_sra", "label-free") == 100
    assert value(table, "mask_iou", "label-free") > 80


def test_each_region_is_filled_with_its_own_plane():
    y, x = np.mgrid[:60, :120]
    walls = np.where(x < 60, 1 + 0.01 * x + 0.002 * y, 3 - 0.02 * x)
    mask = (abs(y - 30) < 15) & (abs(x % 60 - 30) < 15)
    seen_through = DepthMap(1 / np.where(mask, 0.1, walls), "metres")
    np.testing.assert_allclose(Filled(seen_through, mask).values, walls)


def test_true_and_predicted_masks(evaluate, tmp_path):
    model = oracle(tmp_path / "m", 6, 2)
    for sample in load_dataset("glassrooms", 6).samples:
        save(tmp_path / f"empty/{sample.name}.png", np.zeros((24, 32), np.uint8))
    table = evaluate(model, "glassrooms", limit=6, prompts=["mask-true"], masks="empty")
    assert value(table, "ml_sra", "mask-predicted") == 50  # the duplicated map
    assert value(table, "ml_sra", "mask-true") > 75
    assert [value(table, "mask_iou", f"mask-{m}") for m in ("true", "predicted")] == [100, 0]


def test_missing_masks_stop_before_any_pass(evaluate, brightness, dataset):
    with pytest.raises(MdnbError, match="mask-true needs glass masks, and 6 images"):
        evaluate(brightness.spec, dataset, prompts=["mask-true"])
    assert brightness.passes == 0


@pytest.mark.parametrize("stray", [0, 1e6])
@pytest.mark.parametrize("place", [(3, 3), (240, 320)])
def test_one_stray_pixel_changes_no_score(tmp_path, stray, place):
    (sample,) = load_dataset("glassrooms", 1).samples
    tables = []
    for folder in ("clean", "stray"):
        for prompt, layer in zip(("lvp", "rgb"), sample.layers, strict=True):
            metres = layer.read(sample.size)
            metres[metres == 0] = np.inf
            if folder == "stray":
                metres[place] = stray
            save(tmp_path / folder / prompt / f"{sample.name}.npy", metres)
        tables.append(mdnb.evaluate(f"maps:{folder}#metres", limit=1, methods="label-free"))
    clean, strayed = (table.query("subset == 'overall'") for table in tables)
    assert value(strayed, "ml_sra", "label-free") == 100
    for before, after in zip(clean.itertuples(), strayed.itertuples(), strict=True):
        tolerance = 0.01 if before.metric.startswith(("absrel", "layer")) else 1.5
        assert after.value == pytest.approx(before.value, abs=tolerance), before
