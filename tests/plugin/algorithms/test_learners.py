"""Each method against its peer or a known answer."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from qgis.core import QgsProcessingException
from scipy import stats
from statsmodels.stats.outliers_influence import variance_inflation_factor
from support.files import first_band, make_raster, read_bands, report_text, table_of
from support.processing import Log, frame_of, run
from support.worker import need_torch

from foreststock.common.choices import METHODS, PRESETS
from foreststock.engine.modelling.file import load_model

QUICK = {
    "TREES": 40,
    "ITERATIONS": 4,
    "PIGEONS": 4,
    "STEPS": 90,
    "FOLDS": 2,
    "REPORT": None,
    "VALIDATED": None,
}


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
        need_torch()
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
    volume, lower, upper, applicable, *_ = (band[0] for band in maps[0].values())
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


def test_the_log_names_a_setting_that_no_chosen_method_uses(plots):
    run("train", log := Log(), **plots, METHOD="linear", FOLDS=2, TREES=9, REPORT=None)
    assert "Not used by Linear regression, and so ignored: TREES." in log.text
    run("compare", log := Log(), **plots, METHODS="linear,knn", FOLDS=2, NEIGHBOURS=3, COST=2, REPORT=None)
    assert "Not used by Linear regression, Nearest neighbours, and so ignored: COST." in log.text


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
