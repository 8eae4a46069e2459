"""Every expected value here is worked by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from mdnb.datasets.tuples import parse_tuples
from mdnb.engine.tuples import score_tuples, surfaces
from mdnb_tools.data.submit import write_submission

NAN, SKY = np.nan, np.inf
# By x, the depths of three layers, and the surfaces that they make in metres.
DEPTHS = {
    0: [1, 3, NAN],  # 1, 3
    1: [4, 2, 5],  # 2, 4, 5
    2: [2, 2.015, 2.03],  # 2, 2.03: the gap is measured from the last surface kept
    3: [0.02, NAN, 3],  # 3
    4: [NAN, NAN, NAN],
    5: [SKY, SKY, 1],  # 1, sky
}


def scored(points, real=True, section="layer_all", metres=True):
    record = {f"p{n}": [x, 0, layer] for n, (x, layer) in enumerate(points, 1)} | {"is_real": real}
    group = {2: "pairs", 3: "trips", 4: "quads"}[len(points)]
    tuples, _ = parse_tuples({section: {group: [record]}}, (6, 1))
    depths = np.array([DEPTHS[x] for x, _ in tuples.points]).T
    (row,) = score_tuples(tuples, depths, metres=metres).to_dict("records")
    return row


@pytest.mark.parametrize(
    ("points", "real", "right"),
    [
        ([(0, 1), (1, 1)], True, True),
        ([(1, 1), (0, 1)], True, False),
        ([(1, 1), (2, 1)], True, False),  # a tie
        ([(0, 1), (1, 1), (0, 3), (1, 5)], True, True),
        ([(0, 1), (1, 1), (1, 5), (0, 3)], True, False),
        ([(2, 1), (2, 3), (3, 1)], True, True),
        ([(2, 1), (2, 5)], True, False),  # merged away
        ([(4, 1), (0, 1)], True, False),
        ([(1, 5), (5, 3)], True, True),
        ([(0, 5), (2, 5), (4, 1)], False, True),
        ([(3, 3), (5, 5)], False, True),
        ([(0, 5), (1, 5)], False, False),
    ],
)
def test_right_or_not(points, real, right):
    assert scored(points, real)["right"] is right


def test_a_row_says_what_its_tuple_is():
    facts = {"protocol": "first", "size": 2, "layer": "1", "real": True, "right": True}
    assert scored([(0, 1), (1, 1)], section="layer_first") == facts
    facts = {"protocol": "all", "size": 3, "layer": "mixed", "real": True, "right": True}
    assert scored([(0, 1), (1, 1), (1, 3)]) == facts


def test_relative_depths_have_no_smallest_gap():
    assert scored([(2, 1), (2, 3), (2, 5)], metres=False)["right"]
    assert scored([(3, 1), (0, 1), (3, 3)], metres=False)["right"]


def test_an_image_without_tuples_has_no_rows():
    tuples, _ = parse_tuples({"layer_all": {}}, (6, 1))
    assert score_tuples(tuples, np.empty((2, 0)), metres=True).empty


@given(arrays(float, (6, 3), elements=st.sampled_from([NAN, SKY, -3, -1, 0, 0.001, 2, 7])))
def test_relative_surfaces_are_the_first_four_distinct_depths(depths):
    found = surfaces(depths, metres=False)
    for column, given_here in zip(found.T, depths.T, strict=True):
        distinct = sorted({depth for depth in given_here if not np.isnan(depth)})
        np.testing.assert_array_equal(column, [*distinct, NAN, NAN, NAN, NAN][:4])


def submitted(folder, layers, metres):
    paths = write_submission(folder, "307", np.array(layers, float)[:, None], metres=metres)
    assert [path.name for path in paths] == [f"307_{layer}.png" for layer in (1, 3, 5, 7)]
    return [np.asarray(Image.open(path))[0].tolist() for path in paths]


def test_a_submission_holds_millimetres(tmp_path):
    assert submitted(tmp_path, np.transpose(list(DEPTHS.values())), True) == [
        [1000, 2000, 2000, 3000, 0, 1000],
        [3000, 4000, 2030, 0, 0, 65535],
        [0, 5000, 0, 0, 0, 0],
        [0, 0, 0, 0, 0, 0],
    ]


def test_relative_layers_share_one_scale(tmp_path):
    files = submitted(tmp_path, [[-4, -2, SKY], [0, NAN, NAN]], False)
    assert files[:2] == [[100, 32550, 65535], [65000, 0, 0]]
