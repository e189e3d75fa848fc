"""Image series, and the networks that read them."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from support.files import first_band, make_raster, point, report_text
from support.processing import frame_of, make_layer, run
from support.series import seasons
from support.worker import need_torch


def test_the_network_reads_a_series_that_one_date_cannot_tell(tmp_path):
    need_torch()
    plots, images, volume = seasons(tmp_path)
    quick = {"FOLDS": 2, "KRIGING": "no"}
    made = run("mapstock", **plots, **quick, SERIES=images[::-1], METHOD="cnn_lstm_attention", STEPS=240)
    one_date = run("mapstock", **plots, **quick, IMAGE=images[3], METHOD="random_forest", TREES=100)
    assert made["RMSE"] < 0.7 * one_date["RMSE"] and "Over the sequence's steps" in report_text(made)
    mapped = first_band(run("predict", MODEL=made["MODEL"], SERIES=images)["OUTPUT"])
    assert np.isnan(mapped).sum() == 1 and np.sqrt(np.nanmean((mapped - volume) ** 2)) < 1.2 * made["RMSE"]
    with pytest.raises(QgsProcessingException, match="trained on 12 dates"):
        run("predict", MODEL=made["MODEL"], SERIES=images[1:])


def test_a_cloudy_date_lies_between_its_neighbours(tmp_path):
    images = [
        make_raster(tmp_path / f"{name}.tif", [[value]])
        for name, value in zip("dcba", [1, np.nan, 5, np.nan])
    ]
    plot = frame_of(run("extract", PLOTS=make_layer([point(5, 5)], n=[1]), SERIES=images)["OUTPUT"])
    assert plot.filter(like="_t0").iloc[0].tolist() == [1, 1, 3, 0, 5, 1, 5, 0]
