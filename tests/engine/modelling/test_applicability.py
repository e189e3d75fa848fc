import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from foreststock.engine.modelling.applicability import Applicability

NO_TEXTURE = np.zeros(3, bool)


@given(plots=st.integers(10, 300), cells=st.integers(1, 900), seed=st.integers(0, 99))
def test_the_distance_beyond_the_area_of_applicability_follows_its_definition(plots, cells, seed):
    random = np.random.default_rng(seed)
    known, new, folds = (
        random.normal(size=(3, plots)),
        random.normal(0, 1.2, (3, cells)),
        np.arange(plots) % 4,
    )
    weights = np.sqrt((np.array([5, 1, 0]) / 6 + 1 / 3) / 2)
    train, mapped = ((values.T - known.mean(axis=1)) / known.std(axis=1) * weights for values in (known, new))
    held_out = (cdist(train, train) + 1e9 * (folds[:, None] == folds)).min(axis=1)
    low, high = np.quantile(held_out, [0.25, 0.75])
    threshold, distances = min(high + 1.5 * (high - low), held_out.max()), cdist(mapped, train).min(axis=1)
    support = Applicability.fit(known, known[0], np.array([5.0, 1.0, -2.0]), folds)
    excess, is_unlike = support.likeness(new, NO_TEXTURE)
    is_near = distances < 2
    np.testing.assert_allclose(excess[is_near], (distances - threshold).clip(0)[is_near], atol=1e-3)
    assert not is_unlike[is_near].any()
    np.testing.assert_array_equal(is_unlike, support.is_unlike(new, NO_TEXTURE))


@pytest.fixture(scope="module")
def mature():
    """Plots of 18 to 30 m, with a height, a second height and a texture."""
    random = np.random.default_rng(0)
    height = random.uniform(18, 30, 100)
    features = np.array([height, 0.8 * height + random.normal(0, 1, 100), random.normal(2, 0.1, 100)])
    volume = 15 * height + random.normal(0, 25, 100)
    return Applicability.fit(features, volume, np.array([9.0, 3.0, 1.0]), np.arange(100) % 5)


@pytest.mark.parametrize(
    ("case", "is_unlike"),
    [
        ([16, 13, 2], False),
        ([48, 38, 2], False),
        ([24, 19, 0], False),
        ([2, 1.6, 2], True),
        ([240, 190, 2], True),
    ],
    ids=["a little lower", "far taller", "texture at an edge", "regeneration", "in decimetres"],
)
def test_only_what_no_stand_could_be_like_is_unlike_the_plots(mature, case, is_unlike):
    found = mature.likeness(np.array(case, float)[:, None], np.array([False, False, True]))
    assert found.is_unlike.item() == is_unlike and found.excess.item() > 0
