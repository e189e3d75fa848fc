"""Gap filling."""

import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsApplication, QgsProcessingException
from support.files import report_text, table_of
from support.processing import Log, run
from support.sensor_trials import STATIONS, squared_errors, with_gaps
from support.worker import need_torch

from foreststock.common.choices import FILL_METHODS
from foreststock.engine.synthetic.logger import logger_table

CHANNELS = ["stem_mm", "air_c", "soil_moisture", "light_w_m2", "wind_m_s"]
TIMES = pd.date_range("2024-03-11", periods=72, freq="h")
RAMP = np.where(np.arange(72) % 9 == 4, np.nan, np.arange(72.0))


@pytest.fixture
def fill(tmp_path):
    def call(columns, log=None, **parameters):
        parameters = {"METHOD": "linear", "REPORT": None, **parameters}
        run(
            "fillgaps",
            log,
            INPUT=table_of(tmp_path / "in.csv", **columns),
            OUTPUT=tmp_path / "out.csv",
            **parameters,
        )
        return pd.read_csv(tmp_path / "out.csv")

    return call


@pytest.mark.parametrize("method", FILL_METHODS)
def test_every_method_keeps_flags_joins_and_bounds(fill, tmp_path, method):
    if method == "l2":
        need_torch()
    gappy, truth = (logger_table(40, has_gaps=has_gaps).frame for has_gaps in (True, False))
    filled = fill(gappy.fillna(-9999), METHOD=method, REPORT=tmp_path / "report.html")
    for name in CHANNELS:
        is_gap = gappy[name].isna()
        assert (filled[name] == gappy[name])[~is_gap].all() and (filled[f"{name}_filled"] == is_gap).all()
        assert filled[name].between(gappy[name].min(), gappy[name].max()).all()
        assert (
            filled[name].diff().abs()[is_gap != is_gap.shift()].max() <= 1.5 * truth[name].diff().abs().max()
        )
    light = squared_errors(truth, gappy, filled, ["light_w_m2"])
    assert light[0] < 0.3 * light[1] or method == "linear"
    assert all(
        words in report_text({"REPORT": tmp_path / "report.html"}) for words in ["MASE", FILL_METHODS[method]]
    )


def test_l2s_parts_can_be_switched_off(fill):
    need_torch()
    gappy = logger_table(20).frame
    off = {"METHOD": "l2", "LRTC": False, "CONVOLUTIONS": 0, "LSTM_LAYERS": 1, "ATTENTION": False}
    bare, variant = fill(gappy, **off), fill(gappy, **off, NETWORK="skip")
    is_filled = (bare.light_w_m2_filled == 1) & (variant.light_w_m2_filled == 1)
    linear, bare, variant = (table.light_w_m2[is_filled] for table in (fill(gappy), bare, variant))
    assert len(bare) > 50 and not bare.equals(linear) and not variant.equals(bare)


@pytest.mark.parametrize(
    "columns",
    [
        {"t": TIMES.strftime(spelling)}
        for spelling in [
            "%Y-%m-%dT%H:%M:%SZ",
            "%d.%m.%Y %H:%M",
            "%m/%d/%y %I:%M %p",
            "%Y/%m/%d %H:%M:%S.000",
            "%d-%b-%Y %H:%M",
            "%B %d, %Y %H:%M",
            "%Y年%m月%d日%H时%M分",
            "%Y%m%d%H%M",
        ]
    ]
    + [
        {"t": TIMES.tz_localize("UTC").tz_convert("America/Denver")},
        {"t": TIMES.to_julian_date() - 2_415_018.5},
        {"Year": TIMES.year, "DoY": TIMES.day_of_year, "Hour": TIMES.hour * 100},
        {"year": TIMES.year, "month": TIMES.month, "day": TIMES.day, "hour": TIMES.hour},
        {"Date": TIMES.strftime("%d/%m/%Y"), "Time": TIMES.strftime("%H:%M")},
    ],
)
def test_times_however_they_are_written(fill, columns):
    shuffled = pd.DataFrame({**columns, "v": RAMP}).drop(index=[20, 21]).sample(frac=1, random_state=0)
    filled = fill(shuffled, TIME_FIELD="t" if "t" in columns else None)
    assert list(pd.to_datetime(filled["t" if "t" in columns else "time"])) == list(TIMES)
    np.testing.assert_allclose(filled.v, np.arange(72))


def test_day_and_month_are_never_guessed(fill):
    columns = {"time": (TIMES - pd.Timedelta(days=7)).strftime("%d/%m/%Y %H:%M"), "v": RAMP}
    with pytest.raises(QgsProcessingException, match="“04/03/2024” could be more than one date"):
        fill(columns)
    assert fill(columns, DATE_ORDER="dmy").time[0] == "2024-03-04 00:00:00"


@pytest.mark.parametrize(
    ("slip", "words"), [("soon", "row 12.*is not a time"), ("1924-03-11 10:00", "row 12.*steps")]
)
def test_a_bad_time_is_named(fill, slip, words):
    with pytest.raises(QgsProcessingException, match=words):
        fill({"time": np.where(np.arange(72) == 10, slip, TIMES.astype(str)), "v": RAMP})


def test_an_hour_that_repeats_keeps_both_its_values(fill):
    log = Log()
    filled = fill({"time": TIMES.insert(2, TIMES[2]), "v": np.insert(RAMP, 2, 2.5)}, log)
    assert filled.v[:6].tolist() == [0, 1, 2.5, 2, 3, 4] and "clocks go back" in log.text


@pytest.mark.telling
def test_stations_fill_each_other_within_their_own_records(fill):
    truth = logger_table(30, has_gaps=False).frame[["time", "soil_moisture"]]
    both = pd.concat([truth.assign(site="A"), truth[48:].assign(site="B").drop(index=range(300, 360))])
    filled = fill(both, STATION_FIELD="site", METHOD="auto").query("site == 'B'")
    np.testing.assert_allclose(filled.soil_moisture, truth.soil_moisture[48:], atol=1.5)
    with pytest.raises(QgsProcessingException, match="STATION_FIELD"):
        fill(both.assign(soil_moisture=np.arange(len(both))))


def test_wind_turns_through_north(fill):
    filled = fill({"time": TIMES, "Wind_Dir": (RAMP * 5 + 341) % 360})
    np.testing.assert_allclose(filled.Wind_Dir, (np.arange(72) * 5 + 341) % 360, atol=0.01)


def test_auto_beats_interpolation_at_tharandt(data, fill):
    table, gappy = with_gaps(data, "de-tha", 0)
    half = len(table) // 3
    ours, linear = squared_errors(
        table[:half], gappy[:half], fill(gappy[:half], METHOD="auto"), STATIONS["de-tha"][2]
    )
    assert np.exp(np.log(ours / linear).mean() / 2) < 0.55


@pytest.mark.parametrize("name", ["fillgaps", "growth"])
def test_the_group_keeps_its_released_id(name):
    assert QgsApplication.processingRegistry().algorithmById(f"foreststock:{name}").groupId() == "sensors"


@pytest.mark.telling
def test_the_sensor_study_refuses_a_short_record_before_it_fills(tmp_path):
    path = table_of(tmp_path / "s.csv", time=TIMES, stem=RAMP)
    with pytest.raises(QgsProcessingException, match=r"“stem” has .* observed values 2 hours apart"):
        run("sensorstudy", INPUT=path, TARGET="stem", HORIZON=2, LOOKBACK=2, RIVALS=False)


def test_a_fills_report_gives_its_own_methods_and_no_mape_near_zero(fill, tmp_path):
    page = {"REPORT": tmp_path / "report.html"}
    fill({"time": TIMES, "v": RAMP, "rare": np.where(RAMP < 3, RAMP, np.nan)}, CHANNELS="v,rare", **page)
    text = report_text(page)
    assert (
        "filled by linear interpolation" in text and "too few readings (rare)" in text and "LRTC" not in text
    )
    assert "MAPE is blank" in text and "Another look at measures of forecast accuracy" in text
