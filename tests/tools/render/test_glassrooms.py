import itertools
import json

import numpy as np
import pytest
from helpers import ROOMS, ROOT, annotations_of, checked_pairs

from mdnb import MdnbError
from mdnb.book.chapter import Need, Study
from mdnb.core.dense import rank_correlation
from mdnb.models.finder import finder


def test_the_bundled_scenes_are_true_balanced_and_small(cli):
    pairs = checked_pairs(ROOMS)
    for label in (1, 2):
        offsets = pairs[pairs[:, 0] == label, 1:]
        assert len(offsets) == 480
        assert np.sign(offsets).sum(axis=0).tolist() == [0, 0]
    assert "48 images" in cli("data", "check", "glassrooms-twins")
    assert sum(f.stat().st_size for f in ROOMS.rglob("*.*")) < 25e6


def test_rendering_is_seeded_and_true(cli, tmp_path):
    flags = ["--scenes=1", "--width=128", "--samples=4"]
    for out, seed in (("a", 5), ("b", 5), ("c", 6)):
        cli("data", "render", "--out", out, "--seed", seed, *flags)
    first, again, other = (annotations_of(tmp_path / out) for out in "abc")
    assert first == again != other
    assert len(checked_pairs(tmp_path / "a")) == 20
    with pytest.raises(MdnbError, match="other settings"):
        cli("data", "render", "--out=a", *flags)


def test_reference_results_carry_their_provenance():
    records = [json.loads(file.read_text()) for file in ROOT.glob("data/results/*/*/*.json")]
    masks = [r for r in records if r["model"]["source"] == "glass-finder"]
    assert masks
    assert all(r["model"] == finder().identity for r in masks)
    maps = [r for r in records if r["model"]["source"] != "glass-finder"]
    models = {(r["model"]["source"], r["model"]["revision"], r["precision"]) for r in maps}
    assert models == {
        ("Intel/dpt-large", "bc15f29aa3a80d532f2ed650b5e16ac48d8958f9", "float32"),
        ("Intel/zoedepth-nyu-kitti", "f364d4c7936e91f465abba182208dd68142bf0ca", "float32"),
    }
    assert all({"torch", "transformers"} <= r["software"].keys() for r in records)


def test_reference_correlations_on_the_real_photograph():
    """The expected figures were measured with plain transformers code, apart from mdnb."""
    study = Study({"models": ["dpt", "zoedepth"]})
    photo = study.measure(Need(["lvp", "lvp-minmax"], "middlebury"))
    (sample,) = photo.dataset.samples
    maps = [
        photo.map(m, p, sample).resized(sample.size) for m in photo.models for p in photo.methods
    ]
    found = [rank_correlation(each.disparity(), sample.depth.read(sample.size)) for each in maps]
    assert found == pytest.approx([0.91, 0.82, 0.24, 0.96, 0.86, 0.55], abs=0.02)


def test_real_dpt_recomputes_its_reference_results(monkeypatch, home):
    def measured():
        return Study({"models": "dpt", "limit": 2}).measure(Need(twins=False))

    stored = measured()
    assert not (home / "results").exists()
    monkeypatch.setenv("MDNB_REFERENCE", "off")
    fresh = measured()
    assert len(list(home.glob("results/*/[rl]*/*.json"))) == 4
    for prompt, sample in itertools.product(stored.methods, stored.dataset.samples):
        maps = [each.map("dpt", prompt, sample) for each in (stored, fresh)]
        old, new = (each.at(sample.points, sample.size) for each in maps)
        np.testing.assert_allclose(new, old, atol=0.02)  # DPT's values span about 30
        assert (np.sign(np.diff(new)) == np.sign(np.diff(old))).mean() >= 0.95
    old, new = (each.rows("layer_position")["layer_position"] for each in (stored, fresh))
    np.testing.assert_allclose(new, old, atol=0.005)
