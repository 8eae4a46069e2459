"""Models that give their own layers."""

import numpy as np
import pytest
from helpers import RAMP, Function, save, value

import mdnb
from mdnb import MdnbError, MdnbWarning
from mdnb.datasets import load_dataset

# The test dataset's Same pair lies at rows 10 and 30, and its Reverse pair at rows 40 and 7.
FRONT = RAMP + 200
BACK = np.where(np.isin(np.arange(48), (7, 40))[:, None], 63 - RAMP, RAMP)
FORMS = {
    "two layers": [FRONT, BACK],
    "of two sizes": {"layers": [FRONT.repeat(2, 0).repeat(2, 1), BACK]},
    "three layers": [FRONT, 100 + 0 * RAMP, BACK],
}


def scored(output, dataset, **options):
    return mdnb.evaluate(lambda _: output, dataset, larger="nearer", limit=2, **options)


@pytest.mark.parametrize("form", FORMS)
def test_the_first_and_last_layers_are_scored_as_given(form, dataset):
    table = scored(FORMS[form], dataset, prompts="rgb")
    assert value(table, "ml_sra", "native") == value(table, "sra1", "rgb") == 100


@pytest.mark.parametrize("assignment", ["best", 1])
def test_no_assignment_puts_swapped_layers_right(assignment, dataset):
    with pytest.warns(MdnbWarning, match="last layer is mostly nearer"):
        table = scored([BACK, FRONT], dataset, assignment=assignment)
    assert value(table, "ml_sra", "native", "reverse") == 0
    assert value(table, "ml_sra", "native", "same") == 100


def test_orders_are_exact_where_the_small_copy_would_tie(dataset):
    faint = 1e-7 * BACK
    faint[:4] = 50
    assert value(scored([FRONT, faint], dataset), "ml_sra", "native") == 100


def test_a_mask_is_scored(dataset):
    found = RAMP < 32
    for number in range(6):
        save(dataset / f"masks/{number}.png", 255 * (RAMP < 16).astype(np.uint8))
    assert (
        value(scored({"layers": [FRONT, BACK], "glass": found}, dataset), "mask_iou", "native")
        == 50
    )
    alone = scored({"layers": [FRONT], "glass": found}, dataset).query("prompt == 'native'")
    assert "mask_iou" in set(alone["metric"])
    assert "ml_sra" not in set(alone["metric"])


def test_one_map_has_no_native_rows(dataset):
    models = [
        mdnb.model(lambda _, output=output: output, larger="nearer", name=name)
        for name, output in {"one": FRONT, "two": [FRONT, BACK]}.items()
    ]
    table = mdnb.evaluate(models, dataset, methods="native", limit=1)
    assert set(table.query("prompt == 'native'")["model"]) == {"two"}
    with pytest.raises(MdnbError, match="Each model here gave one map"):
        mdnb.evaluate(models[0], dataset, methods="native", limit=1)


def test_layers_are_stored_and_a_lost_one_is_recomputed(dataset, home, tmp_path):
    model = Function(tmp_path / "m.py", "[pixels[..., 0] + 300.0, pixels[..., 1] * 1.0]")
    first = mdnb.evaluate(model.spec, dataset, prompts="rgb", limit=1)
    assert mdnb.evaluate(model.spec, dataset, prompts="rgb", limit=1).equals(first)
    assert model.passes == 1
    largest = max(home.glob("results/*/rgb-*/*.png"), key=lambda file: file.stat().st_size)
    for file in (largest, *home.glob("results/*/methods-*/*.json")):
        file.unlink()
    assert mdnb.evaluate(model.spec, dataset, prompts="rgb", limit=1).equals(first)
    assert model.passes == 2


def test_probe_gives_the_first_layer_and_keeps_them_all(dataset, tmp_path):
    model = Function(tmp_path / "m.py", "np.load('layers.npy')")
    save(tmp_path / "layers.npy", np.stack([FRONT, BACK]))
    image = load_dataset(dataset).samples[0].image
    np.testing.assert_array_equal(mdnb.probe(image, model.spec).rgb, FRONT)
    assert value(mdnb.evaluate(model.spec, dataset, limit=1), "ml_sra", "native") == 100
    assert model.passes == 2


def test_a_forced_run_that_changes_only_a_deeper_layer_is_not_served_stale(dataset):
    output = [FRONT, BACK]
    model = mdnb.model(lambda _: output, larger="nearer", name="m", version="1")
    assert value(mdnb.evaluate(model, dataset, limit=1), "ml_sra", "native") == 100
    output[1] = RAMP
    mdnb.evaluate(model, dataset, limit=1, force=True)
    assert value(mdnb.evaluate(model, dataset, limit=1), "ml_sra", "native") == 50


@pytest.mark.parametrize("suffix", [".npy", ".npz"])
def test_saved_layers(suffix, dataset, cli, tmp_path):
    (tmp_path / "maps").mkdir()
    for number in range(6):
        save(dataset / f"masks/{number}.png", 255 * (RAMP < 16).astype(np.uint8))
        file, layers = tmp_path / f"maps/{number}{suffix}", np.stack([FRONT, BACK])
        if suffix == ".npy":
            np.save(file, layers)
        else:
            np.savez(file, layers=layers, glass=RAMP < 32)
    out = cli("score", "--maps=rgb=maps", "--larger=nearer", "--dataset", dataset, "--format=csv")
    assert "native,overall,ml_sra,100.0" in out
    assert ("native,overall,mask_iou,50.0" in out) == (suffix == ".npz")
