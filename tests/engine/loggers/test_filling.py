"""What is filled, what is left blank, and whether the stated errors hold."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from support.files import report_text
from support.sensor_trials import with_blackouts

from foreststock.common.errors import InputError
from foreststock.common.inputs import Filling, Logger, QualityControl, ReportOutput, TableInput, TableOutput
from foreststock.engine.jobs.fillgaps import fillgaps
from foreststock.engine.loggers import filling
from foreststock.engine.loggers.diurnal import mean_diurnal_course
from foreststock.engine.loggers.filled import fill_series
from foreststock.engine.loggers.series import read_series
from foreststock.engine.synthetic.logger import logger_table


def logger_of(table, folder, **settings):
    pd.DataFrame(table).to_csv(folder / "in.csv", index=False)
    return Logger(TableInput(str(folder / "in.csv"), "logger"), **settings)


@pytest.fixture
def fill(tmp_path):
    """Gives the filled table. The cleaned series and the summary lie beside it."""

    def call(table, method="auto", station_field="", report=None, **settings):
        outputs = [
            TableOutput(str(tmp_path / f"{name}.csv"), "CSV") for name in ("out", "cleaned", "summary")
        ]
        logger = logger_of(table, tmp_path, station_field=station_field)
        page = ReportOutput(str(report)) if report else ReportOutput()
        fillgaps(logger, Filling(method, **settings), QualityControl(), *outputs, page)
        return pd.read_csv(tmp_path / "out.csv", parse_dates=["time"])

    return call


def hours(count, step="h", start="2022-06-01"):
    return pd.date_range(start, periods=count, freq=step)


def tharandt(data, first_day, days):
    """Whole hours, with the tower's own few gaps interpolated."""
    table = pd.read_csv(data / "de-tha/DETha98.csv").interpolate()[1::2]
    table.insert(0, "time", hours(len(table), start="1998-01-01 01:00"))
    return table[table.DoY.between(first_day, first_day + days - 1)].reset_index(drop=True)


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def test_nothing_is_filled_before_the_first_reading_or_after_the_last(fill):
    days, noise = np.arange(720) / 8, np.random.default_rng(0).normal(0, 3, (2, 720))
    stem = 2500 / (1 + np.exp((45 - days) / 10)) + 20 * np.cos(2 * np.pi * days)
    is_alive = (days >= 5) & (days < 40)
    table = {"beech1_um": np.where(is_alive, stem + noise[0], np.nan), "beech2_um": 0.7 * stem + noise[1]}
    filled = fill({"time": hours(720, "3h"), **table})
    assert (filled.beech1_um.notna() == is_alive).all() and not filled.beech1_um_filled.any()
    assert filled.beech1_um_flag[[0, 719]].tolist() == ["before the first reading", "after the last reading"]


def test_a_missing_summer_stays_missing(fill):
    times = hours(1460, "6h", "2022-01-01")
    air = 8 - 10 * np.cos(times.day_of_year / 58.1) + np.random.default_rng(0).normal(0, 1, 1460)
    is_lost = (times.month >= 4) & (times.month <= 9)
    assert len(fill({"time": times[~is_lost], "air": air[~is_lost]})) == (~is_lost).sum()
    filled = fill({"time": times, "air": np.where(is_lost, np.nan, air), "other": air})
    assert filled.air[is_lost].isna().all() and set(filled.air_flag[is_lost]) == {"gap too long"}


def test_no_gap_is_filled_that_is_longer_than_those_tested_or_than_asked(fill, tmp_path):
    table = logger_table(30, has_gaps=False).frame[["time", "air_c"]]
    table.loc[[*range(50, 53), *range(100, 130), *range(300, 500)], "air_c"] = np.nan
    filled = fill(table, "linear")
    assert filled.air_c_filled.sum() == 33 and filled.air_c_flag[400] == "gap longer than those tested"
    summary = pd.read_csv(tmp_path / "summary.csv").iloc[0]
    assert (summary.filled, summary.left_blank, summary.longest_tested_h) == (33, 200, 30)
    assert fill(table, "linear", max_gap=1).air_c_filled.sum() == 3


def test_a_dead_probes_zeros_are_kept_and_flagged_but_not_learnt_from(fill):
    steps, random = np.arange(1440), np.random.default_rng(0)
    vpd = np.sin(2 * np.pi * (steps - 8) / 24).clip(0) * random.uniform(0.5, 1.5, 60).repeat(24)
    truth, is_dead = 10 - 2 * vpd + random.normal(0, 0.05, 1440), (steps > 360) & (steps < 560)
    is_gap = (steps > 400) & (steps % 60 == 3)
    logged = np.where(is_gap, np.nan, np.where(is_dead, 0, truth))
    filled = fill({"time": hours(1440), "dt": logged, "vpd": vpd})
    assert (filled.dt[is_dead & ~is_gap] == 0).all() and set(filled.dt_flag[is_dead & ~is_gap]) == {"dead"}
    assert rms(filled.dt[is_gap] - truth[is_gap]) < 0.2 and rms(filled.dt_clean - truth) < 0.1


def test_a_spike_stays_in_the_readings_and_out_of_the_gap_after_it(data, fill, tmp_path):
    truth = tharandt(data, 120, 30)[["time", "Tair", "Tsoil", "rH"]]
    logged = truth.copy()
    logged.loc[300, "Tair"], logged.loc[301:324, "Tair"] = 85, np.nan
    filled = fill(logged, report=tmp_path / "report.html")
    assert filled.loc[300, ["Tair", "Tair_filled", "Tair_flag"]].tolist() == [85, 0, "impossible"]
    assert rms(filled.Tair_clean[300:325] - truth.Tair[300:325]) < 2 and "Tsoil_clean" not in filled
    assert pd.read_csv(tmp_path / "cleaned.csv").Tair.equals(filled.Tair_clean.rename("Tair"))
    assert "Expected RMSE" in report_text({"REPORT": tmp_path / "report.html"})


def test_a_reset_leaves_its_gap_blank_and_later_fills_on_the_readings_level(fill):
    steps = np.arange(720)
    stem = 1800 + 10 * np.cos(2 * np.pi * steps / 8) + np.random.default_rng(0).normal(0, 3, 720)
    logged = stem - 1200 * (steps >= 370)
    logged[330:410] = logged[600:604] = np.nan
    filled = fill({"time": hours(720, "3h"), "pine_um": logged})
    assert filled.pine_um[330:410].isna().all() and set(filled.pine_um_flag[330:410]) == {"reset in the gap"}
    later = filled[600:604]
    assert (abs(later[["pine_um", "pine_um_lower", "pine_um_upper"]] - 600) < 30).all(axis=None)
    assert (abs(filled.pine_um_clean.dropna() - 1800) < 50).all()


@pytest.mark.parametrize("method", ["auto", "linear"])
def test_the_sun_does_not_shine_in_a_filled_night(data, fill, method):
    truth = tharandt(data, 150, 50)[["time", "Rg", "Tair", "VPD"]]
    is_down = np.isin(truth.index // 24, [*range(8, 11), *range(20, 25), *range(35, 42)])
    filled = fill(truth[~is_down], method)[is_down & truth.time.dt.hour.isin([22, 23, 0, 1, 2, 3])]
    assert len(filled) == 90 and (filled[["Rg", "Rg_lower"]] == 0).all(axis=None)
    assert filled.Rg_upper.max() < 5


@pytest.mark.parametrize("name", ["rain_mm", "gauge"])
def test_rain_stays_blank_when_the_logger_is_down(fill, name):
    table, random = logger_table(40, has_gaps=False).frame[["time", "air_c"]], np.random.default_rng(0)
    table[name] = np.where(random.random(960) < 0.05, random.exponential(2, 960).round(1), 0)
    filled = fill(table.drop(index=range(400, 472)))
    assert filled.air_c.notna().all() and filled[name].isna().sum() == 72
    assert filled[name].sum() == pytest.approx(table[name].drop(index=range(400, 472)).sum())


@pytest.mark.once
def test_a_blackout_is_filled_better_than_by_the_mean_diurnal_course(data, fill):
    truth = tharandt(data, 60, 240)[["time", "Rg", "Tair", "VPD"]]
    gappy = with_blackouts(truth, [], 24, 0)
    filled = fill(gappy)
    for name in ["Rg", "Tair", "VPD"]:
        course = mean_diurnal_course(gappy[name].to_numpy(), 24)
        assert rms(filled[name] - truth[name]) < rms(course - truth[name])


def twins(seed, steps=6000):
    """Two probes of one red noise, which is three times as lively in the second half."""
    random = np.random.default_rng(seed)
    signal = lfilter([1], [1, -0.9], random.normal(size=steps)) * np.where(np.arange(steps) < steps / 2, 1, 3)
    a, b = signal + random.normal(0, 0.3, (2, steps))
    return pd.DataFrame({"time": hours(steps), "a": a, "b": b})


@pytest.mark.parametrize(
    ("length", "lost", "first"), [(1, "a", 100), (12, "a", 3100), (12, "ab", 100), (12, "ab", 3100)]
)
@pytest.mark.once
def test_the_stated_error_is_that_of_gaps_alike_in_length_season_and_loss(tmp_path, length, lost, first):
    """Their true errors run from 0.4 to 5."""
    truth = twins(length)
    gappy, steps = truth.copy(), (np.arange(first, first + 2800, 70)[:, None] + np.arange(length)).ravel()
    gappy.loc[steps, list(lost)] = np.nan
    own = fill_series(
        read_series(logger_of(gappy, tmp_path)), Filling(), QualityControl(check=False)
    ).channels[0]
    known = truth.a.to_numpy()[own.fill.estimates.steps]
    assert len(known) == len(steps) and 0.75 < own.rmse / rms(own.fill.values - known) < 1.35
    assert 0.8 < np.mean((own.lower <= known) & (known <= own.upper)) < 0.98


def test_no_method_of_the_blend_has_seen_its_hidden_values(tmp_path):
    def trial_of(table):
        series = read_series(logger_of(table, tmp_path))
        trial = fill_series(series, Filling(), QualityControl(check=False)).channels[0].fill.trial
        return trial.take(trial.rounds == 0)

    table = twins(0, 600)
    table.loc[[*range(100, 110), 300], "a"] = table.loc[400:420, "b"] = np.nan
    first = trial_of(table)
    table.loc[first.steps, "a"] += 100
    second = trial_of(table)
    assert len(first.steps) > 20 and (second.observed > first.observed).all()
    for name in ["by_method", "lost", "breaks", "activity"]:
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name))


def test_a_long_record_is_filled_alike_in_blocks(fill, monkeypatch):
    table = twins(0, 1500)
    table.loc[[*range(480, 530), *range(995, 1001), 1000, 1400], "a"] = table.loc[:700, "b"] = np.nan
    whole = fill(table, "linear")
    monkeypatch.setattr(filling, "BLOCK_STEPS", 500)
    monkeypatch.setattr(filling, "_MARGIN_STEPS", 100)
    assert whole.a_filled.sum() == 57 and fill(table, "linear").a.equals(whole.a)
    assert fill(table).a_filled.equals(whole.a_filled)


def test_two_campaigns_are_filled_and_the_pause_is_not(fill):
    weeks = [twins(seed, 168).assign(time=hours(168, start=f"{2021 + seed}-07-01")) for seed in (0, 1)]
    filled = fill(pd.concat(weeks).drop(index=[80, 81]))
    assert len(filled) == 336 and filled.a_filled.sum() == 4 and filled.a.notna().all()


def test_a_directions_interval_runs_clockwise_through_north(fill):
    wind, is_gap = np.random.default_rng(0).normal(0, 8, 900).round() % 360, np.arange(900) % 9 == 5
    filled = fill({"time": hours(900), "WD": np.where(is_gap, np.nan, wind)})[is_gap]
    width = (filled.WD_upper - filled.WD_lower) % 360
    assert (
        width.between(15, 45).all() and 0.8 < np.mean((wind[is_gap] - filled.WD_lower) % 360 <= width) < 0.98
    )


def test_earlier_fills_stay_flagged_and_are_not_learnt_from(fill):
    table = twins(0, 300)[["time", "a"]]
    table.loc[100:104, "a"] = np.nan
    first = fill(table, "linear")
    again = fill(first.assign(a=first.a + 50 * first.a_filled), "linear")
    assert again.a_filled.equals(first.a_filled) and set(again.a_flag[100:105]) == {"filled at the source"}
    np.testing.assert_allclose(again.a, first.a + 50 * first.a_filled)


@pytest.mark.parametrize("seed", range(20))
def test_any_record_keeps_its_readings_and_gives_each_gap_a_fill_or_a_reason(fill, seed):
    random = np.random.default_rng(seed)
    count, step = random.choice([14, 40, 300]), random.choice(["min", "h", "5h", "D", "30D"])
    walk = random.normal(size=count).cumsum()
    kinds = {
        "walk": walk * 10.0 ** random.integers(-9, 9),
        "coarse": walk.round(-1),
        "Rg": walk.clip(0),
        "WD": walk * 50 % 360,
        "stem_um": walk + 500 * (np.arange(count) > count / 2),
        "rain": (walk > 2) * 1.0,
    }
    table = pd.DataFrame({name: kinds[name] for name in random.choice(list(kinds), 3)})
    table = table.mask(
        random.random((count // 2, table.shape[1])).repeat(2, 0) < random.choice([0.05, 0.2, 0.6])
    )
    try:
        filled = fill(table.assign(time=hours(count, step)), random.choice(["auto", "auto", "mdc", "knn"]))
    except InputError as error:
        assert "sound values" in str(error)
        return
    for name in table.dropna(axis=1, how="all"):
        is_gap, is_filled = table[name].isna(), filled[f"{name}_filled"] == 1
        np.testing.assert_allclose(filled[name][~is_gap], table[name][~is_gap], rtol=1e-12)
        assert (is_filled == (is_gap & filled[name].notna())).all()
        assert filled[f"{name}_flag"][is_gap & ~is_filled].notna().all()
        lower, upper = filled[f"{name}_lower"][is_filled], filled[f"{name}_upper"][is_filled]
        assert np.isfinite([lower, upper]).all()
        assert name == "WD" or filled[name][is_filled].between(lower, upper).all()
