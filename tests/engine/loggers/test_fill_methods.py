"""The ways of filling, each against something independent."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor

from foreststock.common.errors import InputError
from foreststock.common.inputs import Filling, Logger, QualityControl, TableInput
from foreststock.engine.loggers.boosting import boost
from foreststock.engine.loggers.diurnal import mean_diurnal_course
from foreststock.engine.loggers.filled import fill_series
from foreststock.engine.loggers.series import read_series


def test_boosting_comes_near_scikit_learns_which_has_eight_times_its_bins():
    random = np.random.default_rng(0)
    features = random.random((12, 6000)).astype(np.float32)
    a, b, c, d, e = features[:5]
    truth = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e  # Friedman's first problem
    target = np.append(truth[:5000] + random.normal(size=5000), np.full(1000, np.nan))
    peer = HistGradientBoostingRegressor(
        learning_rate=7 / 50, max_iter=50, max_features=0.35, early_stopping=False
    )
    theirs = peer.fit(features.T[:5000], target[:5000]).predict(features.T[5000:])
    ours = boost(features, target, 50, 0)[5000:]
    assert np.std(ours - truth[5000:]) < 1.3 * np.std(theirs - truth[5000:])


def test_the_diurnal_course_is_the_mean_of_that_hour_in_the_fortnight_around():
    values = np.random.default_rng(0).normal(size=(60, 24))
    values[10, 5] = values[25:45] = np.nan
    filled = mean_diurnal_course(values.ravel(), 24).reshape(60, 24)
    assert filled[10, 5] == pytest.approx(np.nanmean(values[3:18, 5]))
    assert filled[35, 9] == pytest.approx(np.nanmean(values[21:50, 9])), "the window grows where it is empty"


def by_mds(table, folder):
    table.to_csv(folder / "in.csv", index=False)
    series = read_series(Logger(TableInput(str(folder / "in.csv"), "tower")))
    return fill_series(series, Filling("mds"), QualityControl(check=False)).channels[0].fill


@pytest.mark.parametrize("unit", ["VPD", "vpd_kPa"])
def test_marginal_distribution_sampling_gives_reddyprocs_published_values(data, tmp_path, unit):
    """Its vignette on gap filling prints the first rows of this year's NEE."""
    table = pd.read_csv(data / "de-tha/DETha98.csv", nrows=1500)
    table[unit] = table.pop("VPD") / (10 if "kPa" in unit else 1)
    fill = by_mds(table, tmp_path)
    assert fill.estimates.steps[:2].tolist() == [2, 3]
    np.testing.assert_allclose(fill.values[:2], [1.006569, 1.061343], atol=1e-6)


def test_marginal_distribution_sampling_asks_for_sunlight(tmp_path):
    table = pd.DataFrame({"time": pd.date_range("2024-05-01", periods=50, freq="h"), "v": np.arange(50.0)})
    with pytest.raises(InputError, match=r"needs sunlight.*another METHOD"):
        by_mds(table, tmp_path)
