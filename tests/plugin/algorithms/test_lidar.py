"""Point clouds, against lidR's figures, scipy, suppliers' ground, field lists and the synthetic truth."""

import laspy
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal
from qgis.core import QgsPointCloudLayer, QgsProcessingException, QgsProviderRegistry
from scipy import stats
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import Delaunay, cKDTree
from support.clouds import make_cloud
from support.files import WEST, box, first_band, make_raster, read_bands
from support.processing import Log, frame_of, make_layer, run

from foreststock.common.cloud_inputs import Clouds, Metrics
from foreststock.common.inputs import TableOutput
from foreststock.engine.jobs.lidarmetrics import lidarmetrics
from foreststock.engine.lidar.names import CANOPY
from foreststock.engine.predictors import cloud_source
from foreststock.engine.raster.grid import Window
from foreststock.engine.synthetic.cloud import true_ground, write_scan
from foreststock.engine.synthetic.files import plot_table, stand_table
from foreststock.engine.synthetic.forest import Forest
from foreststock.engine.synthetic.single_trees import trees_in
from foreststock.engine.tables.writing import write_table

FOREST = Forest(50, 2)


def metrics(cloud, log=None, **parameters):
    return read_bands(run("lidarmetrics", log, POINT_CLOUDS=[cloud], **parameters)["OUTPUT"])


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    return write_scan(
        tmp_path_factory.mktemp("scan") / "scan.laz", FOREST, FOREST.grid.window, 3, is_classified=False
    )


@given(seed=st.integers(0, 999), count=st.integers(8, 300))
def test_metrics_equal_numpy_and_scipy(tmp_path_factory, seed, count):
    random = np.random.default_rng(seed)
    z, light = (
        np.append([0, 1.5], random.gamma(3, 4, count).round(3) + 2),
        random.integers(1, 4000, count + 2),
    )
    path = make_cloud(
        tmp_path_factory.mktemp("cloud") / "c.las", *random.uniform(1, 19, (2, len(z))), z, intensity=light
    )
    ours = {name: band.item() for name, band in metrics(path, Z_VALUES="heights").items()}
    expected = {"cover": 100 * np.mean(z > 2)}
    for prefix, values in ("h", z[2:]), ("i", light[2:]):
        own = {name[2:]: np.percentile(values, int(name[3:])) for name in ours if name.startswith("h_p")}
        own.update({name: getattr(np, name)(values) for name in ("max", "min", "mean", "median")})
        own.update(std=values.std(ddof=1), var=values.var(ddof=1), cv=stats.variation(values, ddof=1))
        own.update(skew=stats.skew(values), kurt=stats.kurtosis(values, fisher=False))
        own.update(
            mean_ad=np.abs(values - values.mean()).mean(), median_ad=stats.median_abs_deviation(values)
        )
        expected.update({f"{prefix}_{name}": value for name, value in own.items()})
    expected["h_crr"] = (z[2:].mean() - z[2:].min()) / np.ptp(z[2:])
    slices = np.histogram((z[2:] * 1000).round(), 10)[0] / count
    expected.update({f"h_d{level}": share for level, share in enumerate(slices)})
    assert ours == pytest.approx(expected, rel=1e-5, abs=1e-6)


def test_a_clearing_is_zero_and_noise_and_unscanned_ground_are_nothing(tmp_path):
    path = make_cloud(
        tmp_path / "c.las",
        [5, 6, 7, 8, 9, 25, 65],
        [5, 6, 7, 8, 9, 5, 5],
        [0, 10, 50, 60, 70, 0.1, 0],
        classification=[2, 1, 7, 18, 1, 1, 2],
        withheld=[0, 0, 0, 0, 1, 0, 0],
    )
    log = Log()
    bands = metrics(path, log)
    np.testing.assert_array_equal(bands["h_max"], [[10, 0, np.nan, 0]])
    assert "i_mean" not in bands and "no intensity in c.las" in log.text and bands["cover"][0, 0] == 50


@pytest.mark.parametrize(
    ("crs", "unit", "z_unit"), [("EPSG:32633+6360", 1, 1200 / 3937), ("EPSG:2903", 1200 / 3937, 1200 / 3937)]
)
def test_feet_become_metres(tmp_path, crs, unit, z_unit):
    east, south = np.random.default_rng(0).uniform(1, 19, (2, 2000))
    height = 12 * (np.arange(2000) % 2)
    path = make_cloud(tmp_path / "c.laz", east, south, (300 + east / 2 + height) / z_unit, crs, unit)
    assert metrics(path)["h_median"] == pytest.approx(np.array([[12]]), abs=0.01)


def test_montmorencys_published_metrics(data, tmp_path):
    """Their authors dropped the returns below zero, which we count towards cover."""
    folder = data / "montmorency"
    for path in (folder / "plot_las").iterdir():
        cloud = laspy.read(path)
        cloud.points = cloud.points[cloud.z >= 0]
        cloud.write(tmp_path / path.name)
    placed = {"X_FIELD": "x", "Y_FIELD": "y", "PLOTS_CRS": "EPSG:2949", "RADIUS": 11.3}
    result = run("extract", PLOTS=folder / "plots.csv", **placed, POINT_CLOUDS=[tmp_path], MIN_HEIGHT=0)
    plots = frame_of(result["OUTPUT"])
    assert len(plots) == 9
    np.testing.assert_allclose(plots[["h_p95", "cover"]], plots[["zq95", "pzabove2"]], atol=1e-4)


# The means over all 20 m cells, from lidR 4.2.3's stdmetrics_z and stdmetrics_i.
MEGAPLOT = {
    "h_max": 20.1775,
    "h_mean": 11.430336,
    "h_std": 5.0711309,
    "h_skew": 0.075325728,
    "h_kurt": 6.4519818,
    "cover": 74.381418,
    "h_p5": 1.4041923,
    "h_p25": 8.2539263,
    "h_p50": 12.344808,
    "h_p95": 18.023179,
    "i_max": 84.371795,
    "i_mean": 23.878361,
    "i_std": 15.501328,
    "i_skew": 0.70146015,
    "i_kurt": 5.8882293,
}


def test_metrics_equal_lidrs(data, tmp_path, monkeypatch):
    monkeypatch.setattr(cloud_source, "_MIN_SCANNED", 0.01)  # lidR also keeps a cell that is mostly lake
    clouds = Clouds([str(data / "lidr-las/Megaplot.laz")])
    lidarmetrics(clouds, Metrics(min_height=0, intensity=True), str(tmp_path / "m.tif"))
    bands = read_bands(tmp_path / "m.tif")
    assert {name: bands[name].mean(dtype=float) for name in MEGAPLOT} == pytest.approx(MEGAPLOT, rel=1e-6)


def test_elevations_give_the_metrics_of_the_suppliers_normalised_cloud(data, tmp_path):
    raw, normalised = (metrics(data / f"montmorency/fm_{kind}.laz") for kind in ("class", "norm"))
    assert np.nanmedian(np.abs(raw["h_p95"] - normalised["h_p95"])) < 0.1
    ours = run(
        "lidarsurfaces", POINT_CLOUDS=[data / "montmorency/fm_class.laz"], NORMALISED=tmp_path / "n.laz"
    )
    assert np.nanmean(metrics(ours["NORMALISED"])["cover"]) == pytest.approx(
        np.nanmean(raw["cover"]), abs=0.1
    )
    with pytest.raises(QgsProcessingException, match=r"fm_norm\.laz” seems to hold heights"):
        metrics(data / "montmorency")


def terrain_of(cloud, classes):
    ground = cloud.xyz[np.isin(cloud.classification, classes)] - [*cloud.header.mins[:2], 0]
    return LinearNDInterpolator(ground[:, :2], ground[:, 2])(
        *np.mgrid[0.5 : np.ptp(cloud.x), 0.5 : np.ptp(cloud.y)]
    )


# The best RMSE of three settings of lidR 4.2.3's pmf, measured in the same way.
@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("lidr-las/Topography.laz", 0.224),
        ("montmorency/fm_class.laz", 0.150),
        ("chablais3/las_chablais3.laz", 0.093),
    ],
)
def test_the_ground_is_as_close_to_the_suppliers_as_lidrs(data, tmp_path, name, peer):
    cloud = laspy.read(data / name)
    theirs = terrain_of(cloud, [2, 9])
    cloud.classification[:] = 0
    cloud.write(tmp_path / "erased.laz")
    ours = laspy.read(run("lidarground", POINT_CLOUDS=[tmp_path / "erased.laz"])["OUTPUT"])
    error = np.sqrt(np.nanmean((terrain_of(ours, [2]) - theirs) ** 2))
    print(name, error)
    assert error < peer
    np.testing.assert_array_equal([*ours.xyz.T, ours.gps_time], [*cloud.xyz.T, cloud.gps_time])


def test_trees_match_the_field_list_as_well_as_lidrs(data):
    field = pd.read_csv(data / "chablais3/tree_inventory_chablais3.csv")[["x", "y", "h"]].to_numpy()
    tops = frame_of(run("lidartrees", POINT_CLOUDS=[data / "chablais3"])["TOPS"])[
        ["x", "y", "height_m"]
    ].to_numpy()
    tops = tops[Delaunay(field[:, :2]).find_simplex(tops[:, :2]) >= 0]
    gaps, matched = np.linalg.norm(tops[:, None] - field, axis=2) / (2.1 + 0.14 * field[:, 2]), 0
    while gaps.min() < 1:
        top, tree = np.unravel_index(gaps.argmin(), gaps.shape)
        gaps[top], gaps[:, tree], matched = 9, 9, matched + 1
    print(len(tops), matched)
    assert 2 * matched / (len(tops) + len(field)) > 0.642  # the best F-score of ten settings of lidR's lmf


def test_the_synthetic_ground_trees_and_outliers_are_found(scan, tmp_path):
    cloud = laspy.read(scan)
    cloud.Z[[1000, 300_000]] += np.array([-4000, 9000], np.int32)
    cloud.write(tmp_path / "noisy.laz")
    classes = np.array(laspy.read(run("lidarground", POINT_CLOUDS=[tmp_path])["OUTPUT"]).classification)
    assert (classes[[1000, 300_000]] == 7).all() and np.mean(classes == 7) < 0.002
    made = run("lidarsurfaces", POINT_CLOUDS=[tmp_path / "noisy.laz"], NORMALISED=tmp_path / "n.las")
    terrain, surface, canopy = (
        first_band(made[name])[:500, :500] for name in ("TERRAIN", "SURFACE", "CANOPY")
    )
    cells = (np.mgrid[:500, :500][::-1].reshape(2, -1).T + 0.5) / 10
    assert np.nanmax(np.abs(terrain.ravel() - true_ground(FOREST, FOREST.grid.window, cells))) < 1
    assert np.isnan(canopy).mean() < 0.001 and np.allclose(surface, terrain + canopy, equal_nan=True)
    truth = trees_in(FOREST, FOREST.grid.window).query("height_m > 4")
    assert np.nanmax(canopy) == pytest.approx(truth.height_m.max(), abs=2)
    np.testing.assert_allclose(metrics(made["NORMALISED"])["h_p95"], metrics(scan)["h_p95"], atol=0.3)
    tops = frame_of(run("lidartrees", POINT_CLOUDS=[scan], MIN_TREE_HEIGHT=4, TOP_SPACING=1.5)["TOPS"])
    away, nearest = cKDTree(truth[["x", "y"]]).query(tops[["x", "y"]])
    assert np.mean(away < 1.5) > 0.9 and len(tops) == pytest.approx(len(truth), rel=0.2)
    assert np.median(np.abs(truth.height_m.to_numpy()[nearest] - tops.height_m)) < 1.5


def test_pits_are_closed(tmp_path):
    east, south = np.mgrid[0.25:20:0.5, 0.25:20:0.5].reshape(2, -1)
    z = np.where((np.arange(1600) % 7 == 0) & (np.hypot(east - 10, south - 10) < 8), 0, 20)
    path = make_cloud(tmp_path / "c.las", east, south, z)
    assert (
        first_band(run("lidarsurfaces", POINT_CLOUDS=[path], Z_VALUES=2, RESOLUTION=0.5)["CANOPY"]) == 20
    ).all()


def test_crowns_grow_from_edited_tops(data):
    cloud = [data / "lidr-las/MixedConifer.laz"]
    tops = run("lidartrees", POINT_CLOUDS=cloud)["TOPS"]
    before = frame_of(tops)
    tops.dataProvider().deleteFeatures(tops.allFeatureIds()[::2])
    result = run("lidartrees", POINT_CLOUDS=cloud, EDITED_TOPS=tops)
    after = frame_of(result["CROWNS"])
    assert (
        sorted(after.x) == pytest.approx(sorted(frame_of(tops).x))
        and after.crown_m.mean() > before.crown_m.mean()
    )
    assert [crown.geometry().area() for crown in result["CROWNS"].getFeatures()] == pytest.approx(
        list(after.crown_m2)
    )


@pytest.mark.telling
def test_one_file_and_its_tiles_give_the_same_rasters(scan, tmp_path):
    cloud = laspy.read(scan)
    tile = cloud.X // 17_000 * 3 + cloud.Y // 21_000
    for number in np.unique(tile):
        part = laspy.LasData(laspy.read(scan).header, cloud.points[np.flatnonzero(tile == number)[::-1]])
        part.change_scaling(offsets=[WEST + 7 * number, 5_200_000 - 11 * number, 100])
        part.write(tmp_path / f"{number}.las")
    whole, tiled = (
        [
            metrics(source, TREE_METRICS=True, CANOPY_METRICS=True),
            *map(first_band, run("lidarsurfaces", POINT_CLOUDS=[source]).values()),
        ]
        for source in (scan, tmp_path)
    )
    np.testing.assert_equal(whole, tiled)
    merged = run("lidarground", POINT_CLOUDS=[tmp_path])["OUTPUT"]
    np.testing.assert_allclose(
        np.sort(laspy.read(merged).xyz, axis=0), np.sort(cloud.xyz, axis=0), rtol=1e-12
    )


def test_a_square_plot_equals_its_cell_and_a_template_sets_the_grid(scan, tmp_path):
    bands = metrics(scan, TREE_METRICS=True, CANOPY_METRICS=True)
    plots = make_layer([box(100.0001, -199_939.9999, 19.9998, 19.9998), box(490, -199_900, 30, 20)], n=[1, 2])
    table = frame_of(run("extract", PLOTS=plots, POINT_CLOUDS=[scan], TREE_METRICS=True)["OUTPUT"])
    names = ["h_p95", "h_mean", "cover", "tree_height", "crown_width", "trees_ha", *CANOPY]
    assert len(table) == 1 and "i_mean" not in table
    np.testing.assert_allclose(table[names].iloc[0], [bands[name][3, 5] for name in names], rtol=0.01)
    shifted = "+proj=tmerc +lon_0=15 +k=0.9996 +x_0=400000 +datum=WGS84"
    template = make_raster(
        tmp_path / "t.tif", np.zeros((4, 30)), pixel=20, crs=shifted, origin=(400_100, 5_199_940)
    )
    followed = metrics(scan, TEMPLATE=template)["h_p95"]
    np.testing.assert_allclose(followed[:, :20], bands["h_p95"][3:7, 5:25], atol=0.01)
    assert np.isnan(followed[:, 21:]).all()


def test_from_a_raw_cloud_to_a_map(scan, tmp_path):
    write_table(plot_table(FOREST, 80), TableOutput(str(tmp_path / "plots.gpkg")))
    given = {
        "PLOTS": tmp_path / "plots.gpkg",
        "TARGET": "volume_m3_ha",
        "POINT_CLOUDS": [scan],
        "METHOD": "extra_trees",
    }
    made = run("mapstock", **given, RADIUS=11.28, TREES=30)
    truth = FOREST.volume(Window(0, 0, 50, 50)).reshape(25, 2, 25, 2).mean(axis=(1, 3))
    assert (
        made["R2"] > 0.85
        and np.corrcoef(first_band(made["OUTPUT"])[:25, :25].ravel(), truth.ravel())[0, 1] > 0.95
    )
    again = run("predict", MODEL=made["MODEL"], POINT_CLOUDS=[scan])
    np.testing.assert_array_equal(first_band(again["OUTPUT"]), first_band(made["OUTPUT"]))
    stored = run("lidarmetrics", POINT_CLOUDS=[scan], CANOPY_METRICS=True)["OUTPUT"]
    again = run("predict", MODEL=made["MODEL"], RASTERS=[stored])
    np.testing.assert_allclose(first_band(again["OUTPUT"])[:25, :25], first_band(made["OUTPUT"]), rtol=1e-5)
    image = make_raster(
        tmp_path / "i.tif", FOREST.image(FOREST.grid.window)[:2], origin=(WEST + 5, 5_200_000)
    )
    both = run("mapstock", **given, RADIUS=15, TREES=30, IMAGE=image)
    assert gdal.Open(both["OUTPUT"]).GetGeoTransform()[:2] == (WEST + 5, 30)
    with pytest.raises(QgsProcessingException, match="need the plots' size"):
        run("mapstock", **given)


def test_stands_get_the_mean_of_their_cells(scan, tmp_path):
    write_table(stand_table(FOREST), TableOutput(str(tmp_path / "stands.gpkg")))
    given = {"PLOTS": tmp_path / "stands.gpkg", "POINT_CLOUDS": [scan], "MIN_AREA": 1}
    stands = frame_of(run("extract", **given, ALL_HEIGHTS=True)["OUTPUT"])
    assert (
        stands.h_max.corr(stands.volume_m3_ha) > 0.9
        and stands.h_max.max() < np.nanmax(metrics(scan)["h_max"]) - 1
    )


@pytest.mark.parametrize(
    "name", ["las14/1_4_w_evlr.laz", "las14/1_4_w_evlr.las", "las14/simple.copc.laz", "romeo-malette"]
)
def test_newer_formats(data, name):
    again = run("lidarground", POINT_CLOUDS=[data / name])["OUTPUT"]
    assert np.isfinite(metrics(again, RESOLUTION=3)["cover"]).any()


def test_a_loaded_layer(data):
    if "copc" not in QgsProviderRegistry.instance().providerList():
        pytest.skip("this QGIS cannot open point clouds")
    options = QgsPointCloudLayer.LayerOptions()
    options.skipStatisticsCalculation = True  # or QGIS writes them into the file
    path = data / "las14/simple.copc.laz"
    layer = QgsPointCloudLayer(str(path), "cloud", "copc", options)
    from_layer = read_bands(run("lidarmetrics", POINT_CLOUD_LAYERS=[layer], RESOLUTION=500)["OUTPUT"])
    np.testing.assert_equal(from_layer, metrics(path, RESOLUTION=500))


@pytest.mark.parametrize("suffix", [".las", ".laz"])
@pytest.mark.parametrize("kept", [0, 100, 2000, -500])
def test_a_truncated_file_is_named(tmp_path, suffix, kept):
    path = tmp_path / f"cut{suffix}"
    make_cloud(path, *np.random.default_rng(0).uniform(0, 50, (3, 5000)))
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(QgsProcessingException, match=f"cut{suffix}” is truncated or damaged"):
        metrics(tmp_path)


def test_a_cloud_without_a_crs_is_given_one(tmp_path):
    path = make_cloud(tmp_path / "c.las", [1, 2, 3], [1, 3, 2], [0, 0, 9], crs="")
    with pytest.raises(QgsProcessingException, match=r"c\.las” has no CRS"):
        metrics(path)
    assert metrics(path, CLOUD_CRS="EPSG:32633")["h_max"].item() == 9
