"""What drives a stem's growth."""

import pandas as pd
from support.files import report_text, table_of
from support.processing import Log, frame_of, run
from support.worker import need_torch

from foreststock.engine.synthetic.logger import logger_table

CHANNELS = ["stem_mm", "air_c", "soil_moisture", "light_w_m2", "wind_m_s"]


def test_growth_finds_the_known_drivers_and_ignores_a_reset(tmp_path):
    need_torch()
    frame, log = logger_table().frame, Log()
    frame.loc[3000:, "stem_mm"] -= 5
    result = run("growth", log, INPUT=table_of(tmp_path / "s.csv", **frame), TARGET="stem_mm")
    drivers = frame_of(result["IMPORTANCE"]).set_index("driver").mean_abs_shap.drop("its own recent change")
    assert list(drivers.index[:2]) == ["soil_moisture", "air_c"] and drivers.iloc[2] < drivers.iloc[1] / 2
    assert result["RMSE"] < 0.2 * result["PERSISTENCE_RMSE"] < 0.03 and "1 jumps" in log.text
    assert "Steady trend" in report_text(result)


def test_growth_has_not_seen_the_future(tmp_path):
    need_torch()
    frame, forecasts = logger_table(40).frame, []
    plain = {
        "LSTM_LAYERS": 1,
        "FEATURE_ATTENTION": False,
        "TEMPORAL_ATTENTION": False,
        "REPORT": None,
        "IMPORTANCE": None,
    }
    for _ in range(2):
        path = table_of(tmp_path / "s.csv", **frame)
        run("growth", INPUT=path, TARGET="stem_mm", JUMP=9, OUTPUT=tmp_path / "f.csv", **plain)
        forecasts.append(pd.read_csv(tmp_path / "f.csv", parse_dates=["time"]).set_index("time").predicted)
        frame.loc[600:, CHANNELS] += 1
    is_same = forecasts[0] == forecasts[1]
    assert is_same[: frame.time[623]].all() and not is_same[frame.time[624] :].any()


def test_growth_beats_persistence_at_loetschental(data):
    need_torch()
    result = run(
        "growth",
        INPUT=data / "loetschental/hourly.csv",
        TIME_FIELD="time",
        TARGET="stem_diameter_mm",
        REPORT=None,
        IMPORTANCE=None,
    )
    assert result["RMSE"] < result["PERSISTENCE_RMSE"]
