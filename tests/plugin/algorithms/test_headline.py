"""The stated error is that of the map, and the same in every algorithm."""

import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException
from support.files import box, first_band, make_raster, report_text, table_of
from support.processing import Log, frame_of, make_layer, run
from support.quarter import PLACED, VOLUME, Quarter, wavy_plots

LINEAR = {"TARGET": VOLUME, "METHOD": "linear", "KRIGING": "no"}


@pytest.fixture(scope="module")
def quarter(tmp_path_factory):
    return Quarter(tmp_path_factory.mktemp("quarter"))


def test_plots_crowded_into_young_stands_still_state_the_maps_error(quarter):
    is_young = (quarter.age > 0) & (quarter.age < 25)
    strata = [(is_young, 220), (quarter.age >= 25, 60)]
    plots = pd.concat(
        [pd.DataFrame(quarter.draw(count, where)).assign(area=where.sum() / count) for where, count in strata]
    )
    job = {
        **quarter.plots("strata", plots),
        "IMAGE": quarter.files["image"],
        **quarter.mask,
        "VALIDATION": "kfold",
    }
    made, weighted = run("mapstock", **job), run("mapstock", **job, WEIGHT_FIELD="area", REPORT=None)
    true = np.sqrt(np.nanmean((first_band(made["OUTPUT"]) - quarter.truth) ** 2))
    table = frame_of(weighted["VALIDATED"])
    assert weighted["RMSE"] == pytest.approx(np.sqrt(np.average(table.residual**2, weights=table.area)))
    assert made["RMSE"] == pytest.approx(true, rel=0.25)  # it rests on 60 older plots
    assert np.sqrt(np.mean(table.residual**2)) < 0.7 * made["RMSE"]
    assert "weighted by the map's mix" in report_text(made) and "Test, unweighted" in report_text(made)


@pytest.mark.parametrize("seed", range(3))
def test_extract_and_then_train_or_compare_validate_as_map_stock_does(quarter, seed):
    plots = quarter.plots(
        f"few{seed}", quarter.draw(42 + seed, (quarter.age > 0) & (np.arange(300) < 120 + 90 * seed))
    )
    job = {
        "PLOTS": plots["PLOTS"],
        **PLACED,
        "IMAGE": quarter.files["image"],
        "PREDICTOR_SET": "bands",
        **quarter.mask,
    }
    whole, table = run("mapstock", **job, **LINEAR, REPORT=None), run("extract", **job)
    steps = {
        "INPUT": table["OUTPUT"],
        "RECIPES": table["RECIPES"],
        "TARGET": VOLUME,
        "KRIGING": "no",
        "REPORT": None,
    }
    trained, compared = run("train", **steps, METHOD="linear"), run("compare", **steps, METHODS="linear")
    assert frame_of(trained["VALIDATED"]).fold.equals(frame_of(whole["VALIDATED"]).fold)
    assert [trained["RMSE"], frame_of(compared["OUTPUT"]).rmse.item()] == pytest.approx([whole["RMSE"]] * 2)


@pytest.mark.parametrize("settings", [{}, {"VALIDATION": "leave_one_out"}])
def test_where_spatial_and_random_folds_disagree_the_report_says_which_to_quote(tmp_path, settings):
    plots = table_of(tmp_path / "plots.csv", **wavy_plots(60, clusters=12))
    made = run(
        "train",
        INPUT=plots,
        TARGET=VOLUME,
        PREDICTORS="a,b",
        METHOD="linear",
        KRIGING="yes",
        **PLACED,
        **settings,
    )
    text = report_text(made)
    assert (
        "Spatial and random folds disagree" in text
        and "from 5 spatial folds (kNNDM): most of the ground" in text
    )


def test_an_area_among_clustered_plots_quotes_the_random_folds(tmp_path):
    columns = wavy_plots(200, clusters=10)
    x, y = columns["x"].reshape(20, 10), columns["y"].reshape(20, 10)
    east, south = x.mean(axis=0) - 499_000, 5_206_000 - y.mean(axis=0)
    shapes = [box(at[0] - 1040, at[1] - 206_040, 80, 80) for at in zip(east, south)]
    noise = make_raster(
        tmp_path / "noise.tif",
        np.random.default_rng(0).random((350, 350)),
        ["noise"],
        20,
        origin=(499_000, 5_206_000),
    )
    columns[VOLUME] -= 20 * columns["a"] + 5 * columns["b"]
    plots = {
        "PLOTS": table_of(tmp_path / "plots.csv", **columns),
        **PLACED,
        "TARGET": VOLUME,
        "METHOD": "linear",
    }
    text = report_text(run("mapstock", **plots, RASTERS=[noise], AREA=make_layer(shapes, n=range(10))))
    assert "from 5 random folds for this area" in text and "spatial folds (kNNDM)" in text


def test_real_clusters_make_folds_of_about_one_size(data):
    names = {
        "X_FIELD": "X",
        "Y_FIELD": "Y",
        "PLOTS_CRS": "EPSG:2154",
        "TARGET": "G_m2_ha",
        "PREDICTORS": "zmean",
    }
    made = run(
        "train", INPUT=data / "quatre-montagnes/quatre_montagnes.csv", **names, METHOD="linear", REPORT=None
    )
    assert frame_of(made["VALIDATED"]).fold.value_counts(normalize=True).between(0.12, 0.28).all()


def test_two_sites_in_a_table_are_not_clustered_for_the_gap_between_them(tmp_path):
    sites = pd.concat([pd.DataFrame(wavy_plots(50, seed, east=60_000 * seed)) for seed in (0, 1)])
    log = Log()
    run(
        "train",
        log,
        INPUT=table_of(tmp_path / "sites.csv", **sites),
        PREDICTORS="a,b",
        **PLACED,
        **LINEAR,
        REPORT=None,
    )
    assert "5 random folds. The plots are spread out" in log.text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"DESIGN": "weights"}, "needs WEIGHT_FIELD"),
        ({"WEIGHT_FIELD": "cluster"}, "“cluster”, row 2: a weight must be a number above 0"),
        ({"PLOT_ID_FIELD": "cluster"}, "has 4 plots.*tells every plot apart"),
        ({"VALIDATED": "validated.shp"}, "would cut these field names short: volume_m3_ha"),
    ],
)
def test_an_impossible_design_or_output_is_refused_before_training(tmp_path, settings, message):
    plots, log = table_of(tmp_path / "plots.csv", **wavy_plots(40, clusters=4)), Log()
    settings = {name: tmp_path / value if name == "VALIDATED" else value for name, value in settings.items()}
    with pytest.raises(QgsProcessingException, match=message):
        run("train", log, INPUT=plots, PREDICTORS="a,b", **LINEAR, **settings)
    assert "RMSE" not in log.text


def test_too_many_cells_are_refused_before_training(quarter):
    log = Log()
    with pytest.raises(QgsProcessingException, match="the limit is 10,000,000,000"):
        run(
            "mapstock", log, **quarter.plots("all", quarter.draw()), DEM=quarter.files["dem"], RESOLUTION=0.02
        )
    assert "Validating" not in log.text


def test_validated_plots_go_without_predictors_that_their_format_has_no_room_for(tmp_path):
    random = np.random.default_rng(0)
    columns = {f"p{number}": random.random(12) for number in range(1995)}
    plots = table_of(tmp_path / "wide.csv", **columns, **{VOLUME: random.uniform(100, 200, 12)})
    made = run(
        "train",
        INPUT=plots,
        PREDICTORS=list(columns),
        TARGET=VOLUME,
        METHOD="decision_tree",
        SEARCH="none",
        FOLDS=2,
        REPORT=None,
    )
    assert {VOLUME, "residual"} < set(frame_of(made["VALIDATED"])) and "p0" not in frame_of(made["VALIDATED"])
