"""Plots that are mistyped, measured twice, grouped or far apart do not flatter or bias a model."""

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter
from support.files import NORTH, WEST, box, first_band, make_raster, report_text, table_of
from support.processing import Log, frame_of, make_layer, run
from support.quarter import PLACED, VOLUME, Quarter, wavy_plots

LINEAR = {"TARGET": VOLUME, "PREDICTORS": "a,b", "METHOD": "linear", "KRIGING": "no", "REPORT": None}


def test_a_tenfold_typo_is_named_and_does_not_steer_the_map(tmp_path):
    quarter, log = Quarter(tmp_path), Log()
    columns = {"plot_id": [f"P{number:03}" for number in range(120)], **quarter.draw(noise=0.1)}
    sources = {"IMAGE": quarter.files["image"], **quarter.mask}
    clean = run("mapstock", **quarter.plots("clean", columns), **sources, REPORT=None)
    row = np.argsort(columns[VOLUME])[90]
    columns[VOLUME][row] *= 10
    made, name = run("mapstock", log, **quarter.plots("typo", columns), **sources), columns["plot_id"][row]
    means = [np.nanmean(first_band(result["OUTPUT"])) for result in (made, clean)]
    assert means[0] == pytest.approx(means[1], rel=0.02)
    assert name in log.text and name in report_text(made)
    validated = frame_of(made["VALIDATED"])
    assert validated.plot_id[validated.outlier == 1].tolist() == [name]
    assert not frame_of(clean["VALIDATED"]).outlier.any()


@pytest.mark.parametrize("clue", ["near coordinates", "an id", "a chosen id", "equal predictors"])
def test_the_visits_of_a_plot_share_a_fold(tmp_path, clue):
    random = np.random.default_rng(0)
    first = pd.DataFrame(wavy_plots(100)).rename(columns={"cluster": "truth"})
    visits = pd.concat([first, first.assign(**{VOLUME: first[VOLUME] * 1.05})], ignore_index=True)
    settings = {}
    if clue != "equal predictors":
        visits[["a", "b"]] += random.normal(0, 0.2, (200, 2))
    if clue == "near coordinates":
        visits[["x", "y"]] += random.normal(0, 2, (200, 2))
        settings = PLACED
    else:
        visits = visits.drop(columns=["x", "y"])
    if clue == "an id":
        visits["plot_id"] = visits.truth
    if clue == "a chosen id":
        settings = {"PLOT_ID_FIELD": "truth"}
    made = run("train", INPUT=table_of(tmp_path / "visits.csv", **visits), **LINEAR, **settings)
    validated = frame_of(made["VALIDATED"])
    assert len(validated) == 200 and validated.fold.nunique() > 1
    assert (validated.groupby("truth").fold.nunique() > 1).sum() == 0


@pytest.mark.parametrize("scheme", ["auto", "knndm", "blocks"])
def test_no_scheme_splits_a_group(tmp_path, scheme):
    columns = wavy_plots(200, clusters=20)
    plots = table_of(tmp_path / "plots.csv", **columns, tract=columns["cluster"] // 2)
    made = run("train", INPUT=plots, **PLACED, **LINEAR, VALIDATION=scheme, CLUSTER_FIELD="tract")
    validated = frame_of(made["VALIDATED"])
    assert validated.fold.nunique() > 1 and (validated.groupby("tract").fold.nunique() > 1).sum() == 0


def test_two_evenly_sampled_sites_validate_alike_however_far_apart(tmp_path):
    random = np.random.default_rng(0)
    sites = gaussian_filter(random.normal(size=(2, 20, 20)), (0, 3, 3))
    sites = 50 * sites / sites.std() + np.array([200, 450])[:, None, None]
    rows, cols = (axis.ravel() for axis in np.mgrid[1:20:3, 1:20:3])
    volumes = sites[:, rows, cols].ravel() + random.normal(0, 20, 2 * len(rows))

    def rmse(start):
        """With the second site so many cells of 50 m to the south-east."""
        heights = np.full((start + 20, start + 20), np.nan)
        heights[:20, :20], heights[start:, start:] = sites / 15
        east, south = (50 * np.r_[axis, axis + start] + 25 for axis in (cols, rows))
        return run(
            "mapstock",
            PLOTS=table_of(tmp_path / f"{start}.csv", x=WEST + east, y=NORTH - south, **{VOLUME: volumes}),
            **PLACED,
            TARGET=VOLUME,
            RASTERS=[make_raster(tmp_path / f"{start}.tif", heights, ["height"], pixel=50)],
            AREA=make_layer([box(at, at, 1000, 1000) for at in (0, 50 * start)], n=[1, 2]),
            METHOD="random_forest",
            TREES=40,
            KRIGING="no",
            REPORT=None,
        )["RMSE"]

    assert rmse(620) == pytest.approx(rmse(20), rel=0.1)
