"""Each learner against scikit-learn, statsmodels or a known answer."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR
from statsmodels.stats.outliers_influence import variance_inflation_factor

from foreststock.engine.learners import gaussian_process, knn, linear, svr
from foreststock.engine.learners.cases import Cases
from foreststock.engine.learners.kernels.network import Network
from foreststock.engine.learners.kernels.scaling import standard_scaling
from foreststock.engine.learners.kernels.trees import Trees
from foreststock.engine.learners.learner import NoSettings


def cases_of(plots, features, seed=0, is_weighted=False):
    random = np.random.default_rng(seed)
    values = random.normal(100, 7, (features, plots + 300)).astype(np.float32).astype(float)
    observed = np.sin(values[0] / 5) * 30 + values[-1] + random.normal(size=plots + 300)
    weights = random.uniform(0.2, 2, plots) if is_weighted else np.ones(plots)
    return Cases(
        values[:, :plots], observed[:plots], weights / weights.mean(), np.arange(plots), seed
    ), values[:, plots:]


def standard(cases, values):
    return (values.T - cases.features.mean(axis=1)) / cases.features.std(axis=1)


@given(plots=st.sampled_from([12, 48, 130]), features=st.integers(1, 25), seed=st.integers(0, 99))
def test_support_vectors_and_neighbours_give_scikit_learns_values(plots, features, seed):
    cases, new = cases_of(plots, features, seed)
    known, mean, spread = standard(cases, cases.features), cases.observed.mean(), cases.observed.std()
    machine = SVR(C=3, epsilon=0.1, gamma=0.2).fit(known, (cases.observed - mean) / spread)
    ours = svr.fit(cases, svr.Settings(cost=3, epsilon=0.1, gamma=0.2))
    np.testing.assert_allclose(
        ours.predict(new), machine.predict(standard(cases, new)) * spread + mean, atol=0.1
    )
    np.testing.assert_allclose(ours.predict(new)[7:99], ours.predict(new[:, 7:99]), rtol=1e-6)
    neighbours = KNeighborsRegressor(5).fit(known, cases.observed).predict(standard(cases, new))
    assert np.isclose(knn.fit(cases, knn.Settings(neighbours=5)).predict(new), neighbours).mean() > 0.99


@pytest.mark.filterwarnings("ignore:Stochastic")
def test_boosted_trees_and_networks_give_scikit_learns_values():
    cases, new = cases_of(100, 4)
    boosted = GradientBoostingRegressor(max_leaf_nodes=9, max_depth=None).fit(
        cases.features.T, cases.observed
    )
    trees = Trees.from_sklearn(boosted.estimators_[:, 0], 0.1, cases.observed.mean())
    trees.check(4)
    np.testing.assert_allclose(trees.predict(new), boosted.predict(new.T))
    peer = MLPRegressor(hidden_layer_sizes=[9, 5], max_iter=20).fit(
        standard(cases, cases.features), cases.observed
    )
    layers = [np.column_stack([weights.T, bias]) for weights, bias in zip(peer.coefs_, peer.intercepts_)]
    network = Network.of(standard_scaling(cases.features), layers)
    np.testing.assert_allclose(network.predict(new), peer.predict(standard(cases, new)))


@pytest.mark.parametrize(("most_centres", "tolerance"), [(1200, 2e-3), (400, 1.5)])
def test_the_gaussian_process_gives_scikit_learns_mean(monkeypatch, most_centres, tolerance):
    cases, new = cases_of(1000, 3)
    cases.observed -= 100
    theta = gaussian_process.Hyperparameters(0.2, -1.0, -3.0, 0.5, np.array([0.3, -0.4, 0.0]))
    monkeypatch.setattr(gaussian_process, "optimise", lambda cases: theta)
    monkeypatch.setattr(gaussian_process, "MAX_INDUCING_POINTS", most_centres)
    kernel = np.exp(0.2) * kernels.RBF(np.exp(-0.5 - theta.log_own_factors)) + np.exp(
        -1
    ) * kernels.DotProduct(1e-9)
    peer = GaussianProcessRegressor(kernel + 1, alpha=np.exp(-3), optimizer=None, normalize_y=True)
    peer.fit(standard(cases, cases.features) / 3**0.5, cases.observed)
    new = new.clip(85, 115)  # beyond the plots, ours stops extrapolating
    ours = gaussian_process.fit(cases, NoSettings()).predict(new)
    np.testing.assert_allclose(ours, peer.predict(standard(cases, new) / 3**0.5), atol=tolerance)


@given(plots=st.sampled_from([15, 70]), features=st.integers(1, 5), seed=st.integers(0, 99))
def test_the_gaussian_processs_gradient_equals_finite_differences(plots, features, seed):
    cases, _ = cases_of(plots, features, seed, is_weighted=True)
    cases.features, cases.observed = standard(cases, cases.features).T, (cases.observed - 100) / 20
    theta = np.random.default_rng(seed).normal(-0.5, 0.7, features + 4)

    cases.observed = np.array([cases.observed, cases.features[0] ** 2])[: 1 + seed % 2]
    given = cases, cases.features.T @ cases.features, 1.5

    def value(at):
        return gaussian_process.negative_log_posterior(at, *given)[0]

    central = [(value(theta + step) - value(theta - step)) / 2e-5 for step in 1e-5 * np.eye(len(theta))]
    _, gradient = gaussian_process.negative_log_posterior(theta, *given)
    np.testing.assert_allclose(gradient, central, rtol=1e-5, atol=1e-5)


def test_the_gaussian_process_finds_which_features_matter():
    cases, new = cases_of(200, 8)
    truth = np.sin(new[0] / 5) * 30 + new[-1]
    assert np.median(np.abs(gaussian_process.fit(cases, NoSettings()).predict(new) - truth)) < 1


@given(seed=st.integers(0, 99), is_weighted=st.booleans(), features=st.integers(2, 8))
def test_linear_statistics_equal_statsmodels(seed, is_weighted, features):
    cases, new = cases_of(40, features, seed, is_weighted)
    design = sm.add_constant(cases.features.T)
    peer = sm.WLS(cases.observed, design, cases.weights).fit()
    cases.features = np.vstack([cases.features, cases.features[0] - cases.features[1]])  # as DVI is
    ours = linear.coefficients(cases)
    np.testing.assert_allclose(
        [ours.estimate, ours.standard_error, ours.estimate + ours.margin, ours.p],
        [peer.params, peer.bse, peer.conf_int()[:, 1], peer.pvalues],
        rtol=1e-6,
    )
    np.testing.assert_allclose(
        ours.vif[1:], [variance_inflation_factor(design, at + 1) for at in range(features)]
    )
    predicted = linear.fit(cases, NoSettings()).predict(np.vstack([new, new[0] - new[1]]))
    np.testing.assert_allclose(predicted, peer.predict(sm.add_constant(new.T)))
