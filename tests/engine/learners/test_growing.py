"""Our own forests and log-linear ridge against scikit-learn's, and attributes that are fitted together."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.linear_model import PoissonRegressor, Ridge
from sklearn.tree import DecisionTreeRegressor

from foreststock.engine.learners import extra_trees, log_linear, random_forest
from foreststock.engine.learners.cases import Cases
from foreststock.engine.learners.kernels.growing import Limits, grow_trees
from foreststock.engine.learners.kernels.scaling import standard_scaling
from foreststock.engine.learners.learner import NoSettings
from foreststock.engine.learners.registry import find_learner


def truth(features):
    return np.array([60 + 20 * np.sin(features[0]) + 5 * features[1] * features[2], 20 + 3 * features[1]])


def cases_of(plots, seed):
    random = np.random.default_rng(seed)
    features = random.normal(size=(5, plots)).astype(np.float32).astype(float)
    observed = truth(features) + random.normal(size=(2, plots)) * [[5], [0.3]]
    weights = random.uniform(0.5, 1.5, plots)
    return Cases(features, observed, weights / weights.mean(), np.arange(plots), seed)


@given(
    seed=st.integers(0, 999),
    attributes=st.integers(1, 2),
    depth=st.sampled_from([2, 99]),
    leaves=st.sampled_from([2, 7, 999]),
    min_leaf=st.sampled_from([1, 4]),
    min_split=st.sampled_from([2, 12]),
)
def test_a_tree_of_best_splits_is_scikit_learns(seed, attributes, depth, leaves, min_leaf, min_split):
    cases = cases_of(60, seed)
    features, targets = cases.features.round(1).astype(np.float32), cases.observed[:attributes].T.copy()
    weights, ranks = cases.weights * (np.arange(60) % 7 > 0), features.argsort().argsort().astype(np.int64)
    ours = grow_trees(
        features, ranks, targets, weights[None], Limits(depth, leaves, min_leaf, min_split, 5), seed
    )
    peer = DecisionTreeRegressor(
        max_depth=depth, max_leaf_nodes=leaves, min_samples_leaf=min_leaf, min_samples_split=min_split
    )
    peer = peer.fit(features.T[weights > 0], targets[weights > 0], weights[weights > 0]).tree_
    np.testing.assert_allclose(np.sort(ours.means, axis=0), np.sort(peer.value[..., 0], axis=0))


@pytest.mark.parametrize(
    ("ours", "peer"), [(random_forest, RandomForestRegressor), (extra_trees, ExtraTreesRegressor)]
)
def test_a_forest_predicts_as_scikit_learns_does(ours, peer):
    cases, new = cases_of(300, 0).of_attribute(0), cases_of(1000, 1).features
    trees = ours.fit(cases, ours.Settings(trees=200, min_leaf=3, split_share=0.4))
    trees.check(5)
    first, second = (
        peer(200, min_samples_leaf=3, max_features=2, random_state=seed)
        .fit(cases.features.T, cases.observed, cases.weights)
        .predict(new.T)
        for seed in (0, 1)
    )
    assert np.std(trees.predict(new) - first) < 1.4 * np.std(second - first)


@given(seed=st.integers(0, 99), shape=st.sampled_from(["usual", "rare", "signed"]))
def test_the_log_linear_ridge_is_scikit_learns(seed, shape):
    cases = cases_of(50, seed).of_attribute(0)
    cases.observed = {
        "usual": cases.observed,
        "rare": 90.0 * (np.arange(50) == 3),
        "signed": cases.observed - 60,
    }[shape]
    standard, mean = (
        standard_scaling(cases.features, is_clipped=True).apply(cases.features).T,
        cases.observed.mean(),
    )
    peer = (
        Ridge(0.75)
        if shape == "signed"
        else PoissonRegressor(alpha=0.75 / 50, solver="newton-cholesky", tol=1e-9)
    )
    expected = mean * peer.fit(standard, cases.observed / mean, cases.weights).predict(standard)
    if shape != "signed":
        expected = expected.clip(max=1.1 * cases.observed.max())
    np.testing.assert_allclose(
        log_linear.fit(cases, NoSettings()).predict(cases.features), expected, rtol=2e-3
    )


@pytest.mark.parametrize("name", ["extra_trees", "random_forest", "log_linear", "sparse_gaussian_process"])
@pytest.mark.parametrize("missing", [0, 0.1, 0.7])
def test_together_each_attribute_is_about_as_good_as_alone(name, missing):
    learner, cases, new = find_learner(name), cases_of(200, 0), cases_of(1000, 1).features
    cases.observed[1, : int(200 * missing)] = np.nan
    constant = replace(
        cases, observed=np.vstack([cases.observed, np.zeros(200)])
    )  # a species that a fold lacks
    regressors = learner.fit_together(constant, learner.settings())
    *estimates, zeros = regressors[0].together(regressors)(new)
    assert not zeros.any()
    for position, (own, true, noise) in enumerate(zip(estimates, truth(new), [5, 0.3])):
        np.testing.assert_allclose(own, regressors[position].predict(new), rtol=1e-4)
        alone = learner.fit(cases.of_attribute(position), learner.settings()).predict(new)
        assert np.mean((own - true) ** 2) < np.mean((alone - true) ** 2) + noise**2 + 0.1 * true.var()
