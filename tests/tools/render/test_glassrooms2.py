"""The bundled test set."""

import hashlib
import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, checked_pairs
from PIL import Image
from rays import pixel_directions

from mdnb.datasets import load_dataset

FOLDER = ROOT / "data/glassrooms2"
RECORDS = {file.stem: json.loads(file.read_text()) for file in FOLDER.glob("scenes/*.json")}


def metres(name):
    return np.asarray(Image.open(FOLDER / name), float) / 1000


def test_ten_kinds_have_twelve_scenes_each_and_every_label():
    scenes = load_dataset("glassrooms2")
    assert sorted(Counter(scene.group for scene in scenes.samples).values()) == [12] * 10
    assert len(scenes.with_labels("pairs", "mask", "layers", "twin")) == 120
    assert len({scene.group for scene in scenes.samples[:10]}) == 10
    layered = Counter(scene.group for scene in load_dataset("glassrooms2-tuples").samples)
    assert [layered[kind] for kind in ("two-panes", "three-panes", "glassware")] == [12] * 3
    assert (
        sorted(Counter(t.group for t in load_dataset("glassrooms2-traps").samples).values())
        == [4] * 4
    )


def test_pairs_are_true_and_position_predicts_neither_layer():
    pairs = checked_pairs(FOLDER)
    for label in (1, 2):
        offsets = pairs[pairs[:, 0] == label, 1:]
        assert len(offsets) == 1200
        assert np.sign(offsets).sum(axis=0).tolist() == [0, 0]


def test_flat_glass_lies_where_its_camera_says():
    """The first pane is the plane z = 0, and those behind it are parallel to it."""
    for scene in load_dataset("glassrooms2").samples:
        if scene.group not in ("curved", "glassware"):
            camera = RECORDS[scene.name]["camera"]
            start, slope = camera["position"][2], pixel_directions(camera)[..., 2]
            z = start + slope * metres(f"layer1/{scene.name}.png")
            assert np.abs(z[scene.glass()]).max() < 1.5e-3, scene.name
            if scene.group == "two-panes":
                inner = metres(f"inner/{scene.name}-2.png")
                assert np.ptp((start + slope * inner)[inner > 0]) < 3e-3, scene.name


def test_tuples_run_from_near_to_far_in_the_dense_layers():
    for file in FOLDER.glob("tuples/*.json"):
        first, opaque = (metres(f"layer{number}/{file.stem}.png") for number in (1, 2))
        inner = map(metres, sorted(FOLDER.glob(f"inner/{file.stem}-*.png")))
        stack = np.array([first, *inner, opaque])
        groups = [
            group for part in json.loads(file.read_text()).values() for group in part.values()
        ]
        for record in (record for group in groups for record in group):
            points = [record[key] for key in ("p1", "p2", "p3", "p4") if key in record]
            along = [sorted(set(stack[:, y, x]) - {0})[layer // 2] for x, y, layer in points]
            assert (np.diff(np.log(along)) > 0.09).all(), file.name


def test_the_glass_covers_about_as_much_as_in_the_tuning_photographs():
    photos = pd.read_csv(ROOT / "data/gdd-pairs/images.csv")["glass_percent"]
    scenes = [100 * scene.glass().mean() for scene in load_dataset("glassrooms2").samples]
    quartiles = [np.percentile(each, [25, 50, 75]) for each in (scenes, photos)]
    assert quartiles[0] == pytest.approx(quartiles[1], abs=10)


def test_a_sweep_starts_from_the_twin_and_no_picture_is_stored_twice():
    shots = load_dataset("glassrooms2-cues").samples
    assert [shot.group for shot in shots] == ["none", "reflection", "tint", "frame", "marks"] * 12
    assert shots[0].image == load_dataset("glassrooms2")[shots[0].scene].twin
    pictures = [hashlib.sha256(file.read_bytes()).digest() for file in FOLDER.rglob("*.jpg")]
    assert len(set(pictures)) == len(pictures) == 2 * 120 + 4 * 12 + 16
