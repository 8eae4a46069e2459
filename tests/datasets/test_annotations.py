import json
import unicodedata
import warnings

import numpy as np
import pytest
from helpers import (
    RAMP,
    annotate,
    annotations_of,
    assert_same_scores,
    pair,
    save,
    texture,
    value,
    write_dataset,
    write_maps,
)
from hypothesis import given
from hypothesis import strategies as st

import mdnb
from mdnb import MdnbError, MdnbWarning
from mdnb.datasets import annotations, load_dataset


def explicit(record, near="near", far="far", same="same", reverse="reverse"):
    is_same = record["label"] == 1
    return {
        "point1": record["point1"],
        "point2": record["point2"],
        "foreground_label": near,
        "background_label": near if is_same else far,
        "subset": same if is_same else reverse,
    }


def rewritten(clean, key=lambda k: k, record=lambda r: r):
    return json.dumps({key(k): list(map(record, records)) for k, records in clean.items()}).encode()


SPELLINGS = {
    "BOM": lambda c: json.dumps(c).encode("utf-8-sig"),
    "CRLF": lambda c: json.dumps(c, indent=1).replace("\n", "\r\n").encode(),
    "UTF-16": lambda c: json.dumps(c).encode("utf-16"),
    "explicit": lambda c: rewritten(c, record=explicit),
    "case": lambda c: rewritten(
        c, record=lambda r: explicit(r, "Near", "FAR", "Same", " REVERSE ")
    ),
    "strings": lambda c: rewritten(
        c, record=lambda r: pair(str(r["label"]), map(str, r["point1"]), map(str, r["point2"]))
    ),
    "floats": lambda c: rewritten(
        c, record=lambda r: pair(float(r["label"]), np.add(r["point1"], 0.9), r["point2"])
    ),
    "backslashes": lambda c: rewritten(c, lambda k: ".\\" + k.replace("/", "\\")),
    "dot": lambda c: rewritten(c, lambda k: f"./{k}"),
    "older names": lambda c: rewritten(c, lambda k: k.replace("images", "image")[:-3] + "jpg"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_equals_the_clean_file(evaluate, brightness, dataset, spelling):
    clean = evaluate(brightness.spec, dataset)
    (dataset / "annotations.json").write_bytes(SPELLINGS[spelling](annotations_of(dataset)))
    assert_same_scores(evaluate(brightness.spec, dataset), clean)


def test_accents_match_however_they_are_stored(evaluate, dataset, tmp_path):
    save(dataset / unicodedata.normalize("NFD", "images/café 窓.png"), texture())
    annotate(dataset, {"images/café 窓.png": [pair(1)]})
    save(tmp_path / "m/rgb/café 窓.npy", RAMP)
    assert value(evaluate("maps:m#nearer", dataset, prompts=["rgb"]), "sra1") == 100


FAULTS = {
    "unknown label 7": pair(7),
    "unknown label True": pair(True),
    "unknown foreground_label": explicit(pair(1), near="close"),
    "contradicts": explicit(pair(1), same="reverse"),
    "same pixel": pair(1, (3, 3), (3.5, 3)),
    "outside the 64x48 image; it would fit with its coordinates swapped": pair(1, (10, 60)),
    "outside the 64x48 image(?!;)": pair(1, (-0.5, 3)),
    "two numbers": pair(1, (1, 2, 3)),
    "two numbers, not .nan": pair(1, (float("nan"), 2)),
    "two numbers, not .True": pair(1, (True, 2)),
    "not fractions": pair(1, (0.8, 0.3), (0.2, 0.6)),
    "must be an object": [1, 2],
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_bad_record_is_named_before_any_pass(evaluate, brightness, dataset, message):
    annotate(dataset, annotations_of(dataset) | {"images/3.png": [pair(1), FAULTS[message]]})
    with pytest.raises(MdnbError, match=f"images/3.png, pair 2: .*{message}"):
        evaluate(brightness.spec, dataset)
    assert brightness.passes == 0


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("images/0.png", "duplicate key"),
        ("./images/0.png", "duplicate key"),
        ("images/gone.png", "missing"),
        ("../outside.png", "leads outside"),
        ("images/../../outside.png", "leads outside"),
        ("/outside.png", "leads outside"),
        ("C:/outside.png", "leads outside"),
    ],
)
def test_a_bad_key_is_named(evaluate, brightness, dataset, key, message):
    save(dataset.parent / "outside.png", texture())
    text = json.dumps(annotations_of(dataset))[:-1] + f', "{key}": [{json.dumps(pair(1))}]}}'
    (dataset / "annotations.json").write_text(text)
    with pytest.raises(MdnbError, match=f"{key}: .*{message}"):
        evaluate(brightness.spec, dataset)


def test_only_same_pairs_give_no_reverse_rows(evaluate, dataset, tmp_path):
    annotate(dataset, {f"images/{n}.png": [pair(1), pair(0), pair(3)] for n in range(6)})
    table = evaluate(write_maps(tmp_path / "m"), dataset, larger="nearer")
    assert set(table["subset"]) == {"overall", "same"}
    assert set(table["n"]) == {6}
    assert load_dataset(dataset).unsure == 12


def test_a_coco_file_is_named_as_one(cli, dataset):
    annotate(dataset, {"info": {}, "images": [{"id": 0}], "annotations": [], "categories": []})
    with pytest.raises(MdnbError, match="is a COCO file") as failure:
        cli("data", "check", dataset)
    assert "missing" not in str(failure.value)


@pytest.mark.parametrize(
    ("size", "point", "unit"),
    [((640, 480), (80.4, 30.2), "percentages"), ((2400, 1200), (804, 302), "thousandths")],
)
def test_points_on_another_scale_are_questioned(cli, brightness, dataset, size, point, unit):
    save(dataset / "images/0.png", np.zeros(size[::-1], np.uint8))
    annotate(dataset, {"images/0.png": [pair(1, point)]})
    for command in (("data", "check"), ("eval", "--model", brightness.spec, "--dataset")):
        with pytest.warns(MdnbWarning, match=f"if they are {unit}"):
            cli(*command, dataset)
    annotate(dataset, {"images/0.png": [pair(1, point), pair(1, (size[0] / 2, 9))]})
    with warnings.catch_warnings(action="error"):
        load_dataset(dataset)


def test_an_oversized_file_is_refused(dataset):
    with (dataset / "annotations.json").open("wb") as file:
        file.truncate(annotations.MAX_BYTES + 1)
    with pytest.raises(MdnbError, match="the limit is 67,108,864"):
        load_dataset(dataset)


def test_data_check_reports_everything_at_once(cli, dataset):
    assert "problems: 0" in cli("data", "check", dataset)
    annotate(dataset, annotations_of(dataset) | {"images/0.png": [pair(9)]})
    (dataset / "images/1.png").unlink()
    (dataset / "images/2.png").write_bytes((dataset / "images/2.png").read_bytes()[:900])
    for number in (2, 3, 4):
        save(dataset / f"masks/{number}.png", np.zeros((9 if number == 3 else 48, 64), np.uint8))
    with pytest.raises(MdnbError, match="problems: 5") as failure:
        cli("data", "check", dataset)
    for text in ("label 9", "1.png: the image is missing", "truncated", "(64, 9)", "masks/5.png"):
        assert text in str(failure.value)


def test_da2k_is_rows_first_and_scored_by_scene(evaluate, tmp_path):
    records = {}
    for scene, closer in (("indoor", "point1"), ("aerial", "point2")):
        save(tmp_path / f"DA-2K/images/{scene}/a.png", texture(0, (90, 30)))
        save(tmp_path / f"m/rgb/{scene}/a.npy", RAMP)
        points = {"point1": [2, 80], "point2": [25, 10]}
        records[f"images/{scene}/a.png"] = [points | {"closer_point": closer}]
    annotate(tmp_path / "DA-2K", records)
    table = evaluate("maps:m#nearer", "da2k:DA-2K", prompts=["rgb"])
    scores = [value(table, "sra", subset=s) for s in ("indoor", "aerial", "overall")]
    assert scores == [100, 0, 50]


def test_a_limit_is_a_stratified_prefix():
    names = [[s.name for s in load_dataset("glassrooms", n).samples] for n in (6, 12)]
    assert names[1][:6] == names[0]
    assert len({name.split("-")[0] for name in names[0]}) == 6


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


@given(st.sampled_from(["point1", "point2", "label", "subset", "foreground_label"]), JSON)
def test_any_field_value_is_read_or_named(tmp_path, field, content):
    dataset = write_dataset(tmp_path / "d", 1)
    annotate(dataset, {"images/0.png": [pair(2), pair(1) | {field: content}]})
    problems = mdnb.datasets.read_dataset(str(dataset)).problems
    assert all(problem.startswith("images/0.png, pair 2: ") for problem in problems)
    if not problems:
        points = load_dataset(dataset).samples[0].points
        assert ((points >= 0) & (points < (64, 48))).all()
