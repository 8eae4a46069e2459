import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mdnb.notebook as nb
from mdnb.scores.intervals import changes, difference, summarise
from mdnb_tools.comparison import change

DRAWS = 1000


def one(values, column="value", **options):
    rows = pd.DataFrame({"image": range(len(values)), "g": "x", column: values})
    (row,) = summarise(rows, ["g"], column, **options).itertuples()
    return row


def test_a_rate_gets_wilsons_interval_however_many_pairs_a_scene_repeats():
    rows = pd.DataFrame({"image": range(400), "g": "x", "value": [0, 0, 0, 100] * 100})
    (single,) = summarise(rows, ["g"]).itertuples()
    wilson = stats.binomtest(100, 400).proportion_ci(method="wilsoncc")
    assert (single.low / 100, single.high / 100) == pytest.approx(wilson, abs=3e-4)
    (repeated,) = summarise(pd.concat([rows] * 20), ["g"]).itertuples()
    assert (repeated.low, repeated.high) == pytest.approx((single.low, single.high))
    assert (repeated.n, repeated.scenes) == (8000, 400)


@pytest.mark.parametrize("column", ["delta1", "absrel", "anything"])
def test_with_many_scenes_it_is_the_t_interval(column):
    values = np.random.default_rng(0).uniform(30, 90, 2000)
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    row = one(values, column)
    assert (row.low, row.high) == pytest.approx((low, high), abs=0.03 * (high - low))


def test_scenes_that_agree_give_no_certainty():
    # Ten heads in a row are no surprise from a coin that gives 75% heads.
    assert 55 < one([100] * 10).low < 75
    assert 25 < one([0] * 10, "glass_score").high < 45
    assert one([7] * 10, limits=(0, 10)).low < 6.5
    # Without a scale, or with one scene, nothing says how far off the next scene may be.
    for row in (one([0.3] * 10, "absrel"), one([7] * 10), one([100])):
        assert np.isnan([row.low, row.high]).all()


def test_one_pair_that_changed_is_no_clear_change():
    base = pd.DataFrame({"image": range(20), "p": "a", "sra1": 0.0})
    rows = pd.concat([base, base.assign(p="b", sra1=[100.0] + [0.0] * 19)])
    for table in (
        difference(rows, "p", "a", [], "sra1"),
        summarise(changes(rows, "p", "a", [], "sra1"), ["p"], "sra1"),
    ):
        assert table["low"].item() < 0 < table["value"].item() == 5


def test_a_paired_interval_ignores_what_both_share():
    gaps = np.random.default_rng(0).normal(2, 0.1, 30)
    base = pd.DataFrame({"image": range(30), "g": "x", "p": "a", "value": np.arange(30.0) ** 2})
    rows = pd.concat([base, base.assign(p="b", value=base["value"] + gaps)[::-1]])
    (found,) = difference(rows, "p", "a", ["g"]).itertuples()
    assert 1.9 < found.low < found.value == pytest.approx(gaps.mean())
    assert found.high < 2.1


def test_a_difference_of_differences_pairs_all_four_trials():
    cells = {("rgb", "pane"): 1, ("lvp", "pane"): 40, ("rgb", "none"): 0, ("lvp", "none"): 32}
    rows = pd.DataFrame(
        {"g": "x", "image": image, "pair": n, "prompt": p, "has": has, "value": v + image**2 * n}
        for (p, has), v in cells.items()
        for image in range(5)
        for n in range(3)
    ).sample(frac=1, random_state=0)
    shifts = changes(rows, "prompt", "rgb", ["g", "has"])
    assert changes(shifts, "has", "none", ["g"])["value"].tolist() == [7] * 15


@pytest.fixture(scope="module")
def photographs():
    """ZoeDepth on GDD, which had no part in choosing the rule. Its scenes differ in size."""
    return nb.stored("gdd-pairs").rows("sra1").query("model == 'zoedepth'")


def drawn(rows, column, scenes, rng):
    """Many datasets of that many scenes each, with a row for each scene."""
    each = rows.groupby("scene")[column].agg(["mean", "size"]).set_axis([column, "weight"], axis=1)
    chosen = each.iloc[rng.integers(len(each), size=DRAWS * scenes)].reset_index(drop=True)
    return chosen.assign(draw=chosen.index // scenes, scene=chosen.index % scenes)


@pytest.mark.parametrize("scenes", [10, 24, 48])
def test_coverage(photographs, scenes):
    rng = np.random.default_rng(0)
    rgb, lvp = (photographs[photographs["prompt"] == prompt] for prompt in ("rgb", "lvp"))
    mostly_zero = rng.exponential(10, 200) * (rng.random(200) < 0.1)
    populations = [
        (lvp, "sra1"),
        (rgb, "sra2"),  # 96% right
        (rgb.assign(scene=range(len(rgb))), "sra2"),  # one pair an image
        (pd.DataFrame({"scene": range(200), "glass_score": mostly_zero}), "glass_score"),
        (pd.DataFrame({"scene": range(200), "absrel": rng.lognormal(-2, 0.6, 200)}), "absrel"),
    ]
    for rows, metric in populations:
        table = summarise(drawn(rows, metric, scenes, rng), ["draw"], metric)
        truth = rows[metric].mean()
        assert ((table["low"] <= truth) & (truth <= table["high"])).mean() >= 0.93, metric


@pytest.mark.parametrize("scenes", [10, 24, 48])
def test_false_alarms_of_the_gate(photographs, scenes):
    """A coin says in each scene which of two maps is B, so neither is the worse."""
    rng = np.random.default_rng(0)
    rows = drawn(changes(photographs, "prompt", "rgb", [], "sra1"), "sra1", scenes, rng)
    rows = rows.assign(sra1=rows["sra1"] * rng.choice([-1, 1], len(rows)), minus=0)
    table = summarise(rows, ["draw"], "sra1").assign(metric="sra1")
    assert np.mean([change(row) == "worse" for row in table.itertuples()]) <= 0.035
