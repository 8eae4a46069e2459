"""One odd record need not block a benchmark."""

import numpy as np
import pytest
from helpers import annotate, annotations_of, assert_same_scores, pair, save, texture, write_dataset

from mdnb import MdnbError, MdnbWarning, datasets
from mdnb.datasets import is_full_md3k, load_dataset


def with_records(*records):
    return lambda root: annotate(root, annotations_of(root) | {"images/5.png": list(records)})


def repeat_key(root):
    text = (root / "annotations.json").read_text()
    record = '"images/5.png": [{"point1": [1, 1], "point2": [2, 2], "label": 1}]'
    (root / "annotations.json").write_text(f"{text[:-1]}, {record}}}")


def cut_short(root):
    (root / "images/5.png").write_bytes((root / "images/5.png").read_bytes()[:900])


ODD = {
    "same pixel": with_records(pair(1, (3, 3), (3, 3))),
    "outside the 64x48 image": with_records(pair(1, (3, 60))),
    "duplicate key": repeat_key,
    "image is missing": lambda root: (root / "images/5.png").unlink(),
    "truncated": cut_short,
    r"is \(48, 64\) pixels": lambda root: save(root / "masks/5.png", np.zeros((64, 48), np.uint8)),
}


@pytest.mark.parametrize("cause", ODD)
def test_an_odd_record_is_skipped_counted_and_marked(cause, dataset):
    ODD[cause](dataset)
    with pytest.warns(MdnbWarning, match=f"partial.*skipped: 1; images left: 5.*{cause}"):
        rest = load_dataset(f"{dataset}#skip-bad")
    assert rest.name == "rooms-partial"
    assert sorted(sample.name for sample in rest.samples) == list("01234")


def test_the_error_offers_it_and_the_table_is_that_of_the_rest(
    evaluate, brightness, dataset, tmp_path
):
    ODD["same pixel"](dataset)
    with pytest.raises(MdnbError, match="name it 'rooms#skip-bad'"):
        evaluate(brightness.spec, "rooms")
    table = evaluate(brightness.spec, "rooms#skip-bad")
    assert set(table["dataset"]) == {"rooms-partial"}
    assert_same_scores(table, evaluate(brightness.spec, write_dataset(tmp_path / "five", 5)))


def test_only_a_whole_copy_is_like_for_like(dataset, monkeypatch):
    monkeypatch.setattr(datasets, "MD3K_PAIRS", {"same": 6, "reverse": 6})
    assert is_full_md3k(load_dataset("md3k:rooms#skip-bad"))
    with_records(pair(1), pair(2), pair(9))(dataset)
    assert not is_full_md3k(load_dataset("md3k:rooms#skip-bad"))


def test_a_wrong_scale_and_an_empty_rest_are_not_skipped(dataset, tmp_path):
    annotate(dataset, {"images/0.png": [pair(9)]})
    with pytest.raises(MdnbError, match="unknown label 9"):
        load_dataset("rooms#skip-bad")
    save(tmp_path / "d/rgb/0.png", texture())
    save(tmp_path / "d/depth/0.png", np.full((48, 64), 16000, np.uint16))
    with pytest.raises(MdnbError, match="out of range"):
        load_dataset("nyu:d#skip-bad")
    assert load_dataset("nyu:d#8000#skip-bad").name == "nyu"
