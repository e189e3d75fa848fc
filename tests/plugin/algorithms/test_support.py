"""On other ground or other images, a model claims only what its plots support."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from scipy.ndimage import binary_erosion
from support.files import first_band, read_bands, table_of
from support.maps import status_of
from support.processing import frame_of, make_layer, run
from support.quarter import PLACED, VOLUME, MatureForest, Quarter, total_of, wavy_plots

from foreststock.common.status import Status
from foreststock.engine.synthetic.cloud import write_scan
from foreststock.engine.synthetic.forest import Forest

HAZE = np.array([0.03, 0.02, 0.015, 0.01, 0.01, 0.01, 0.01, 0.01, 0, 0])[:, None, None]


@pytest.fixture(scope="module")
def quarter(tmp_path_factory):
    return Quarter(tmp_path_factory.mktemp("quarter"))


@pytest.fixture(scope="module")
def plots(quarter):
    return quarter.plots("plots", quarter.draw(noise=0.1))


@pytest.fixture(scope="module")
def made(quarter, plots):
    return run("mapstock", **plots, IMAGE=quarter.files["image"], **quarter.mask, REPORT=None)


@pytest.fixture(scope="module", params=["offset", "haze"])
def spoilt(request, quarter, plots, made):
    """A fault of an image, and the parameters that apply a sound model to an image with it."""
    if request.param == "haze":
        model, image = made["MODEL"], quarter.raster("hazy", quarter.reflectance + HAZE)
    else:
        sound, image = (
            quarter.raster(
                f"plus{lift}", np.nan_to_num(quarter.reflectance * 1e4 + lift).astype("u2"), nodata=0
            )
            for lift in (0, 1000)
        )
        quick = {"METHOD": "random_forest", "TREES": 40, "KRIGING": "no", "REPORT": None}
        model = run("mapstock", **plots, IMAGE=sound, **quarter.mask, **quick)["MODEL"]
    return request.param, {"MODEL": model, "IMAGE": image, **quarter.mask}


def test_forest_like_the_plots_keeps_its_estimates_up_to_the_tallest_stands(quarter, made):
    is_blank, is_forest = np.isnan(first_band(made["OUTPUT"])), (quarter.age > 0) & quarter.is_observed
    is_tall = is_forest & (quarter.truth > np.percentile(quarter.truth, 98))
    assert is_blank[is_forest].mean() < 0.01 and is_blank[is_tall].mean() < 0.01


def test_a_spoilt_image_stops_the_model_with_the_cause(spoilt):
    cause, parameters = spoilt
    with pytest.raises(QgsProcessingException, match="unlike the plots") as error:
        run("predict", **parameters)
    assert cause in str(error.value)


def test_a_spoilt_image_is_mapped_on_request(quarter, spoilt):
    _, parameters = spoilt
    estimate = first_band(run("predict", **parameters, EXTRAPOLATE=True)["OUTPUT"])
    assert np.isfinite(estimate[(quarter.age > 0) & quarter.is_observed]).mean() > 0.99


@pytest.mark.parametrize(
    ("gain", "haze", "cause"), [(1.15, 0, "illumination"), (0.85, 0, "illumination"), (1, 0.25, "haze")]
)
def test_a_faint_fault_is_found_on_the_ground_of_training(quarter, made, gain, haze, cause):
    image = quarter.raster("faint", gain * quarter.reflectance + haze * HAZE)
    with pytest.raises(QgsProcessingException, match=f"unlike the plots.*{cause}"):
        run("predict", MODEL=made["MODEL"], IMAGE=image, **quarter.mask)


@pytest.mark.parametrize("factor", [0.6, 1.4])
def test_a_forest_that_has_really_changed_is_mapped(quarter, made, factor):
    class Changed(Forest):
        def _visible_volume(self, window):
            return factor * super()._visible_volume(window)

    image = quarter.raster("changed", Changed(300).image(quarter.forest.grid.window))
    later = first_band(run("predict", MODEL=made["MODEL"], IMAGE=image, **quarter.mask)["OUTPUT"])
    assert np.nanmean(later) / np.nanmean(first_band(made["OUTPUT"])) == pytest.approx(factor, rel=0.15)


def test_plots_far_larger_than_the_cells_lose_no_forest_and_a_lake_shows_in_true_colour(quarter):
    water, image = quarter.lake()
    is_forest = (water == 0) & (quarter.age > 0) & quarter.is_observed
    plots = quarter.plots("large", quarter.draw(where=binary_erosion(is_forest, iterations=3), noise=0.1))
    status = status_of(run("mapstock", **plots, RADIUS=20, IMAGE=image, REPORT=None)["OUTPUT"])
    assert (status[is_forest] == Status.MAPPED).mean() > 0.99
    visible = quarter.raster("visible", list(read_bands(image).values())[:3], ["blue", "green", "red"])
    status = status_of(run("mapstock", **plots, IMAGE=visible, REPORT=None)["OUTPUT"])
    is_mapped = status == Status.MAPPED
    assert is_mapped[is_forest].mean() > 0.99 and is_mapped[water == 1].mean() < 0.03


def test_haze_stops_a_kriged_model_of_a_plain_table_too(quarter, plots):
    table = run(
        "extract", PLOTS=plots["PLOTS"], **PLACED, IMAGE=quarter.files["image"], PREDICTOR_SET="bands"
    )
    model = run("train", INPUT=table["OUTPUT"], TARGET=VOLUME, METHOD="linear", KRIGING="yes", REPORT=None)[
        "MODEL"
    ]
    hazy = quarter.raster("slightly", quarter.reflectance + HAZE / 2)
    with pytest.raises(QgsProcessingException, match="unlike the plots"):
        run("predict", MODEL=model, RASTERS=[hazy])


def test_a_thin_cloud_over_a_part_of_the_image_is_not_mapped_as_thinner_forest(quarter, made):
    is_hazy = np.arange(300) < 90
    image = quarter.raster("veiled", quarter.reflectance + HAZE * is_hazy)
    status = status_of(run("predict", MODEL=made["MODEL"], IMAGE=image, **quarter.mask)["OUTPUT"])
    is_forest = (quarter.age > 0) & quarter.is_observed
    assert (status[is_forest & is_hazy] == Status.UNLIKE_THE_PLOTS).mean() > 0.95
    assert (status[is_forest & ~is_hazy] == Status.MAPPED).mean() > 0.99


def test_a_lake_is_not_forest_and_adds_no_timber(quarter):
    water, image = quarter.lake()
    plots = quarter.plots("ashore", quarter.draw(where=(water == 0) & (quarter.age > 0), noise=0.1))
    made = run("mapstock", **plots, IMAGE=image, DEM=quarter.files["dem"], REPORT=None)
    bands, is_lake = read_bands(made["OUTPUT"]), (water == 1) & quarter.is_observed
    assert np.isnan(bands[VOLUME][is_lake]).all() and (bands["status"][is_lake] == Status.NON_FOREST).all()
    is_forest = (water == 0) & (quarter.age > 0) & quarter.is_observed
    assert np.isfinite(bands[VOLUME][is_forest]).mean() > 0.98
    estate = {"STANDS": make_layer([quarter.outline], n=[1]), "REPORT": None}
    totals = run("standtotals", INPUT=made["OUTPUT"], **estate, PLOTS=made["VALIDATED"], DESIGN="random")
    truth = total_of(quarter.truth * (1 - water))
    assert [totals["TOTAL"], totals["ESTIMATE"]] == pytest.approx([truth, truth], rel=0.06)
    assert totals["LOWER"] < truth < totals["UPPER"]


def test_a_scanned_clear_cut_is_mapped_as_empty(tmp_path):
    standing, felled = MatureForest(48), MatureForest(48, felled=0.4)
    before, after = (
        [write_scan(tmp_path / f"{name}.las", forest, forest.grid.window, 1)]
        for name, forest in {"before": standing, "after": felled}.items()
    )
    quarter = Quarter(tmp_path, standing)
    plots = quarter.plots("plots", quarter.draw(60, np.pad(np.ones((44, 44), bool), 2), noise=0.15))
    made = run("mapstock", **plots, RADIUS=11.28, RESOLUTION=20, POINT_CLOUDS=before, REPORT=None)
    bands = read_bands(run("predict", MODEL=made["MODEL"], POINT_CLOUDS=after)["OUTPUT"])
    # Crowns reach a little beyond their stand, so only cells with a pixel's margin count.
    is_felled = felled.age(felled.grid.window.grown(1)) == 0
    around = np.lib.stride_tricks.sliding_window_view(is_felled, (4, 4))[::2, ::2]
    is_cut, is_standing = around.all(axis=(2, 3)), ~around.any(axis=(2, 3))
    assert is_cut.sum() > 30 and is_standing.sum() > 30
    assert (bands[VOLUME][is_cut] == 0).all() and (bands["status"][is_cut] == Status.MAPPED).all()
    first = first_band(made["OUTPUT"])
    assert np.nanmean(bands[VOLUME][is_standing]) == pytest.approx(np.nanmean(first[is_standing]), rel=0.03)


@pytest.mark.parametrize("east", [0, 8000], ids=["among the plots", "8 km away"])
def test_intervals_hold_at_any_distance_from_kriged_plots(tmp_path, east):
    plots = table_of(tmp_path / "plots.csv", **wavy_plots(200))
    model = run("train", INPUT=plots, TARGET=VOLUME, PREDICTORS="a,b", **PLACED, KRIGING="yes", REPORT=None)
    others = table_of(tmp_path / "others.csv", **wavy_plots(1000, seed=5, east=east))
    rows = frame_of(run("predicttable", MODEL=model["MODEL"], INPUT=others, **PLACED)["OUTPUT"])
    assert rows[VOLUME].between(rows.lower, rows.upper).mean() == pytest.approx(0.9, abs=0.07)
