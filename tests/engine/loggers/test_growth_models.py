"""What `growth` learns from, which model it chooses, and what it says of that model."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from support.files import report_text
from support.stems import stem_record

from foreststock.common.errors import InputError
from foreststock.common.inputs import (
    GrowthSettings,
    Logger,
    QualityControl,
    ReportOutput,
    TableInput,
    TableOutput,
)
from foreststock.engine.jobs.growth import growth as growth_job
from foreststock.engine.loggers import growth, growth_models
from foreststock.engine.loggers.series import read_series
from foreststock.engine.loggers.stems import check_stem, stem_cases
from foreststock.engine.report import pictures
from foreststock.engine.runtime import feedback
from foreststock.engine.synthetic.logger import logger_table

CHECKED, UNCHECKED = QualityControl(), QualityControl(check=False)


@pytest.fixture
def logger_of(tmp_path):
    def make(frame):
        frame.to_csv(tmp_path / "in.csv", index=False)
        return Logger(TableInput(str(tmp_path / "in.csv"), "poplar"))

    return make


@pytest.fixture
def series_of(logger_of):
    return lambda frame: read_series(logger_of(frame), frame.columns[1])


@pytest.fixture
def without_torch(monkeypatch):
    monkeypatch.setattr(growth, "find_spec", lambda _: None)


@pytest.fixture
def job(logger_of, tmp_path, monkeypatch):
    """Gives the results, the drivers and the report's text."""
    monkeypatch.setattr(pictures, "svg", lambda *_: b"")
    monkeypatch.setattr(growth, "_EXPLAINED", 40)

    def call(frame, settings):
        forecasts, drivers = (TableOutput(str(tmp_path / name), "CSV") for name in ("f.csv", "d.csv"))
        report = ReportOutput(str(tmp_path / "report.html"))
        with feedback.listening():
            result = growth_job(logger_of(frame), "stem_mm", settings, CHECKED, forecasts, drivers, report)
        ranking = pd.read_csv(drivers.path, index_col="driver").mean_abs_shap
        return result, ranking, report_text({"REPORT": report.page})

    return call


def check_known_drivers(ranking):
    drivers = ranking.drop("its own recent change")
    assert list(drivers.index[:2]) == ["soil_moisture", "air_c"] and drivers.iloc[2] < drivers.iloc[1] / 2


@pytest.mark.once
def test_the_network_finds_the_known_drivers_and_ignores_a_reset(job, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr(growth_models, "STOPPING_GROUPS", (1,))  # one network for three, but trained in full
    frame = logger_table().frame
    frame.loc[3000:, "stem_mm"] -= 5
    result, ranking, text = job(frame, GrowthSettings(lookback=24, model="network"))
    check_known_drivers(ranking)
    assert result["network_rmse"] == result["rmse"] < 0.2 * result["persistence_rmse"] < 0.03
    assert (
        "(1) are taken for resets" in text
        and "SHAP values of the LSTM network" in text
        and "may be chance" not in text
    )


def test_without_pytorch_the_linear_model_wins_and_ranks_the_drivers(job, without_torch):
    result, ranking, text = job(logger_table(100).frame, GrowthSettings())
    check_known_drivers(ranking)
    assert (result["model_used"], result["network_rmse"]) == ("linear", None)
    assert result["rmse"] == result["linear_rmse"] < 0.2 * result["persistence_rmse"]
    assert "PyTorch is missing" in text and "SHAP values of the linear model" in text and "LSTM" not in text


def test_if_a_baseline_wins_no_driver_is_ranked(job, without_torch):
    frame = logger_table(40, has_gaps=False).frame
    frame["stem_mm"] = 300 + np.random.default_rng(0).normal(0.003, 0.003, len(frame)).cumsum()
    result, ranking, text = job(frame, GrowthSettings())
    assert result["model_used"] == "trend" and ranking.isna().all()
    assert "No driver explains anything" in text and "Mean |SHAP|" not in text


def test_a_fold_gets_the_model_that_led_before_it(series_of, monkeypatch):
    """Both models are stand-ins. The network is a little worse before the second fold, and exact from then on."""
    series = series_of(logger_table(40, has_gaps=False).frame.assign(wind_m_s=np.arange(960.0)))
    settings = GrowthSettings(horizon=6, lookback=1)
    cases = stem_cases(*check_stem(series, UNCHECKED), settings)
    second = growth_models.forward_folds(cases)[1][0]

    def forecast(name, windows):
        rows = np.searchsorted(cases.starts, windows[:, 0, -1])
        return cases.changes[rows] + {"network": 0.0011 * (rows < second), "linear": 0.001, "trend": 1}[name]

    monkeypatch.setattr(growth, "find_spec", lambda _: True)
    monkeypatch.setattr(growth_models.Training, "fit", lambda _, name, __: partial(forecast, name))
    found = growth.model_growth(series, settings, UNCHECKED, False)
    assert found.model == "network" and found.fold_models == ["linear", "linear", "network"]
    forecasts = found.forecasts
    assert (
        forecasts.predicted == forecasts.network.where(forecasts.model == "network", forecasts.linear)
    ).all()
    assert found.errors["network"].rmse < found.errors["predicted"].rmse < found.errors["linear"].rmse


@pytest.mark.parametrize("response", ["size", "growth", "deficit"])
def test_growth_has_not_seen_the_future(series_of, without_torch, response):
    frame, settings = logger_table(60).frame, GrowthSettings(response=response)
    frame["stem_mm"] += 0.03 * np.cos(2 * np.pi * frame.index / 24)
    changed = frame.copy()
    changed.iloc[1000:, 1:] += np.array([-0.02, 1, 1, 1, 1])
    first, second = (
        growth.model_growth(series_of(own), settings, CHECKED, False).forecasts.set_index("time")
        for own in (frame, changed)
    )
    is_same = (first == second).drop(columns="observed").all(axis=1)
    assert len(is_same[: frame.time[1023]]) > 100
    assert (
        is_same[: frame.time[1023]].all()
        and is_same[frame.time[1024] :].mean() < 0.5
        and not is_same[frame.time[1024]]
    )


@pytest.mark.parametrize("response", ["growth", "deficit"])
def test_cases_hold_the_known_growth_or_deficit_and_none_from_a_gap(series_of, response):
    truth = stem_record("2022-06-25", "2022-08-25")
    frame = truth[["time", "size"]].assign(size=truth["size"].mask(truth.index.isin(range(700, 712))))
    cases = stem_cases(*check_stem(series_of(frame), UNCHECKED), GrowthSettings(response=response))
    grown, starts = truth.grown.to_numpy(), cases.starts
    if response == "growth":
        np.testing.assert_allclose(cases.changes, grown[starts + 24] - grown[starts], atol=1e-6)
        np.testing.assert_allclose(cases.persistence, grown[starts] - grown[starts - 24], atol=1e-6)
    else:
        np.testing.assert_allclose(cases.bases + cases.changes, truth.deficit[starts + 24], atol=1e-6)
    assert len(starts) > 1000 and cases.changes.std() > 1


def test_a_stem_that_never_grows_has_no_deficit_to_explain(series_of):
    frame = stem_record("2022-10-01", "2022-11-01")[["time", "size"]]
    checked = check_stem(series_of(frame.assign(size=frame["size"] - frame.index / 10)), UNCHECKED)
    with pytest.raises(InputError, match="SETTLING_DAYS"):
        stem_cases(*checked, GrowthSettings(response="deficit"))
    assert len(stem_cases(*checked, GrowthSettings(response="deficit", settling_days=0)).starts) > 500


def test_rejected_readings_are_not_learnt_from(series_of):
    frame = logger_table(30, has_gaps=False).frame
    spiked, blank = frame.copy(), frame.copy()
    spiked.loc[200, "stem_mm"], spiked.loc[300, "air_c"] = 310, 85
    blank.loc[200, "stem_mm"] = blank.loc[300, "air_c"] = np.nan
    ours, wanted = (
        stem_cases(*check_stem(series_of(own), CHECKED), GrowthSettings()) for own in (spiked, blank)
    )
    np.testing.assert_array_equal(ours.windows, wanted.windows)
    np.testing.assert_array_equal(ours.changes, wanted.changes)


def test_no_case_spans_a_pause(series_of):
    series = series_of(logger_table(30, has_gaps=False).frame)
    series.values[300:310] = np.nan
    checked, quality = check_stem(series, UNCHECKED)
    starts = stem_cases(replace(checked, pauses=np.array([[300, 310]])), quality, GrowthSettings()).starts
    assert starts.tolist() == [*range(72, 300 - 24), *range(310 + 72, 720 - 24)]
