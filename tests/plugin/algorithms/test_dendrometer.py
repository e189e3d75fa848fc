"""Dendrometers in QGIS. The engine's tests have the known answers."""

import pandas as pd
import pytest
from qgis.core import QgsVectorLayer
from support.files import report_text, table_of
from support.processing import frame_of, run
from support.stems import stem_record

from foreststock.processing_provider import outputs


def test_a_long_table_runs_as_it_is(data, tmp_path):
    path = data / "loetschental/radius_2008_2010.csv"
    result = run("dendrometer", INPUT=path, OUTPUT=tmp_path / "series.csv")
    steps, logged = pd.read_csv(result["OUTPUT"], low_memory=False), pd.read_csv(path)
    pd.testing.assert_series_equal(steps.reading, logged.value, check_names=False)
    # The spikes of 2008 reach 3,000 µm, and the sensor was reset by 2,000 µm in June 2010.
    assert steps.maximum[steps.time < "2009"].max() < 2500 and steps.corrected.diff().abs().max() < 600
    seasons, days = frame_of(result["SEASONS"]).set_index("year"), frame_of(result["DAILY"])
    assert result["TREES"] == 1 and set(seasons.tree) == {"LOT_N13Ad_S1"} and len(days) == 1096
    assert seasons.growth_recorded[2008] == pytest.approx(1100, abs=150)
    assert "Knüsel et al. 2021" in report_text(result)


def test_a_long_temporary_table_is_a_file_and_not_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(outputs, "_MAX_MEMORY_ROWS", 100)
    path = table_of(tmp_path / "stem.csv", **stem_record("2022-06-01", "2022-06-21")[["time", "size"]])
    result = run("dendrometer", INPUT=path, REPORT=None)
    assert result["OUTPUT"].endswith(".gpkg") and len(frame_of(result["OUTPUT"])) == 480
    assert isinstance(result["DAILY"], QgsVectorLayer) and frame_of(result["DAILY"]).growth.max() == 20
