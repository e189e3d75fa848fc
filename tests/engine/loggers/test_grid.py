"""Steps, campaigns and stray times."""

import numpy as np
import pandas as pd
import pytest

from foreststock.common.errors import InputError
from foreststock.common.inputs import Logger, TableInput
from foreststock.engine.loggers.series import read_series
from foreststock.engine.runtime import feedback


@pytest.fixture
def read(tmp_path):
    def call(*stretches, **columns):
        times = pd.DatetimeIndex(np.concatenate(stretches))
        columns = columns or {"air": np.sin(np.arange(len(times))).round(2)}
        pd.DataFrame({"time": times, **columns}).to_csv(tmp_path / "log.csv", index=False)
        return read_series(Logger(TableInput(str(tmp_path / "log.csv"))))

    return call


def stretch(start, rows, step="h"):
    return pd.date_range(start, periods=rows, freq=step)


@pytest.mark.parametrize("seed", range(6))
def test_campaigns_keep_their_true_times_on_a_short_grid(read, seed):
    rng = np.random.default_rng(seed)
    step = pd.Timedelta(["10min", "1h", "1D"][seed % 3])
    starts = [pd.Timestamp(f"{year}-05-01") + int(rng.integers(50)) * step for year in range(2015, 2021)]
    campaigns = [stretch(start, rng.integers(30, 60), step) for start in starts]
    series = read(*campaigns)
    assert (series.times(series.slots) == np.concatenate(campaigns)).all()
    assert np.flatnonzero(series.is_running).tolist() == series.slots.tolist()
    days = np.diff(series.pauses).ravel() * step / pd.Timedelta("1D")
    assert len(days) == 5 and days.min() >= 7 and days.max() < 14
    true_steps = (series.seconds - series.start) / series.step
    assert not ((true_steps - series.slots) % series.period).any()


@pytest.mark.parametrize(
    ("rows", "days_without", "pauses"), [(24 * 7, 13, 0), (24 * 7, 15, 1), (24 * 40, 62, 0), (24 * 40, 63, 1)]
)
def test_a_pause_is_longer_than_two_months_or_than_the_logged_time(read, rows, days_without, pauses):
    first = stretch("2022-03-01", rows)
    assert len(read(first, first + pd.Timedelta(days=days_without, hours=rows)).pauses) == pauses


@pytest.mark.parametrize(
    ("start", "rows"), [("2032-03-02", 1), ("2022-04-20", 2), ("1970-01-01", 300), ("2000-01-01 00:07", 50)]
)
def test_a_stray_time_or_a_reset_clock_is_no_campaign(read, start, rows):
    with pytest.raises(InputError, match=f"row 102: {start[:10]}.* reset of the logger's clock"):
        read(stretch("2010-03-01" if rows == 50 else "2022-03-01", 100), stretch(start, rows))


@pytest.mark.parametrize(("short", "long"), [(200, 50), (50, 200)])
def test_an_interval_that_grows_by_a_whole_factor_leaves_gaps(read, short, long):
    stretches = stretch("2022-03-01", short, "10min"), stretch("2022-03-03", long, "30min")
    with feedback.collecting_warnings() as warnings:
        series = read(*stretches)
    assert series.step == 600 and (series.times(series.slots) == np.concatenate(stretches)).all()
    assert f"From row {short + 2}" in warnings[0] and "interval of 30 minutes" in warnings[0]
    with pytest.raises(InputError, match="amounts of “rain” cannot be compared"):
        read(*stretches, rain=(np.arange(250) % 9 == 0) * 0.2)


def test_intervals_that_share_no_step_are_refused(read):
    with pytest.raises(InputError, match="row 102: from here the logging interval is 15 minutes"):
        read(stretch("2022-03-01", 100, "10min"), stretch("2022-03-02", 100, "15min"))


def test_a_short_burst_is_averaged_with_a_warning(read):
    with feedback.collecting_warnings() as warnings:
        series = read(stretch("2022-03-01", 20, "1min"), stretch("2022-03-01 01:00", 300))
    assert (series.step, len(series.readings), len(series.values)) == (3600, 320, 301)
    assert "interval of 1 minute," in warnings[0]


@pytest.mark.parametrize("seconds", [10, 90, 3600])
def test_the_step_is_found_where_most_rows_are_missing(read, seconds):
    times = stretch("2022-03-01", 600, f"{seconds}s")
    assert read(times[np.random.default_rng(0).random(600) < 0.35]).step == seconds


def test_the_grid_goes_through_most_rows(read):
    series = read(stretch("2022-03-01 08:22", 1), stretch("2022-03-01 09:00", 50))
    assert series.times(np.array(1)) == np.datetime64("2022-03-01T09:00")


def test_rows_within_a_second_are_not_taken_for_stations(read):
    with pytest.raises(InputError, match="several rows a second"):
        read(stretch("2022-03-01", 300, "100ms"))
