"""The sensor study, with its networks' training cut short. Other tests train them in full."""

import numpy as np
import pandas as pd
import pytest
from support.files import report_text

from foreststock.common.inputs import (
    Filling,
    GrowthSettings,
    Logger,
    QualityControl,
    ReportOutput,
    TableInput,
    TableOutput,
)
from foreststock.engine.jobs.fillgaps import fillgaps
from foreststock.engine.jobs.sensorstudy import sensorstudy
from foreststock.engine.loggers import factorisation, growth, growth_models
from foreststock.engine.loggers.filled import fill_series
from foreststock.engine.loggers.series import read_series
from foreststock.engine.loggers.variants import FILL_RIVALS, GROWTH_RIVALS
from foreststock.engine.report import pictures
from foreststock.engine.report.document import Report
from foreststock.engine.synthetic.logger import logger_table

pytest.importorskip("torch")

from foreststock.engine.learners.kernels import torch_training
from foreststock.engine.loggers import growth_network, growth_rivals, repair_network

CHANNELS = ["light_w_m2", "soil_moisture", "stem_mm"]
SETTINGS, CONTROL = GrowthSettings(horizon=6, lookback=3, model="network"), QualityControl(jump=9)
GAPPY, TRUTH = (logger_table(40, has_gaps=has_gaps).frame for has_gaps in (True, False))


@pytest.fixture(autouse=True)
def briefly(monkeypatch):
    for module, name, value in [
        (torch_training, "_CHECKS", 1),
        (torch_training, "_MAX_STOPPING_BATCHES", 1),
        (repair_network, "_STEPS", 2),
        (repair_network, "_DRAWS", 1),
        (growth_network, "_STEPS", 1),
        (growth_rivals, "TRIALS", 4),
        (growth_models, "STOPPING_GROUPS", (1,)),
        (growth, "_EXPLAINED", 10),
        (factorisation, "BURN_IN", 5),
        (factorisation, "DRAWS", 5),
    ]:
        monkeypatch.setattr(module, name, value)


def logger_of(frame, folder):
    frame.to_csv(folder / "in.csv", index=False)
    return Logger(TableInput(str(folder / "in.csv"), "poplar"), channels=CHANNELS)


def rmse(misses):
    return np.sqrt((misses**2).mean())


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Runs it, and gives its results with the report's text, and the report's tables by caption."""
    tables, add_table = {}, Report.table

    def keep(report, header, rows, folded="", caption=""):
        rows = list(rows)
        tables[caption] = pd.DataFrame(rows, columns=header).set_index(header[0])
        add_table(report, header, rows, folded, caption)

    def call(frame, **switches):
        filled, forecasts = (
            TableOutput(str(tmp_path / name), "CSV") for name in ("filled.csv", "forecasts.csv")
        )
        report = ReportOutput(str(tmp_path / "report.html"))
        result = sensorstudy(
            logger_of(frame, tmp_path),
            "stem_mm",
            SETTINGS,
            CONTROL,
            filled,
            forecasts=forecasts,
            report=report,
            **switches,
        )
        return {**result, "text": report_text({"REPORT": report.page})}, tables

    monkeypatch.setattr(Report, "table", keep)
    monkeypatch.setattr(pictures, "svg", lambda *_: b"")  # drawing takes longer than all else here
    return call


def captioned(tables, words):
    return next(table for caption, table in tables.items() if words in caption)


@pytest.mark.once
def test_the_report_scores_the_table_and_the_forecasts_that_the_user_gets(study, tmp_path, monkeypatch):
    monkeypatch.setattr(repair_network, "_STEPS", 20)
    result, tables = study(GAPPY, ablations=False, rivals=False)
    fillgaps(
        logger_of(GAPPY, tmp_path),
        Filling("l2"),
        QualityControl(jump=9),
        TableOutput(str(tmp_path / "alone.csv"), "CSV"),
    )
    filled, forecasts, alone = (
        pd.read_csv(tmp_path / f"{name}.csv", parse_dates=["time"])
        for name in ("filled", "forecasts", "alone")
    )
    assert filled.equals(alone)
    # Light has a daily course, which neither a constant nor a line can follow.
    light = GAPPY.light_w_m2
    ours, linear, constant = (
        rmse((fill - TRUTH.light_w_m2)[light.isna()])
        for fill in (filled.light_w_m2, light.interpolate(), light.mean())
    )
    assert ours < 0.85 * min(linear, constant)
    assert 0.75 < captioned(tables, "Table 4").loc["light_w_m2", "L²"] / ours < 1.33
    assert captioned(tables, "Table 6").RMSE["L²"] == result["rmse"]
    assert result["rmse"] == pytest.approx(rmse(forecasts.predicted - forecasts.observed), 1e-3)
    np.testing.assert_allclose(forecasts.observed, GAPPY.set_index("time").stem_mm[forecasts.time])
    mape = captioned(tables, "MAPE")["L²"]
    assert np.isnan(mape["light_w_m2"]) and 0 < mape["soil_moisture"] < 50
    for words in [
        "“poplar”",
        "from 2025-04-01 00:00",
        "960 steps of 1 hour",
        "not used as channels: “air_c”",
    ]:
        assert words in result["text"]
    assert "BTMF" not in result["text"]


def test_the_report_has_the_studys_six_tables(study):
    frame = TRUTH[:360].copy()
    frame.loc[[*range(108, 130), *range(250, 262)], "light_w_m2"] = np.nan
    result, tables = study(frame)
    rmses = [captioned(tables, f"(the study's Table {number})") for number in (1, 4, 3, 6)]
    rmses = [table.loc["light_w_m2"][:-1] for table in rmses[:2]] + [table.RMSE for table in rmses[2:]]
    assert [own.nunique() for own in rmses] == [8, 8, 5, 8], "each variant is a model of its own"
    assert captioned(tables, "Table 2")["L²"].equals(captioned(tables, "Table 5")["L²"])
    assert "Practical Bayesian optimization" in result["text"]


def test_networks_that_had_no_long_gap_to_learn_from_are_not_scored(study):
    frame = TRUTH[:200].copy()
    frame.loc[::17, "light_w_m2"] = np.nan
    result, tables = study(frame, ablations=False)
    assert "KNN" in captioned(tables, "Table 4") and "Transformer" not in captioned(tables, "Table 4")
    assert "so the first fill was kept" in result["text"] and "BiLSTM-GRU" not in result["text"]


def test_no_fill_has_seen_its_hidden_values(tmp_path):
    def trial_of_light(frame):
        series = read_series(logger_of(frame, tmp_path))
        return (
            fill_series(series, Filling("l2"), QualityControl(False), list(FILL_RIVALS))
            .channels[0]
            .fill.trial
        )

    frame = GAPPY[:360].copy()
    first = trial_of_light(frame)
    frame.loc[first.steps, "light_w_m2"] += 5000
    second = trial_of_light(frame)
    assert len(first.steps) > 20 and (second.observed > first.observed).all()
    np.testing.assert_array_equal(first.by_method, second.by_method)


def test_no_forecast_has_seen_its_future_or_a_filled_value(tmp_path):
    def forecasts_of(frame):
        series = read_series(logger_of(frame, tmp_path), "stem_mm")
        modelled = growth.model_growth(series, SETTINGS, CONTROL, False, list(GROWTH_RIVALS))
        return modelled.forecasts.set_index("time").drop(columns=["observed", "model"])

    flags = GAPPY[CHANNELS].isna().astype(int).add_suffix("_filled")
    changed = GAPPY.fillna(TRUTH).join(flags)
    changed.loc[600:, CHANNELS] += 1
    is_same = forecasts_of(GAPPY) == forecasts_of(changed)
    assert is_same[: GAPPY.time[605]].all(axis=None) and not is_same[GAPPY.time[606] :].any(axis=None)
