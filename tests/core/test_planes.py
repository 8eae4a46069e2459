import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mdnb.core.planes import plane_through


@given(st.integers(1, 9), st.integers(1, 9), st.integers(0, 999))
def test_a_plane_is_the_least_squares_one_with_or_without_a_support(height, width, seed):
    values = np.random.default_rng(seed).normal(size=(height, width))
    design = np.c_[np.indices(values.shape).reshape(2, -1).T, np.ones(values.size)]
    expected = design @ np.linalg.lstsq(design, values.ravel())[0]
    for support in (None, np.ones(values.shape, bool)):
        np.testing.assert_allclose(plane_through(values, support).ravel(), expected, atol=1e-9)


def test_a_flat_map_stays_exactly_flat():
    assert (plane_through(np.full((7, 5), 0.3)) == 0.3).all()
