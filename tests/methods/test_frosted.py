"""The control that sees the picture, and what the verdicts make of it."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import texture
from scipy import ndimage

import mdnb
from mdnb.methods.prompts import frosted
from mdnb.report.verdicts import against_blind
from mdnb.scores.results import Results
from mdnb.scores.sra import ML_SRA, TWO_LAYERS


@pytest.mark.parametrize("size", [(640, 480), (1280, 960)])
def test_frost_is_a_blur_of_a_sixteenth_of_the_longer_side(size):
    width, height = size
    image = np.uint8(np.kron(texture(0, (4, 3)), np.ones((height // 3, width // 4, 1))))
    expected = ndimage.gaussian_filter(image * 1.0, (width / 16, width / 16, 0), mode="reflect")
    assert np.abs(frosted(image) - expected).mean() < 1


def test_it_costs_a_pass_and_so_runs_only_by_name(brightness, dataset):
    table = mdnb.evaluate(brightness.spec, dataset, methods="all", controls=True)
    assert "control-frosted" not in set(table["prompt"])
    assert brightness.passes == 2 * 6
    table = mdnb.evaluate(brightness.spec, dataset, methods="control-frosted")
    assert "control-frosted" in set(table["prompt"])
    assert brightness.passes == 3 * 6


def results_of(scenes_right):
    """Forty scenes with one pair each. RGB is always right, and each method on its first few."""
    pairs = pd.DataFrame({"model": "m", "image": range(40), "scene": range(40), "pair": 0})
    pairs["subset"] = "same"
    rgb = pairs.assign(prompt="rgb", sra1=100.0, sra2=100.0, alpha=0.0, ties=0.0)
    both = pd.concat(
        pairs.assign(prompt=name, ml_sra=100.0 * (pairs["scene"] < count))
        for name, count in scenes_right.items()
    )
    return Results("d", ["rgb", *scenes_right], {TWO_LAYERS: rgb, ML_SRA: both})


@pytest.mark.parametrize(
    ("control", "words"),
    [
        ({}, "Better than every baseline: its lead over one plane is 50.0"),
        ({"control-frosted": 2}, "Better than every baseline: its lead over one plane is 50.0"),
        ({"control-frosted": 29}, "Not told apart .* over the whole picture frosted is 2.5"),
        ({"control-frosted": 40}, "Worse than .* over the whole picture frosted is -25.0"),
    ],
)
def test_where_it_was_run_a_method_must_beat_it_too(control, words):
    results = results_of({"lvp": 30, "control-plane": 10} | control)
    assert re.match(words, against_blind(results, "m", "lvp", "ml_sra"))


def test_a_lead_on_some_of_the_scenes_says_so():
    results = results_of({"lvp": 30, "control-plane": 10, "control-frosted": 29})
    rows = results.scored[ML_SRA].query("prompt != 'control-frosted' or scene >= 28")
    results = Results("d", results.methods, results.scored | {ML_SRA: rows})
    assert "on the 12 scenes that have both" in against_blind(results, "m", "lvp", "ml_sra")
