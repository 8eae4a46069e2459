import io
import json
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import texture
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mdnb import MdnbError
from mdnb.datasets import load_dataset
from mdnb.datasets.tuples import parse_tuples


def record(*points, real=True):
    return {f"p{n}": list(point) for n, point in enumerate(points, 1)} | {"is_real": real}


TUPLES = {
    "layer_first": {"pairs": [record((60, 2, 1), (3, 4, 1))], "trips": [], "quads": []},
    "layer_all": {
        "pairs": [
            record((3, 4, 5), (9, 9, 5), real=False),
            record((3, 4, 2), (9, 9, 1)),
            record((3, 48, 1), (9, 9, 1)),
            record((64, 4, 1), (9, 9, 1)),
        ],
        "trips": [record((3, 4, 1), (3, 4, 3), (60, 2, 7))],
        "quads": [],
    },
}


def write_shard(path, rows, spell=lambda tuples: tuples, wrap=lambda png: {"bytes": png}):
    """`rows` go from keys to tuples, where None stands for TUPLES."""
    png = io.BytesIO()
    Image.fromarray(texture()).save(png, "PNG")
    columns = {
        "__key__": list(rows),
        "image.png": [wrap(png.getvalue())] * len(rows),
        "tuples.json": [spell(tuples or TUPLES) for tuples in rows.values()],
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)
    return path


@pytest.mark.parametrize("spell", [dict, json.dumps, lambda t: json.dumps(t).encode("utf-8-sig")])
@pytest.mark.parametrize("wrap", [bytes, lambda png: {"bytes": png, "path": None}])
def test_a_shard_gives_images_and_tuples(spell, wrap):
    write_shard(Path("a.parquet"), {"0007": None, "12": None}, spell, wrap)
    dataset = load_dataset("layereddepth:a.parquet")
    sample = dataset["7"]
    assert dataset.labels == {"tuples"}
    assert (np.asarray(Image.open(sample.image)) == texture()).all()
    assert sample.tuples.points.tolist() == [[60, 2], [3, 4], [9, 9]]
    assert sample.tuples.members.tolist() == [[0, 1, -1, -1], [1, 2, -1, -1], [1, 1, 0, -1]]
    assert sample.tuples.layers.tolist() == [[1, 1, 0, 0], [5, 5, 0, 0], [1, 3, 7, 0]]
    assert sample.tuples.real.tolist() == [True, False, True]
    assert sample.tuples.first.tolist() == [True, False, False]
    assert dataset.notes == [
        "2 tuples have a layer other than 1, 3, 5 and 7, and are left out: in 7, 12.",
        "4 tuples have a point outside the image, and are left out: in 7, 12.",
    ]


@pytest.mark.parametrize("layout", ["data/{}-00000.parquet", "default/{}/0000.parquet"])
def test_a_folder_with_both_splits_gives_the_one_asked_for(layout):
    write_shard(Path("copy", layout.format("validation")), {"0": None})
    write_shard(Path("copy", layout.format("test")), {"300": None})
    assert [sample.name for sample in load_dataset("layereddepth:copy").samples] == ["0"]
    (sample,) = load_dataset("layereddepth-test:copy").samples
    assert (sample.name, sample.tuples) == ("300", None)


def test_it_is_unpacked_once_and_again_when_it_changes(monkeypatch):
    write_shard(Path("a.parquet"), {"0": None})
    before = load_dataset("layereddepth:a.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert load_dataset("layereddepth:a.parquet").notes == before.notes
    Path("a.parquet").write_bytes(b"other")
    with pytest.raises(MdnbError, match="'parquet' extra"):
        load_dataset("layereddepth:a.parquet")


FAULTS = {
    "not a whole parquet file": lambda p: p.write_bytes(p.read_bytes()[:-9]),
    "no column image.png": lambda p: pq.write_table(pa.table({"__key__": ["0"]}), p),
    "image 01: its key is used twice": lambda p: write_shard(p, {"1": None, "01": None}),
    "image 4: its tuples are not JSON": lambda p: write_shard(p, {"4": "{"}),
    "image 4: .*not a JPEG, PNG": lambda p: write_shard(p, {"4": None}, wrap=lambda _: b"x"),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_bad_shard_is_named_and_leaves_nothing(home, message):
    FAULTS[message](write_shard(Path("a.parquet"), {"0": None}))
    with pytest.raises(MdnbError, match=f"a.parquet: .*{message}"):
        load_dataset("layereddepth:a.parquet")
    assert not list(home.glob("datasets/*/"))


def test_a_key_is_no_path_and_no_image_counts_twice(home):
    write_shard(Path("copy/a.parquet"), {"../../up": None})
    assert load_dataset("layereddepth:copy")["up"].image.parents[1] == home / "datasets"
    write_shard(Path("copy/b.parquet"), {"up": None})
    with pytest.raises(MdnbError, match="up is in another file too"):
        load_dataset("layereddepth:copy")


POINTS = st.tuples(st.integers(-2, 6), st.integers(-2, 4), st.sampled_from([1, 1, 3, 5, 7, 2, 9]))


@given(st.lists(st.tuples(POINTS, POINTS), max_size=20))
def test_every_tuple_is_kept_as_given_or_counted(pairs):
    tuples, dropped = parse_tuples({"layer_all": {"pairs": [record(*p) for p in pairs]}}, (6, 4))
    kept = [
        tuple((*tuples.points[row], layer) for row, layer in zip(rows[:2], layers, strict=False))
        for rows, layers in zip(tuples.members, tuples.layers, strict=True)
    ]
    allowed = {(x, y, layer) for x in range(6) for y in range(4) for layer in (1, 3, 5, 7)}
    assert kept == [pair for pair in pairs if allowed.issuperset(pair)]
    assert len(kept) + dropped.total() == len(pairs)


def test_true_is_no_coordinate():
    with pytest.raises(MdnbError, match="true or false for a number"):
        parse_tuples({"layer_all": {"pairs": [record((True, 4, 1), (9, 9, 1))]}}, (64, 48))
