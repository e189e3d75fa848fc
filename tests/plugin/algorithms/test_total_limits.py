"""What totals leave out or leave blank, and how they count the plots."""

import numpy as np
import pytest
import statsmodels.api as sm
from qgis.core import QgsProcessingException
from scipy import stats
from support.files import box, make_raster, point, report_text
from support.maps import GROUND, write_layer, write_map
from support.processing import Log, frame_of, make_layer, run

from foreststock.common.status import Status
from foreststock.engine.inventory.quantity import Quantity
from foreststock.ui.findings import totals_sentence

FLAT = np.full((10, 10), 100.0)  # of cells of a hectare
ROWS = [box(0, south, 1000, 100) for south in range(0, 1000, 100)]


def plots_at(places, residual, **columns):
    ones = np.ones(len(places))
    return make_layer(
        [point(*at) for at in places], residual=residual, observed=200 * ones, fold=ones, **columns
    )


def test_unlike_ground_and_water_are_in_no_total(tmp_path):
    status = np.full(FLAT.shape, Status.MAPPED)
    status[0], status[1, :3] = Status.UNLIKE_THE_PLOTS, Status.UNLIKE_THE_PLOTS
    status[1, 3:5], status[2, :4] = Status.UNOBSERVED, Status.NON_FOREST
    places = [(50, 50), (50, 250), *((east, 100 * row + 50) for row in range(3, 10) for east in (250, 750))]
    residuals, log = np.r_[900, 900, np.resize([-10.0, 30], 14)], Log()
    result = run(
        "standtotals",
        log,
        INPUT=write_map(tmp_path / "map.tif", FLAT, 100, status),
        STANDS=make_layer(ROWS, survey=[100] * 10),
        SURVEYED_FIELD="survey",
        SURVEYED_PER_AREA=True,
        PLOTS=plots_at(places, residuals),
        DESIGN="random",
    )
    found = [result[name] / GROUND for name in ("UNLIKE_HA", "TOTAL", "ESTIMATE", "STANDARD_ERROR")]
    assert found == pytest.approx([13, 8300, 83 * 110, 83 * stats.sem(residuals[2:])])
    table = frame_of(result["OUTPUT"]).drop(columns="estimator").astype(float)[:3]
    np.testing.assert_allclose(table.unlike_ha / GROUND, [10, 3, 0], atol=1e-5)
    np.testing.assert_allclose(table.unobserved_pct, [0, 20, 0], atol=1e-5)
    np.testing.assert_allclose(table.total_expanded / GROUND, [np.nan, 700, 600], rtol=1e-6)
    np.testing.assert_allclose(table.difference, [np.nan, np.nan, 0], atol=1e-6)
    assert frame_of(result["SUMMARY"]).unlike_ha.item() == pytest.approx(13 * GROUND)
    for text in (log.text, report_text(result), totals_sentence(result)):
        assert "13.01 ha are unlike" in text


def test_a_small_mapped_part_gives_no_total(tmp_path):
    values, log = FLAT.copy(), Log()
    values[3:] = np.nan
    design = {"PLOTS": plots_at([(50, 50), (650, 250)], [1, 2]), "DESIGN": "random"}
    made = write_map(tmp_path / "map.tif", values, 100)
    result = run("standtotals", log, INPUT=made, STANDS=make_layer(ROWS, n=range(10)), **design)
    assert [result[name] for name in ("TOTAL", "ESTIMATE", "STANDARD_ERROR", "LOWER", "UPPER")] == [None] * 5
    assert result["TOTAL_MAPPED"] / GROUND == pytest.approx(3000)
    assert frame_of(result["OUTPUT"]).total_expanded.notna().tolist() == [True] * 3 + [False] * 7
    assert "only 30.02 of its 100.08 ha" in log.text and "only 30.02 of its 100.08 ha" in report_text(result)
    assert totals_sentence(result).endswith("for a total. The mapped part holds 3,002 m³.")


def test_most_stands_unseen_give_no_total(tmp_path):
    values = FLAT.copy()
    values[4:] = np.nan
    result = run(
        "standtotals", INPUT=write_map(tmp_path / "m.tif", values, 100), STANDS=make_layer(ROWS, n=range(10))
    )
    assert result["TOTAL"] is None and "60% of it lies in stands" in report_text(result)


def test_a_sliver_speaks_neither_for_its_stand_nor_for_its_group(tmp_path):
    values = FLAT.copy()
    values[8:], values[9, 0] = np.nan, 910
    stands = make_layer(ROWS, owner=["a"] * 8 + ["b"] * 2)
    result = run(
        "standtotals", INPUT=write_map(tmp_path / "m.tif", values, 100), STANDS=stands, GROUP_FIELD="owner"
    )
    sliver = frame_of(result["OUTPUT"]).astype({"mean": float, "total_expanded": float}).iloc[9]
    assert np.isnan([sliver["mean"], sliver.total_expanded]).all()
    assert sliver.total_mapped / GROUND == pytest.approx(910)
    summary = frame_of(result["SUMMARY"]).total_expanded.astype(float) / GROUND
    np.testing.assert_allclose(summary, [8000, np.nan, 8910 + 19 * 110], rtol=1e-6)
    assert "their forest is mapped: b." in report_text(result)


@pytest.mark.parametrize(
    ("name", "unit", "total"),
    [
        ("height_m", "", None),
        ("age", "", None),
        ("stems_ha", "stems", 19_000),
        ("TPA", "stems", 19_000 * 2.471054),
    ],
)
def test_means_are_weighted_by_area_and_stems_have_totals(tmp_path, name, unit, total):
    values = FLAT.copy()
    values[1:] = 200
    made = write_map(tmp_path / "map.tif", values, 100, quantity=Quantity.of_field(name, "other"))
    stands = make_layer([ROWS[0], box(0, 100, 1000, 900)], kind=["a", "a"])
    result = run("standtotals", INPUT=made, STANDS=stands, GROUP_FIELD="kind")
    np.testing.assert_allclose(frame_of(result["OUTPUT"])["mean"], [100, 200])
    np.testing.assert_allclose(frame_of(result["SUMMARY"])["mean"], [190, 190], rtol=1e-6)
    assert (result["TOTAL_UNIT"], result["TOTAL"]) == (unit, total and pytest.approx(total * GROUND))
    assert ("no total" in totals_sentence(result)) == (total is None)


def test_a_carbon_map_keeps_its_outlines_and_any_band_is_totalled(tmp_path):
    forest = write_layer(tmp_path / "forest.gpkg", [box(30, 40, 250, 200)])
    factors = {"WOOD_DENSITY": 0.5, "EXPANSION": 1.2, "ROOT_SHOOT": 0, "CARBON_FRACTION": 0.5}
    made = write_map(tmp_path / "map.tif", FLAT, 100, mask_polygons=forest)
    carbon = run("biomasscarbon", INPUT=made, **factors)["OUTPUT"]
    for band in ("CO2e_t_ha", "4"):
        result = run("standtotals", INPUT=carbon, BAND=band, STANDS=make_layer([box(0, 0, 230, 900)], n=[1]))
        assert (result["TOTAL"] / GROUND, result["TOTAL_UNIT"]) == (pytest.approx(4 * 110), "t CO₂e")
    for band, message in [("status", "is no estimate"), ("9", "has no band “9”")]:
        with pytest.raises(QgsProcessingException, match=message):
            run("standtotals", INPUT=carbon, BAND=band)
    unmasked = run("biomasscarbon", INPUT=write_map(tmp_path / "plain.tif", FLAT, 100))["OUTPUT"]
    with pytest.raises(QgsProcessingException, match="Totals count forest only"):
        run("standtotals", INPUT=unmasked)


@pytest.mark.parametrize(
    ("name", "low", "message"), [("agb_change", 5, "is a change"), ("agb", -20, "such as -20")]
)
def test_a_change_is_not_converted_as_a_stock(tmp_path, name, low, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("biomasscarbon", INPUT=make_raster(tmp_path / "map.tif", [[low, 40.0]], [name]), UNIT="t_ha")


@pytest.fixture
def estate(tmp_path):
    """900 ha of 100 m³/ha."""
    stands = make_layer([box(0, 0, 3000, 3000)], n=[1])
    return {"INPUT": write_map(tmp_path / "map.tif", FLAT, 300), "STANDS": stands, "DESIGN": "random"}


def assert_equals_statsmodels(result, residuals, weights=1, groups=None):
    groups = np.arange(len(residuals)) if groups is None else groups
    peer = sm.WLS(residuals, np.ones(len(residuals)), weights).fit(
        cov_type="cluster", cov_kwds={"groups": groups}
    )
    found = [result[name] / GROUND / 900 for name in ("ESTIMATE", "STANDARD_ERROR")]
    assert found == pytest.approx([100 + peer.params[0], peer.bse[0]], rel=1e-5)


@pytest.mark.parametrize("is_numbered", [True, False])
def test_visits_count_as_one_plot(estate, is_numbered):
    random, plots = np.random.default_rng(0), np.r_[0:40, 0:15, 0:5]
    places, residuals = random.uniform(100, 2900, (40, 2))[plots], random.normal(0, 30, 60)
    places += random.normal(0, 25 if is_numbered else 1, places.shape)
    result = run(
        "standtotals",
        **estate,
        PLOTS=plots_at(places, residuals, **{"fs_plot": plots} if is_numbered else {}),
    )
    assert_equals_statsmodels(result, np.bincount(plots, residuals) / np.bincount(plots))


def test_the_clusters_and_weights_of_training_are_used_unless_others_are_named(estate):
    random, rows = np.random.default_rng(0), np.arange(40)
    residuals, weights = random.normal(0, 30, 40), random.uniform(1, 5, 40)
    columns = {"fs_cluster": rows % 8, "fs_weight": weights, "tract": rows % 5, "w": 1 / weights}
    plots = plots_at(random.uniform(0, 3000, (40, 2)), residuals, **columns)
    for design in ("random", "clustered", "weights"):
        result = run("standtotals", **{**estate, "DESIGN": design}, PLOTS=plots)
        assert_equals_statsmodels(result, residuals, weights, rows % 8)
    result = run("standtotals", **estate, PLOTS=plots, CLUSTER_FIELD="tract", WEIGHT_FIELD="w")
    assert_equals_statsmodels(result, residuals, 1 / weights, rows % 5)
    with pytest.raises(QgsProcessingException, match="needs CLUSTER_FIELD"):
        run("standtotals", **{**estate, "DESIGN": "clustered"}, PLOTS=plots_at([(9, 9), (900, 9)], [1, 2]))


def test_subplots_get_the_standard_error_of_clusters_unasked(estate):
    random, log, tracts = np.random.default_rng(0), Log(), np.arange(100) // 4
    places = (600 * np.argwhere(np.ones((5, 5))) + 200)[tracts] + np.tile(
        [[0, 0], [36, 0], [0, 36], [36, 36]], (25, 1)
    )
    residuals = random.normal(0, 30, 25)[tracts] + random.normal(0, 10, 100)
    result = run("standtotals", log, **estate, PLOTS=plots_at(places, residuals))
    assert_equals_statsmodels(result, residuals, groups=tracts)
    assert "100 plots lie in 25 tight clusters" in log.text


def test_outliers_are_named_and_the_estimate_is_given_both_ways(estate):
    random, log = np.random.default_rng(0), Log()
    residuals = np.r_[2000, random.normal(0, 30, 39)]
    columns = {"outlier": np.r_[1, np.zeros(39)], "plot_id": [f"P{row}" for row in range(40)]}
    result = run(
        "standtotals", log, **estate, PLOTS=plots_at(random.uniform(0, 3000, (40, 2)), residuals, **columns)
    )
    assert_equals_statsmodels(result, residuals[1:])
    for text in (log.text, report_text(result)):
        assert f"(plot_id P0). With them it is {900 * GROUND * (100 + residuals.mean()):,.0f} m³" in text
