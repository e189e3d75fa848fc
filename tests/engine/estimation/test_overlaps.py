import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreststock.engine.estimation.overlaps import shared_area
from foreststock.engine.geo import shapes

ORIGIN = np.array([500_000, 5_000_000])


def scribble(rng, decimals):
    """Repaired, it has many parts and holes. On whole metres, many edges coincide or are upright."""
    ring = ORIGIN + rng.uniform(0, 8, (rng.integers(3, 25), 2)).round(decimals)
    return shapes.repaired(shapes.polygon_of([[np.vstack([ring, ring[:1]])]]))


@given(st.integers(0, 10**6), st.sampled_from([0, 6]))
def test_shared_areas_equal_those_of_geos(seed, decimals):
    rng = np.random.default_rng(seed)
    first, second = scribble(rng, decimals), scribble(rng, decimals)
    for one, other in [(first, second), (first, first), (first, second.Difference(first))]:
        if not (one.IsEmpty() or other.IsEmpty()):
            found = shared_area(shapes.outline(one), shapes.outline(other))
            assert found == pytest.approx(shapes.shared_area(one, other), abs=1e-7)
