"""Each cell is checked against the plots: a little outside them it is mapped, and unlike all of them it is not."""

from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from scipy.ndimage import binary_erosion, gaussian_filter
from support.files import NORTH, WEST, box, first_band, make_raster, read_bands, table_of
from support.maps import status_of
from support.processing import Log, frame_of, make_layer, run
from support.quarter import GROUND, PLACED, VOLUME

from foreststock.common.status import Status

SIDE = 60


def smooth(seed):
    field = gaussian_filter(np.random.default_rng(seed).normal(size=(SIDE, SIDE)), 3)
    return field / field.std()


HEIGHTS = 25 + 3 * smooth(0)


def plots_on(folder, truth, where=True, count=90):
    random = np.random.default_rng(1)
    rows, cols = random.permutation(np.argwhere(np.broadcast_to(where, truth.shape)))[:count].T
    volumes = truth[rows, cols] * random.normal(1, 0.05, count)
    path = table_of(
        folder / "plots.csv", x=WEST + 10 * cols + 5, y=NORTH - 10 * rows - 5, **{VOLUME: volumes}
    )
    return {"PLOTS": path, "TARGET": VOLUME, **PLACED, "REPORT": None}


def heights_with(folder, *stripes):
    """With each of the first stripes of 6 columns at one height."""
    heights = HEIGHTS.copy()
    heights[:, : 6 * len(stripes)] = np.repeat(stripes, 6)
    return [make_raster(folder / f"{stripes}.tif", heights, ["height"])]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mature")
    return run("mapstock", **plots_on(folder, 15 * HEIGHTS), RASTERS=heights_with(folder), KRIGING="no")[
        "MODEL"
    ]


def test_young_ground_is_blank_and_taller_or_slightly_lower_stands_have_wide_intervals(model, tmp_path):
    log, rasters = Log(), heights_with(tmp_path, 2, 16, 40)
    made = run("predict", log, MODEL=model, RASTERS=rasters, UNCERTAINTY=True)
    bands = read_bands(made["OUTPUT"])
    young, lower, taller = ({name: band[0, col] for name, band in bands.items()} for col in (0, 6, 12))
    assert young["status"] == Status.UNLIKE_THE_PLOTS and np.isnan([young[VOLUME], young["upper"]]).all()
    for cell, height in [(lower, 16), (taller, 40)]:
        assert (cell["status"], cell["applicable"]) == (Status.MAPPED, 0)
        assert cell["lower"] < 15 * height < cell["upper"]
    assert (bands["status"][:, 18:] == Status.MAPPED).all() and "3.60 ha (10.00%" in log.text
    np.testing.assert_array_equal(
        first_band(run("predict", MODEL=model, RASTERS=rasters)["OUTPUT"]), bands[VOLUME]
    )
    totals = run("standtotals", INPUT=made["OUTPUT"], STANDS=make_layer([box(0, 0, 600, 600)], n=[1]))
    assert totals["UNLIKE_HA"] == pytest.approx(3.6 * GROUND)
    assert totals["TOTAL"] == pytest.approx(np.nansum(bands[VOLUME]) / 100 * GROUND, rel=1e-5)


def test_a_map_gains_its_status_band_only_for_a_cell_that_needs_it_however_late(model, tmp_path):
    heights = np.tile(HEIGHTS, (12, 1))
    heights[:5] = np.nan
    plain = read_bands(
        run("predict", MODEL=model, RASTERS=[make_raster(tmp_path / "a.tif", heights, ["height"])])["OUTPUT"]
    )
    heights[-1, -1] = 2
    bands = read_bands(
        run("predict", MODEL=model, RASTERS=[make_raster(tmp_path / "b.tif", heights, ["height"])])["OUTPUT"]
    )
    assert list(plain) == [VOLUME] and list(bands) == [VOLUME, "status"]
    np.testing.assert_array_equal(bands[VOLUME][:-1], plain[VOLUME][:-1])
    assert np.bincount(bands["status"].astype(int).ravel()).tolist() == [0, heights.size - 301, 300, 1]


def test_on_request_it_is_mapped_with_an_interval_that_reaches_the_truth(model, tmp_path):
    made = run("predict", MODEL=model, RASTERS=heights_with(tmp_path, 2), UNCERTAINTY=True, EXTRAPOLATE=True)
    bands = read_bands(made["OUTPUT"])
    assert (status_of(made["OUTPUT"]) == Status.MAPPED).all()
    assert np.isfinite(bands[VOLUME]).all() and bands["lower"][0, 0] <= 30 < bands[VOLUME][0, 0]


def test_a_tables_rows_are_checked_too(model):
    rows, log = make_layer(None, height=[25.0, 2.0, None]), Log()
    table = frame_of(run("predicttable", log, MODEL=model, INPUT=rows)["OUTPUT"])
    assert table.status.tolist() == [1, 3, 2] and table.predicted.notna().tolist() == [True, False, False]
    assert "unlike every plot and EXTRAPOLATE is off: row 2" in log.text
    assert frame_of(run("predicttable", MODEL=model, INPUT=rows, EXTRAPOLATE=True)["OUTPUT"]).status[1] == 1


def test_another_unit_stops_the_run_and_leaves_the_earlier_map(model, tmp_path):
    output = Path(
        run("predict", MODEL=model, RASTERS=heights_with(tmp_path), OUTPUT=tmp_path / "map.tif")["OUTPUT"]
    )
    before, centimetres = output.read_bytes(), make_raster(tmp_path / "cm.tif", 100 * HEIGHTS, ["height"])
    with pytest.raises(QgsProcessingException, match=r"unlike the plots.*another scale or unit.* 100 times"):
        run("predict", MODEL=model, RASTERS=[centimetres], OUTPUT=output)
    assert output.read_bytes() == before


def test_ground_that_is_mostly_fields_asks_for_a_mask(tmp_path):
    is_forest = np.arange(SIDE) >= 42
    job = {**plots_on(tmp_path, 15 * HEIGHTS, is_forest), "RASTERS": heights_with(tmp_path, *[0] * 7)}
    with pytest.raises(QgsProcessingException, match=r"70% of the ground is unlike the plots.*forest mask"):
        run("mapstock", **job)
    masked = run("mapstock", **job, MASK_POLYGONS=make_layer([box(420, 0, 180, 600)], n=[1]))
    assert np.isfinite(first_band(masked["OUTPUT"])[:, is_forest]).all()


def test_seed_trees_are_not_taken_for_the_stand_that_they_were_part_of(tmp_path):
    metrics = {"h_p95": HEIGHTS, "h_mean": 0.7 * HEIGHTS + smooth(1), "cover": 80 + 4 * smooth(2)}
    sources = [make_raster(tmp_path / "before.tif", list(metrics.values()), list(metrics))]
    trained = run("mapstock", **plots_on(tmp_path, 15 * HEIGHTS), RASTERS=sources, KRIGING="no")["MODEL"]
    after = np.array(list(metrics.values()))
    after[2, :, :3], after[2, :, 3:6], after[:, :, 6:12] = 4, 40, 0
    made = run("predict", MODEL=trained, RASTERS=[make_raster(tmp_path / "after.tif", after, list(metrics))])
    bands = read_bands(made["OUTPUT"])
    assert (status_of(made["OUTPUT"]) == Status.MAPPED).all()
    assert np.isfinite(bands[VOLUME]).all() and (bands[VOLUME][:, 6:12] == 0).all()
    left = bands[VOLUME][:, :6] / (15 * HEIGHTS[:, :6])
    assert [left[:, :3].mean(), left[:, 3:].mean()] == pytest.approx([4 / 80, 40 / 80], rel=0.25)


def test_a_real_scenes_river_and_town_get_no_timber_and_its_forest_does(data, tmp_path):
    scene = read_bands(data / "sentinel2-l2a/sen2_amazon.tif")
    red, nir, swir = (scene[name] - 0.1 for name in ("B4", "B8", "B11"))  # it still has Sentinel-2's offset
    ndvi, is_west = (nir - red) / (nir + red), np.arange(red.shape[1]) < 120
    is_forest = binary_erosion(ndvi > 0.7)
    truth = 900 * gaussian_filter((nir - swir) / (nir + swir), 2).clip(0.05)
    image = {
        "IMAGE": make_raster(tmp_path / "west.tif", list(scene.values()), list(scene)),
        "SCALE": 1,
        "OFFSET": -0.1,
    }
    made = run("mapstock", **plots_on(tmp_path, truth, is_forest & is_west), **image, RADIUS=11.28)
    status = status_of(made["OUTPUT"])
    assert (status[is_forest] == Status.MAPPED).mean() > 0.99
    assert (status[(nir < 0.03) & (ndvi < 0)] == Status.NON_FOREST).all()
    assert (status[(ndvi < 0.35) & (nir > 0.12)] == Status.UNLIKE_THE_PLOTS).mean() > 0.99
    east = np.array(list(scene.values()))[:, :, ~is_west]
    image["IMAGE"] = make_raster(tmp_path / "east.tif", east, list(scene), origin=(WEST + 50_000, NORTH))
    elsewhere = status_of(run("predict", MODEL=made["MODEL"], **image)["OUTPUT"])
    assert (elsewhere[is_forest[:, ~is_west]] == Status.MAPPED).mean() > 0.98  # no plot lies there
    with pytest.raises(QgsProcessingException, match=r"an offset has not been removed.* OFFSET to -0\.1"):
        run("predict", MODEL=made["MODEL"], IMAGE=image["IMAGE"])


@pytest.mark.parametrize("has_recipes", [True, False])
def test_kriged_residuals_are_added_only_on_the_sources_that_they_came_from(tmp_path, has_recipes):
    plots, rasters = plots_on(tmp_path, 15 * HEIGHTS + 40 * smooth(3)), heights_with(tmp_path)
    table = run("extract", PLOTS=plots["PLOTS"], **PLACED, RASTERS=rasters)
    recipes = table["RECIPES"] if has_recipes else None
    settings = {"TARGET": VOLUME, "METHOD": "linear", "KRIGING": "yes", "REPORT": None}
    model = run("train", INPUT=table["OUTPUT"], RECIPES=recipes, **settings)["MODEL"]

    def is_kriged(heights, **parameters):
        job = {"MODEL": model, "RASTERS": [make_raster(tmp_path / "other.tif", heights, ["height"])]}
        plain = first_band(run("predict", **job, ADD_RESIDUALS=False)["OUTPUT"])
        return np.nanstd(first_band(run("predict", **job, **parameters)["OUTPUT"]) - plain) > 10

    assert is_kriged(HEIGHTS) and is_kriged(HEIGHTS[:35, :40].round(2))
    assert not is_kriged(HEIGHTS + 1.5) and not is_kriged(25 + 3 * smooth(4))
    assert is_kriged(HEIGHTS + 1.5, FORCE_RESIDUALS=True)


def test_a_maps_intervals_widen_away_from_the_plots_as_a_tables_do(tmp_path):
    is_west = np.arange(SIDE) < 30
    plots = plots_on(tmp_path, 15 * HEIGHTS + 200 + 90 * smooth(3), is_west, 300)
    settings = {"METHOD": "linear", "KRIGING": "yes", "VALIDATION": "kfold", "UNCERTAINTY": True}
    made = run("mapstock", **plots, RASTERS=heights_with(tmp_path), **settings)
    bands = read_bands(made["OUTPUT"])
    widths = bands["upper"] - bands["lower"]
    assert np.median(widths[:, 50:]) > 1.4 * np.median(widths[:, is_west])
    cols = np.arange(SIDE)
    row = table_of(tmp_path / "row.csv", x=WEST + 10 * cols + 5, y=NORTH - 305, height=HEIGHTS[30])
    table = frame_of(run("predicttable", MODEL=made["MODEL"], INPUT=row, **PLACED)["OUTPUT"])
    assert np.median(np.abs(widths[30] / (table.upper - table.lower) - 1)) < 0.03
