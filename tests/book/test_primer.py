import re

import numpy as np
from helpers import ROOT, annotate, save, texture, value

import mdnb


def test_the_example_by_hand_is_what_the_scorer_gives(tmp_path):
    text = (ROOT / "book/primer.md").read_text()
    rows = re.findall(r"\| \d \| (.) \| (.) \| \w+ \| (.) \| (.) \|", text)
    records, maps = [], {"rgb": np.zeros((48, 64)), "lvp": np.zeros((48, 64))}
    for y, (glass, behind, *orders) in enumerate(rows):
        x = {"A": 10, "B": 50}
        nearer, farther = x[glass], 60 - x[glass]
        label = 1 if glass == behind else 2
        records.append({"point1": [nearer, y], "point2": [farther, y], "label": label})
        for values, order in zip(maps.values(), orders, strict=True):
            values[y, x[order]] = 1
    save(tmp_path / "data/images/0.png", texture(0, (64, 48)))
    annotate(tmp_path / "data", {"images/0.png": records})
    for prompt, values in maps.items():
        save(tmp_path / f"maps/{prompt}/0.npy", values)

    table = mdnb.evaluate("maps:maps#nearer", tmp_path / "data", controls=True)
    scores = [
        value(table, "alpha", "rgb", "reverse"),
        value(table, "ml_sra", "lvp"),
        value(table, "ml_sra", "control-rgb"),
    ]
    assert re.findall(r"\*\*([\d.]+)\*\*", text) == [f"{score:.1f}" for score in scores]
