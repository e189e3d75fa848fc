"""Image series, and the networks that read them."""

import numpy as np
import pytest
from helpers import first_band, frame_of, make_layer, make_raster, point, report_text, run
from qgis.core import QgsProcessingException

from foreststock.engine.models.recurrent import arrange, sequence_layout
from foreststock.engine.models.scaling import scaled, standard_scaling


def seasons(folder, plots=250):
    """Twelve months in which only the swing of the near infrared tells the volume, with 15% cloud."""
    random = np.random.default_rng(0)
    volume, level = random.uniform(20, 400, (40, 40)), random.normal(0.3, 0.08, (40, 40))
    images = []
    for month in range(12):
        nir = level + volume / 4000 * np.sin(np.pi * month / 6) + random.normal(0, 0.005, level.shape)
        bands = np.where(random.random(level.shape) < 0.15, np.nan, [nir, level / 3])
        bands[:, 0, 0] = np.nan
        images.append(make_raster(folder / f"s2_2024-{month + 1:02}.tif", bands, ["nir", "red"]))
    rows, cols = np.divmod(random.choice(1599, plots, replace=False) + 1, 40)
    layer = make_layer(list(map(point, cols * 10 + 5, rows * 10 + 5)), volume_m3_ha=volume[rows, cols])
    return {"PLOTS": layer, "TARGET": "volume_m3_ha"}, images, volume


@pytest.mark.parametrize("is_full", [True, False])
@pytest.mark.parametrize(
    "names", [list("abcdefg"), ["a_t1", "a_t2", "a_t3", "b_t2", "clear_t1", "clear_t2", "z"]]
)
def test_mapping_gives_torchs_values(is_full, names):
    torch = pytest.importorskip("torch")
    from foreststock.engine.deep.stock import StockNetwork

    features, layout = np.random.default_rng(0).random((7, 50)), sequence_layout(names)
    torch.manual_seed(0)
    network, scaling = StockNetwork(layout.shape[1] - 1, 5, is_full), standard_scaling(features)
    steps, clear = map(torch.from_numpy, arrange(scaled(features, scaling), features, layout))
    learner = network.as_learner(scaling, layout, 100, 10)
    learner.check(7)
    expected = network(steps.permute(2, 0, 1), clear.T).detach().numpy() * 10 + 100
    np.testing.assert_allclose(learner.predict(features), expected, atol=1e-4)


def test_the_network_reads_a_series_that_one_date_cannot_tell(tmp_path):
    pytest.importorskip("torch")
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
