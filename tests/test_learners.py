"""Each method against its peer or a known answer."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import Log, first_band, frame_of, make_raster, read_bands, report_text, run, table_of
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException
from scipy import stats
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR
from statsmodels.stats.outliers_influence import variance_inflation_factor

from foreststock.common.choices import METHODS, PRESETS
from foreststock.common.inputs import Tuning
from foreststock.engine.fitting import gaussian_process, least_squares, smooth
from foreststock.engine.fitting.cases import Cases
from foreststock.engine.fitting.pigeons import fly
from foreststock.engine.models.file import load_model
from foreststock.engine.models.network import Network
from foreststock.engine.models.scaling import standard_scaling
from foreststock.engine.models.trees import Trees

QUICK = {
    "TREES": 40,
    "ITERATIONS": 4,
    "PIGEONS": 4,
    "STEPS": 90,
    "FOLDS": 2,
    "REPORT": None,
    "VALIDATED": None,
}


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
    ours = smooth.svr(cases, Tuning(cost=3, epsilon=0.1, gamma=0.2))
    np.testing.assert_allclose(
        ours.predict(new), machine.predict(standard(cases, new)) * spread + mean, atol=0.1
    )
    np.testing.assert_allclose(ours.predict(new)[7:99], ours.predict(new[:, 7:99]), rtol=1e-6)
    neighbours = KNeighborsRegressor(5).fit(known, cases.observed).predict(standard(cases, new))
    assert np.isclose(smooth.knn(cases, Tuning(neighbours=5)).predict(new), neighbours).mean() > 0.99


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
    logs = np.array([0.2, -1.0, -3.0, 0.5, 0.3, -0.4, 0.0])
    monkeypatch.setattr(gaussian_process, "_most_probable", lambda cases: logs)
    monkeypatch.setattr(gaussian_process, "MOST_CENTRES", most_centres)
    kernel = np.exp(0.2) * kernels.RBF(np.exp(-0.5 - logs[4:])) + np.exp(-1) * kernels.DotProduct(1e-9)
    peer = GaussianProcessRegressor(kernel + 1, alpha=np.exp(-3), optimizer=None, normalize_y=True)
    peer.fit(standard(cases, cases.features) / 3**0.5, cases.observed)
    new = new.clip(85, 115)  # beyond the plots, ours stops extrapolating
    ours = gaussian_process.gaussian_process(cases, Tuning()).predict(new)
    np.testing.assert_allclose(ours, peer.predict(standard(cases, new) / 3**0.5), atol=tolerance)


def test_the_gaussian_process_finds_which_features_matter():
    cases, new = cases_of(200, 8)
    truth = np.sin(new[0] / 5) * 30 + new[-1]
    assert np.median(np.abs(gaussian_process.gaussian_process(cases, Tuning()).predict(new) - truth)) < 1


@given(seed=st.integers(0, 99), is_weighted=st.booleans(), features=st.integers(2, 8))
def test_linear_statistics_equal_statsmodels(seed, is_weighted, features):
    cases, new = cases_of(40, features, seed, is_weighted)
    design = sm.add_constant(cases.features.T)
    peer = sm.WLS(cases.observed, design, cases.weights).fit()
    cases.features = np.vstack([cases.features, cases.features[0] - cases.features[1]])  # as DVI is
    ours = least_squares.coefficients(cases)
    np.testing.assert_allclose(
        [ours.estimate, ours.error, ours.estimate + ours.margin, ours.p],
        [peer.params, peer.bse, peer.conf_int()[:, 1], peer.pvalues],
        rtol=1e-6,
    )
    np.testing.assert_allclose(
        ours.vif[1:], [variance_inflation_factor(design, at + 1) for at in range(features)]
    )
    predicted = least_squares.linear(cases, Tuning()).predict(np.vstack([new, new[0] - new[1]]))
    np.testing.assert_allclose(predicted, peer.predict(sm.add_constant(new.T)))


def test_pigeons_find_a_minimum_far_from_the_origin():
    runs = [fly(lambda at: float(np.hypot(*(at - [0.8, 0.9]))), 2, 20, 30, seed) for seed in range(20)]
    assert np.median([history[-1] for _, history in runs]) < 0.005
    assert all(len(history) == 30 and history == sorted(history, reverse=True) for _, history in runs)


@pytest.fixture(scope="module")
def plots(tmp_path_factory):
    random = np.random.default_rng(0)
    height, noise = random.uniform(0, 30, (2, 160))
    soil = random.choice(["7", "2", "5"], 160)
    volume = np.maximum(12 * height + 60 * (soil == "5") - 50 + random.normal(0, 12, 160), 0)
    noise[:20] = np.nan
    path = table_of(
        tmp_path_factory.mktemp("plots") / "plots.csv", height=height, noise=noise, soil=soil, volume=volume
    )
    return {"INPUT": path, "TARGET": "volume", "PREDICTORS": "height,noise,soil", "CATEGORICAL": "soil"}


@pytest.mark.parametrize("method", METHODS)
def test_every_method_maps_the_same_each_time_and_never_below_zero(plots, method, tmp_path):
    if "lstm" in method:
        pytest.importorskip("torch")
    height = np.array([[-20, 10, 20, 20, np.nan]])
    raster = make_raster(
        tmp_path / "r.tif", [height, height * 0 + 15, [[2, 2, 2, 5, 2]]], ["height", "noise", "soil"]
    )
    log = Log()
    results = [run("train", log, **plots, **QUICK, METHOD=method) for _ in range(2)]
    maps = [
        read_bands(run("predict", MODEL=one["MODEL"], RASTERS=[raster], UNCERTAINTY=True)["OUTPUT"])
        for one in results
    ]
    np.testing.assert_equal(*maps)
    volume, lower, upper, applicable = (band[0] for band in maps[0].values())
    assert results[0]["R2"] > 0.8 and "160 plots" in log.text
    np.testing.assert_allclose(volume[1:], [70, 190, 250, np.nan], atol=50)
    assert (lower[:4] >= 0).all() and (lower <= volume)[:4].all() and (volume < upper)[1:4].all()
    np.testing.assert_array_equal(applicable[[0, 2, 4]], [0, 1, np.nan])


def test_reports_show_coefficients_and_the_search(plots):
    text = report_text(run("train", **plots, METHOD="linear", CLASS_FIELD="soil"))
    assert all(
        words in text for words in ["Standard error", "VIF", "soil = 5", "left out: soil = 7", "by soil"]
    )
    text = report_text(run("train", **plots, **{**QUICK, "REPORT": "TEMPORARY_OUTPUT"}, METHOD="pio_svr"))
    assert "COST, EPSILON by pigeon-inspired search" in text


@pytest.mark.parametrize("search", ["grid", "random"])
def test_a_search_finds_better_settings_and_keeps_the_users(plots, search):
    common = {**plots, "METHOD": "svr", "EPSILON": 0.05, "COST": 0.3, "ITERATIONS": 8, "FOLDS": 2}
    searched = run("train", **common, SEARCH=search)
    assert "COST 0.3, EPSILON 0.05, GAMMA" in report_text(searched)
    assert searched["RMSE"] < run("train", **common, GAMMA=10)["RMSE"] / 2


def test_presets_fill_in_only_what_is_unset(plots):
    text = report_text(run("train", **plots, METHOD="random_forest", PRESET="paper_004", TREES=30))
    assert all(
        words in text for words in ["TREES 30, MIN_LEAF 20", "70:30 hold-out", "|r| ≥ 0.6", "uses 1 of 3"]
    )
    for preset in set(PRESETS) - {"paper_001"}:
        assert run("train", **plots, **QUICK, METHOD="extra_trees", PRESET=preset)["R2"] > 0.7


@pytest.mark.parametrize("correlation", ["pearson", "spearman"])
def test_screening_equals_scipy(plots, correlation):
    table = frame_of(run("screen", **plots, CORRELATION=correlation, MIN_R=0.5)["OUTPUT"]).set_index(
        "predictor"
    )
    data = pd.read_csv(plots["INPUT"])
    for name in ("height", "noise"):
        known = data.dropna(subset=name)
        peer = getattr(stats, f"{correlation}r")(known[name], known.volume)
        np.testing.assert_allclose(table.loc[name, ["r", "p"]].astype(float), tuple(peer), rtol=1e-7)
    anova = stats.f_oneway(*(part.volume for _, part in data.groupby("soil"))).pvalue
    assert correlation == "spearman" or table.p["soil"] == pytest.approx(anova)
    assert list(table.index[table.kept]) == ["height"]


def test_pruning_leaves_no_pair_or_vif_above_its_limit(data):
    path = data / "romeo-malette/plots.csv"
    metrics = pd.read_csv(path).loc[:, "avg":]

    def kept(**limit):
        table = frame_of(
            run("screen", INPUT=path, TARGET="V_ha", PREDICTORS=list(metrics), **limit)["OUTPUT"]
        )
        assert table.kept[0] and 2 < table.kept.sum() < 15
        return metrics[table.predictor[table.kept]]

    assert np.triu(kept(MAX_MUTUAL_R=0.9).corr().abs(), 1).max() <= 0.9
    design = sm.add_constant(kept(MAX_VIF=10)).to_numpy()
    assert 5 < max(variance_inflation_factor(design, at) for at in range(1, design.shape[1])) <= 10


def test_when_nothing_passes_the_best_are_shown(plots):
    assert "No predictor passes the screening. The best are height (r = 0.9" in report_text(
        run("screen", **plots, MIN_R=0.999)
    )
    with pytest.raises(QgsProcessingException, match="The best are height"):
        run("train", **plots, MIN_R=0.999)


def test_only_screened_predictors_are_needed_for_the_map(plots, tmp_path):
    model = run("train", **plots, METHOD="linear", MIN_R=0.5)["MODEL"]
    assert load_model(model).recipes.names == ["height"]
    raster = make_raster(tmp_path / "r.tif", [[20]], ["height"])
    assert first_band(run("predict", MODEL=model, RASTERS=[raster])["OUTPUT"]) == pytest.approx(210, abs=10)
