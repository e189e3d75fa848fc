"""Quality control of a file with two stations, and its report."""

import numpy as np
import pandas as pd
import pytest
from support.citations import methods_of, written
from support.faults import made_up
from support.files import report_table, table_of

from foreststock.common.errors import InputError
from foreststock.common.inputs import Logger, QualityControl, ReportOutput, TableInput
from foreststock.engine.loggers.quality import check_quality
from foreststock.engine.loggers.series import read_series
from foreststock.engine.report.document import Report
from foreststock.engine.report.loggers.quality import add_quality, describe_quality
from foreststock.engine.runtime import staging

ROWS = 400  # of each station


@pytest.fixture
def series(tmp_path):
    air, stem = (np.tile(made_up(what)[:ROWS], 2) for what in ("air", "stem"))
    air[[50, 60]], air[ROWS + 100 : ROWS + 130] = 85, air[ROWS + 99]
    stem[ROWS + 200 :] -= 900
    times = np.tile(pd.date_range("2022-05-01", periods=ROWS, freq="60min"), 2)
    path = table_of(
        tmp_path / "log.csv", time=times, site=np.repeat(["a", "b"], ROWS), Tair=air, pine_um=stem
    )
    return read_series(Logger(TableInput(str(path)), station_field="site"))


def test_the_report_counts_each_stations_flags_and_dates_the_jump(series, tmp_path):
    quality, report = check_quality(series, QualityControl()), Report("Quality", "")
    add_quality(report, series, quality)
    describe_quality(report.methods, series, quality, QualityControl())
    with staging.transaction():
        report.write(ReportOutput(str(page := tmp_path / "report.html")))
    counts = report_table(page, "flagged readings")[["Impossible", "Stuck", "Jump"]]
    assert counts.to_numpy().tolist() == [[2, 0, 0], [0, 0, 0], [0, 30, 0], [0, 0, 1]]
    jump = report_table(page, "runs of flagged").loc["b: pine_um"]
    assert jump["From"] == "2022-05-09 08:00" and float(jump["Jump"]) == pytest.approx(-900, abs=15)
    assert "In all, 32 readings were rejected" in methods_of(page)


def test_the_methods_say_what_was_not_checked(series):
    for settings, words in [
        (QualityControl(unchecked=["tair"]), "“a: Tair” and “b: Tair” were not checked"),
        (QualityControl(check=False), "The readings were not checked"),
    ]:
        assert words in written(describe_quality, series, check_quality(series, settings), settings)


def test_an_unknown_channel_to_leave_unchecked_is_refused(series):
    with pytest.raises(InputError, match="no field “oak”"):
        check_quality(series, QualityControl(unchecked=["oak"]))
