import numpy as np
import pytest
import statsmodels.api as sm
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDistanceArea,
    QgsGeometry,
    QgsProcessingException,
    QgsProject,
)
from scipy import stats
from support.files import box, first_band, make_raster, point, report_text
from support.maps import GROUND
from support.processing import frame_of, make_layer, run


@pytest.fixture
def stock(tmp_path):
    """4 × 4 cells of a hectare: 100 m³/ha in the west and 200 in the east, with a cloud in the north-west."""
    values = np.repeat([[100.0, 100, 200, 200]], 4, axis=0)
    values[0, 0] = np.nan
    return {"INPUT": make_raster(tmp_path / "map.tif", values, ["volume"], pixel=100), "UNIT": "m3_ha"}


def test_parts_of_cells_gaps_and_ground_beyond_the_map(stock):
    shapes = [box(0, 0, 200, 100), box(150, 100, 100, 50), box(300, 200, 300, 100), box(0, 500, 100, 100)]
    result = run(
        "standtotals",
        **stock,
        STANDS=make_layer(shapes, kind=["pine", "pine", "oak", "oak"]),
        GROUP_FIELD="kind",
    )
    table = frame_of(result["OUTPUT"])
    np.testing.assert_allclose(table.forest_ha / GROUND, [2, 0.5, 3, 1], rtol=1e-5)
    np.testing.assert_allclose(table.unobserved_pct, [50, 0, 200 / 3, 100], rtol=1e-5)
    np.testing.assert_allclose(table.total_mapped / GROUND, [100, 75, 200, 0], rtol=1e-5)
    np.testing.assert_allclose(table.total_expanded / GROUND, [200, 75, 600, np.nan], rtol=1e-5)
    summary = frame_of(result["SUMMARY"]).set_index("group").total_expanded / GROUND
    assert summary.to_dict() == pytest.approx({"oak": 800, "pine": 275, "(all)": 1075}, rel=1e-5)
    assert "ESTIMATE" not in result and "no confidence interval" in report_text(result)


def test_overlaps_count_once(stock):
    shapes = [box(200, 0, 200, 400), box(250, 50, 100, 100), box(250, 50, 100, 100), box(100, 300, 200, 100)]
    result = run("standtotals", **stock, STANDS=make_layer(shapes, n=range(4)))
    table = frame_of(result["OUTPUT"])
    assert result["TOTAL"] / GROUND == pytest.approx(1700)
    np.testing.assert_allclose(
        table[["total_mapped", "overlap_ha"]].T / GROUND, [[1600, 200, 200, 300], [2, 0, 1, 0]], atol=1e-4
    )


@pytest.mark.parametrize(
    ("crs", "origin", "pixel"),
    [("EPSG:4326", (20, 70), 0.01), ("EPSG:3857", (2e6, 9e6), 900), ("EPSG:2263", (1e6, 2e5), 50)],
)
def test_areas_equal_qgiss_on_the_ellipsoid(tmp_path, crs, origin, pixel):
    raster = make_raster(tmp_path / "map.tif", np.full((600, 600), 3.0), pixel=pixel, crs=crs, origin=origin)
    corners = np.array([[3.3, -5.5], [590.1, -90.7], [200.2, -580.4], [3.3, -5.5]]) * pixel + origin
    shape = f"Polygon (({', '.join(f'{x} {y}' for x, y in corners)}))"
    measure = QgsDistanceArea()
    measure.setSourceCrs(QgsCoordinateReferenceSystem(crs), QgsProject.instance().transformContext())
    measure.setEllipsoid("EPSG:7030")
    square_metres = measure.measureArea(QgsGeometry.fromWkt(shape).densifyByCount(300))
    total = run("standtotals", INPUT=raster, UNIT="t_mu", STANDS=make_layer([shape], crs, n=[1]))["TOTAL"]
    assert total == pytest.approx(3 * 15 * square_metres / 1e4, rel=2e-5)


def test_only_forest_counts(stock, tmp_path):
    with pytest.raises(QgsProcessingException, match="Totals count forest only"):
        run("standtotals", **stock)
    cover = make_raster(tmp_path / "cover.tif", np.array([[1, 2], [2, 1]], np.uint8), pixel=200)
    result = run("standtotals", **stock, MASK_RASTER=cover, MASK_CLASSES="1")
    assert (result["TOTAL_MAPPED"] / GROUND, result["TOTAL"] / GROUND) == pytest.approx((1100, 1100 * 8 / 7))
    with pytest.raises(QgsProcessingException, match="Set UNIT"):
        run("standtotals", INPUT=stock["INPUT"], MASK_RASTER=cover)


@pytest.mark.parametrize("design", ["random", "stratified", "clustered", "weights"])
def test_standard_errors_equal_statsmodels(stock, design):
    random = np.random.default_rng(0)
    east, residual, weight = random.uniform(0, 400, 40), random.uniform(-30, 40, 40), random.uniform(2, 4, 40)
    cluster = np.arange(40.0) % 7
    plots = make_layer(
        [point(x, 250) for x in east], residual=residual, observed=east, fold=cluster, w=weight
    )
    stands = make_layer([box(0, 0, 100, 400), box(100, 0, 300, 400)], stratum=["a", "b"])
    fields = {"clustered": {"CLUSTER_FIELD": "fold"}, "weights": {"WEIGHT_FIELD": "w"}}.get(design, {})
    result = run(
        "standtotals", **stock, STANDS=stands, GROUP_FIELD="stratum", PLOTS=plots, DESIGN=design, **fields
    )
    if design == "stratified":
        parts = [(0.25, residual[east < 100]), (0.75, residual[east >= 100])]
        shift = sum(share * part.mean() for share, part in parts)
        error, freedom = np.hypot(*(share * stats.sem(part) for share, part in parts)), 38
    else:
        groups = cluster.astype(int) if design == "clustered" else np.arange(40)
        peer = sm.WLS(residual, np.ones(40), weight if design == "weights" else 1)
        peer = peer.fit(cov_type="cluster", cov_kwds={"groups": groups})
        shift, error, freedom = peer.params[0], peer.bse[0], groups.max()
    expected = [2400 + 16 * shift, 16 * error, 2400 + 16 * (shift + stats.t.ppf(0.975, freedom) * error)]
    np.testing.assert_allclose(
        [result[name] / GROUND for name in ("ESTIMATE", "STANDARD_ERROR", "UPPER")], expected, rtol=1e-5
    )


def test_from_plots_to_a_total_that_holds_the_truth(forest):
    sources = {
        "IMAGE": forest["image"],
        "DEM": forest["dem"],
        "MASK_RASTER": forest["landcover"],
        "MASK_CLASSES": "1",
    }
    made = run("mapstock", PLOTS=forest["plots"], TARGET="volume_m3_ha", **sources)
    truth = first_band(forest["truth"]).sum() / 100 * GROUND
    whole = run("standtotals", INPUT=made["OUTPUT"], PLOTS=made["VALIDATED"], DESIGN="random")
    assert whole["LOWER"] < truth < whole["UPPER"] < 1.12 * truth
    survey = {"STANDS": forest["stands"], "SURVEYED_FIELD": "volume_m3_ha", "SURVEYED_PER_AREA": True}
    result = run("standtotals", INPUT=made["OUTPUT"], PLOTS=made["VALIDATED"], **survey)
    table = frame_of(result["OUTPUT"])
    assert table.surveyed_total.sum() == pytest.approx(truth, rel=0.005)  # the truth has whole pixels
    assert 50 < table.in_training.sum() < 120 and "Used in training" in report_text(result)
    with pytest.raises(QgsProcessingException, match="no held-out residuals"):
        run("standtotals", INPUT=made["OUTPUT"], PLOTS=forest["plots"], DESIGN="random")
