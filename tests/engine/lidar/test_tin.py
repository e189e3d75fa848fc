import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import LinearNDInterpolator

from foreststock.engine.lidar import tin


@given(seed=st.integers(0, 999), count=st.sampled_from([4, 30, 800]), step=st.sampled_from([0.001, 2.0]))
def test_the_triangulation_is_delaunays(seed, count, step):
    """On a paraboloid it is the lowest surface, which also settles the ties of a lattice."""
    random = np.random.default_rng(seed)
    x, y = np.hstack(
        [(random.uniform(0, 30, (2, count)) / step).round() * step, [[-9, 39, 39, -9], [-9, -9, 39, 39]]]
    )
    ours = tin.empty_tin(x, y, len(x))
    tin.insert(ours, x, y, x**2 + y**2)
    places = random.uniform(0, 30, (2, 200)).round(3)
    expected = LinearNDInterpolator(np.c_[x, y], x**2 + y**2)(*places)
    np.testing.assert_allclose(tin.heights_at(ours, *places), expected, atol=1e-6)
