"""Workbooks: their dates and times, and which sheet is meant."""

import datetime
import os

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.workbooks import make_workbook

from foreststock.common.errors import InputError
from foreststock.common.inputs import TableInput
from foreststock.engine.geo import gdal, ogr
from foreststock.engine.loggers.times import read_times
from foreststock.engine.tables.reading import read_table

EPOCH = datetime.datetime(1970, 1, 1)
TREES = [["plot", "dbh"], [1, 20.5], [2, 31]]
NOTES = [["Inventory of 2024"], ["Measured by the north crew"]]
CODES = [["code", "species"], [1, "fir"], [2, "oak"]]


def read(path, **settings):
    return read_table(TableInput(str(path), **settings))


@given(
    seconds=st.integers(0, 2 * 10**9),
    in_1904=st.booleans(),
    style=st.sampled_from(
        ["yyyy-mm-dd hh:mm:ss", "d.m.yyyy h:mm", "m/d/yy h:mm AM/PM", "[$-409]d-mmm-yy h:mm;@"]
    ),
)
def test_a_time_is_the_same_in_every_format_and_date_system(tmp_path_factory, seconds, in_1904, style):
    rows = [["time", "air"], [EPOCH + datetime.timedelta(seconds=seconds), 1]]
    path = make_workbook(tmp_path_factory.mktemp("book") / "t.xlsx", {"log": rows}, in_1904, {"A": style})
    assert read_times(read(path), ["time"], "auto").round() == [seconds]


@pytest.mark.parametrize("in_1904", [False, True])
@pytest.mark.parametrize("style", ["h:mm;@", "h:mm AM/PM", "[h]:mm"])
def test_a_day_number_beside_a_time_of_day(tmp_path, in_1904, style):
    day = 24_107 if in_1904 else 25_569  # 1 January 1970
    rows = [["day", "clock"], *([day, share] for share in (0, 0.0625, 0.75, 1))]
    table = read(make_workbook(tmp_path / "t.xlsx", {"log": rows}, in_1904, {"B": style}))
    assert list(read_times(table, ["day", "clock"], "auto") / 3600) == [0, 1.5, 18, 24]


def test_ods_dates_and_times_on_a_later_sheet(tmp_path):
    book = ogr.GetDriverByName("ODS").CreateDataSource(str(tmp_path / "t.ods"))
    book.CreateLayer("notes").CreateField(ogr.FieldDefn("Read me"))
    layer = book.CreateLayer("log")
    cells = {"day": "1970-01-02", "clock": "18:30:00", "both": "1970-01-02 18:30:00", "air": 1.5}
    for name, kind in zip(cells, (ogr.OFTDate, ogr.OFTTime, ogr.OFTDateTime, ogr.OFTReal)):
        layer.CreateField(ogr.FieldDefn(name, kind))
    feature = ogr.Feature(layer.GetLayerDefn())
    for name, value in cells.items():
        feature[name] = value
    layer.CreateFeature(feature)
    book = layer = None
    table = read(tmp_path / "t.ods")
    assert read_times(table, ["day", "clock"], "auto") == read_times(table, ["both"], "auto") == [42.5 * 3600]


@pytest.mark.parametrize(
    ("sheets", "settings"),
    [
        ({"empty": [], "trees": TREES}, {}),
        ({"notes": NOTES, "trees": TREES, "blank form": TREES[:1]}, {}),
        ({"codes": CODES, "trees": TREES}, {"wanted": ["DBH"]}),
        ({"2019": [TREES[0], [1, 9]], "2024": TREES}, {"layer": "2024"}),
    ],
)
def test_the_only_sheet_that_can_be_meant_is_read(tmp_path, sheets, settings):
    assert list(read(make_workbook(tmp_path / "t.xlsx", sheets), **settings).numbers("dbh")) == [20.5, 31]


def test_a_choice_of_sheets_is_left_to_the_user(tmp_path):
    path = make_workbook(tmp_path / "t.xlsx", {"notes": NOTES, "2019": TREES, "2024": TREES})
    with pytest.raises(InputError, match=r"could be meant: “2019”, “2024”.*t\.xlsx\|layername=2019"):
        read(path, wanted=["dbh"])
    book = openpyxl.load_workbook(path)
    book["2019"].sheet_state, book["2019"]["B2"] = "hidden", 9
    book.save(path)
    assert read(path).numbers("dbh")[0] == 20.5


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_a_workbook_that_is_cut_short_is_refused(tmp_path, suffix):
    path = make_workbook(tmp_path / "t.xlsx", {"trees": TREES})
    if suffix == "ods":
        gdal.VectorTranslate(str(tmp_path / "t.ods"), str(path), format="ODS")
    path = path.with_suffix(f".{suffix}")
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(InputError, match=f"t.{suffix}” cannot be"):
        read(path)
