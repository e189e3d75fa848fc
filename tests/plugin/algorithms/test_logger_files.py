"""Loggers' own files, as paths and as the layers that QGIS makes of them."""

import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsVectorLayer
from support import logger_files as files
from support.files import report_text
from support.logger_files import AIR, FAULT, SAMPLES, TIMES, write
from support.processing import run


@pytest.fixture
def fill(tmp_path):
    def call(source, name="out.csv", **parameters):
        run(
            "fillgaps",
            INPUT=source,
            OUTPUT=tmp_path / name,
            **{"METHOD": "linear", "REPORT": None, **parameters},
        )
        return pd.read_csv(tmp_path / name)

    return call


def assert_is_filled(table, field, channels):
    np.testing.assert_allclose(table[field], AIR, atol=0.5)
    assert np.flatnonzero(table[f"{field}_filled"]).tolist() == [FAULT]
    assert sum(name.endswith("_filled") for name in table) == channels


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_is_filled_by_default_and_its_result_reads_alike(fill, tmp_path, name):
    lines, field, _, channels = SAMPLES[name]
    first = fill(str(write(tmp_path / name, lines[:99] + lines[100:])))
    np.testing.assert_allclose(first[field], AIR, atol=0.5)
    assert first[f"{field}_filled"].sum() == 2
    again = fill(str(tmp_path / "out.csv"), "again.csv")
    assert len(again) == len(AIR) and sum(name.endswith("_filled") for name in again) == channels


@pytest.mark.parametrize(
    ("name", "options", "time", "air"),
    [
        ("ridge.dat", "", 0, 2),
        ("ridge.dat", "skipLines=1", 0, 2),
        ("ridge.dat", "skipLines=4&useHeader=No", 0, 2),
        ("data_94184102_0.csv", "delimiter=;", 1, 5),
        ("data_94184102_0.csv", None, 1, 5),
        ("hoboware.csv", "", 1, 2),
        ("hoboconnect.csv", None, 1, 2),
        ("z6.csv", None, 0, 1),
        ("ameriflux.csv", None, 0, 2),
    ],
)
def test_a_layer_with_a_wrong_header_is_read_by_the_names_that_qgis_shows(
    fill, tmp_path, name, options, time, air
):
    lines, field, *_ = SAMPLES[name]
    path = write(tmp_path / name, lines)
    address = (
        (str(path), "log", "ogr")
        if options is None
        else (f"{path.as_uri()}?geomType=none&{options}", "log", "delimitedtext")
    )
    layer = QgsVectorLayer(*address)
    shown = layer.fields().names()
    assert_is_filled(fill(layer, TIME_FIELD=[shown[time]], CHANNELS=[shown[air]]), field, 1)


def test_a_port_with_two_measurements_is_told_apart_as_qgis_names_them(fill, tmp_path):
    lines = ["z6-00001,Port1,Port1,Port1", *files.zentra()[1:]]
    layer = QgsVectorLayer(str(write(tmp_path / "z6.csv", lines)))
    assert "°C Soil Temperature (Port1) (2)_filled" in fill(layer, CHANNELS=layer.fields().names()[3:])


def test_a_filtered_layer_is_still_known_as_a_loggers_file(fill, tmp_path):
    layer = QgsVectorLayer(str(write(tmp_path / "data.csv", files.tms())))
    layer.setSubsetString("field_3 = '4'")
    assert_is_filled(fill(layer), "T3", 4)


def test_a_geopackage_of_results_has_the_same_channels(fill, tmp_path):
    path = write(tmp_path / "data.csv", files.tomst_with_one_probe(range(5000, 5144)))
    run("fillgaps", INPUT=str(path), OUTPUT=tmp_path / "first.gpkg", METHOD="linear", REPORT=None)
    again = fill(str(tmp_path / "first.gpkg"))
    assert [name for name in again if name.endswith("_filled")] == ["T1_filled", "radius_um_filled"]


def test_a_plain_table_starts_where_qgis_was_told(fill, tmp_path):
    lines = ["site,ridge", "time,other", *(f"{time},{air}" for _, (time, air, _) in files.rows(""))]
    address = f"{write(tmp_path / 'log.txt', lines).as_uri()}?geomType=none&skipLines=2&useHeader=No"
    assert_is_filled(fill(QgsVectorLayer(address, "log", "delimitedtext")), "field_2", 1)


def test_the_report_tells_the_format_units_faults_and_pauses(fill, tmp_path):
    lines, page = files.toa5(), {"REPORT": tmp_path / "report.html"}
    later = [line.replace("2023-", "2024-") for line in lines[4:]]
    assert len(fill(str(write(tmp_path / "ridge.dat", lines + later)), **page)) == 2 * len(TIMES)
    text = report_text(page)
    assert (
        "a Campbell Scientific TOA5 file" in text
        and "“AirTC_Avg” (Deg C)" in text
        and "2 in “AirTC_Avg”" in text
    )
    assert "no rows from 2023-06-16 23:30 to 2024-06-14 00:00" in text
