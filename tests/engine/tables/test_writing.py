import numpy as np
import pandas as pd
import pytest

from foreststock.common.errors import InputError
from foreststock.common.inputs import TableInput, TableOutput
from foreststock.engine.geo import ogr
from foreststock.engine.tables.points import locate
from foreststock.engine.tables.reading import read_table
from foreststock.engine.tables.table import Table
from foreststock.engine.tables.writing import check_writable, write_table


@pytest.mark.parametrize(("name", "driver"), [("it's.gpkg", "GPKG"), ("plots.shp", "ESRI Shapefile")])
def test_ogr_reads_back_what_was_written(tmp_path, name, driver):
    columns = {"x": [1.5, np.nan, 30], "y": [2.5, 5, 40], "fid": [7, 7, 8], 'a "b"': ["落叶松", None, "it's"]}
    path = str(tmp_path / name)
    write_table(locate(Table("t", pd.DataFrame(columns)), "x", "y", "EPSG:32633"), TableOutput(path, driver))
    table = read_table(TableInput(path))
    np.testing.assert_array_equal([table.numbers("x"), table.numbers("fid")], [columns["x"], columns["fid"]])
    assert list(table.labels('a "b"')) == ["落叶松", "", "it's"] and "33N" in table.crs
    assert [shape and shape.GetPoint_2D() for shape in table.geometries()] == [(1.5, 2.5), None, (30, 40)]
    dataset = ogr.Open(path)
    layer = dataset.GetLayer(0)
    layer.SetSpatialFilterRect(20, 20, 50, 50)
    assert [feature["y"] for feature in layer] == [40]


def test_a_geopackage_has_a_version_that_the_oldest_qgis_knows(tmp_path):
    write_table(Table("t", pd.DataFrame({"a": [1]})), TableOutput(str(tmp_path / "t.gpkg")))
    assert int.from_bytes((tmp_path / "t.gpkg").read_bytes()[60:64], "big") == 10200  # SQLite's user_version


def wide_table(fields):
    names = ["x", "y", *(f"p{number}" for number in range(fields - 2))]
    return locate(Table("t", pd.DataFrame(np.full((2, fields), 1.5), columns=names)), "x", "y", "EPSG:32633")


@pytest.mark.parametrize(("name", "driver", "fields"), [("t.gpkg", "GPKG", 1998), ("t.csv", "CSV", 2020)])
def test_the_widest_tables_are_written_whole(tmp_path, name, driver, fields):
    table = wide_table(fields)
    write_table(table, TableOutput(str(tmp_path / name), driver))
    assert read_table(TableInput(str(tmp_path / name))).fields == table.fields


@pytest.mark.parametrize("driver", ["GPKG", "ESRI Shapefile", "XLSX", "GeoJSON"])
def test_one_more_field_is_answered_with_csv(tmp_path, driver):
    with pytest.raises(InputError, match=r"“wide” would have 1,999 fields.* Save the table as \.csv"):
        write_table(wide_table(1999), TableOutput(str(tmp_path / "wide"), driver))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("driver", "fields", "message"),
    [
        ("ESRI Shapefile", ["ten_bytes_", "volume_m3_ha"], r"short: volume_m3_ha\. Use \.gpkg"),
        ("ESRI Shapefile", ["蓄积量", "林分蓄积"], "short: 林分蓄积"),
        ("GPKG", ["Age", "Ära", "ära", "age"], r"only in case: Age, age\. Rename one"),
    ],
)
def test_names_that_a_format_cannot_hold_are_known_beforehand(driver, fields, message):
    with pytest.raises(InputError, match=message):
        check_writable(TableOutput("plots", driver), fields)
    check_writable(TableOutput("plots.csv", "CSV"), fields)


def test_a_long_csv_has_one_header_and_a_clock_in_every_row(tmp_path):
    times = pd.date_range("2000-01-01", periods=100_001, freq="3h")  # its last part is one midnight
    write_table(Table("t", pd.DataFrame({"time": times})), TableOutput(str(tmp_path / "t.csv"), "CSV"))
    assert (tmp_path / "t.csv").read_text("utf-8-sig").splitlines() == ["time", *times.astype(str)]
