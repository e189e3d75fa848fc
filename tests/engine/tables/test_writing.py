import numpy as np
import pandas as pd
import pytest

from foreststock.common.inputs import TableInput, TableOutput
from foreststock.engine.geo import ogr
from foreststock.engine.tables.points import locate
from foreststock.engine.tables.reading import read_table
from foreststock.engine.tables.table import Table
from foreststock.engine.tables.writing import write_table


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
