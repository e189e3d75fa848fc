import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

from foreststock.engine.learners.kernels.trees import Trees


@given(
    kind=st.sampled_from([RandomForestRegressor, ExtraTreesRegressor]),
    plots=st.sampled_from([1, 2, 30, 700]),
    features=st.integers(1, 9),
    decimals=st.sampled_from([0, 1, 12]),
    pixels=st.sampled_from([1, 255, 4097]),
    seed=st.integers(0, 99),
)
def test_the_kernel_gives_scikit_learns_values(kind, plots, features, decimals, pixels, seed):
    random = np.random.default_rng(seed)
    known = random.normal(size=(plots, features)).round(decimals)
    forest = kind(7, random_state=seed).fit(known, known.sum(axis=1) + random.normal(size=plots))
    trees = Trees.from_sklearn(forest.estimators_, 1 / 7)
    trees.check(features)
    # Thresholds themselves are the hardest values: they must go left.
    cases = random.choice(np.concatenate([known.ravel(), trees.value]), (pixels, features)).astype(np.float32)
    np.testing.assert_allclose(trees.predict(cases.T), forest.predict(cases), rtol=1e-12, atol=1e-12)


def test_a_tree_with_over_32768_leaves_uses_every_bit():
    random = np.random.default_rng(0)
    known = random.normal(size=(60_000, 2))
    forest = ExtraTreesRegressor(1, random_state=0).fit(known, random.normal(size=len(known)))
    assert forest.estimators_[0].get_n_leaves() > 32768
    np.testing.assert_allclose(
        Trees.from_sklearn(forest.estimators_, 1).predict(known.T), forest.predict(known)
    )


@pytest.mark.parametrize(
    ("feature", "starts"),
    [
        ([0, -1], [0, 2]),
        ([-1, 0, -1], [0, 3]),
        ([0, -1, -1, 0], [0, 3, 4]),
        ([5, -1, -1], [0, 3]),
        ([0, -1, -1], [0, 1, 3]),
        ([-1], [0, 9]),
    ],
)
def test_broken_trees_never_reach_the_kernel(feature, starts):
    with pytest.raises(ValueError, match="tree"):
        Trees(np.array(feature, np.int32), np.zeros(len(feature)), np.array(starts, np.int64)).check(2)


@given(seed=st.integers(0, 999), spread=st.sampled_from([1e-6, 1, 12]))
def test_crowded_and_far_flung_thresholds_give_scikit_learns_values(seed, spread):
    random = np.random.default_rng(seed)
    known, cases = (random.lognormal(0, spread, (count, 2)).astype(np.float32) for count in (300, 5000))
    forest = ExtraTreesRegressor(5, random_state=0).fit(known, random.random(300))
    trees = Trees.from_sklearn(forest.estimators_, 1 / 5)
    with_gaps = np.vstack([cases, known, [[np.nan, np.inf], [-np.inf, np.nan]]])
    np.testing.assert_allclose(trees.predict(with_gaps.T)[:-2], forest.predict(with_gaps[:-2]), rtol=1e-12)
