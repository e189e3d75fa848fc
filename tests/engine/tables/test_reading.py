"""Tables as people really save them."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreststock.common.errors import InputError
from foreststock.common.inputs import CopiedLayer, TableInput, TableOutput
from foreststock.engine.tables.points import locate
from foreststock.engine.tables.reading import read_table
from foreststock.engine.tables.table import Table
from foreststock.engine.tables.writing import write_table

ROWS = [
    ["plot", "species", "volume"],
    ["007", "落叶松", "1234.5"],
    ["12345678901234567890", "Pin, sylvestre", "NA"],
    ["9", "Épicéa", "0"],
]


def read(path, text, encoding="utf-8", declared=""):
    path.write_bytes(text.encode(encoding))
    return read_table(TableInput(str(path), encoding=declared))


def assert_is_the_table(table):
    table = table.typed()
    assert list(table.labels("PLOT")) == ["007", "12345678901234567890", "9"]
    assert list(table.labels("species")) == [row[1] for row in ROWS[1:]]
    np.testing.assert_array_equal(table.numbers("Volume"), [1234.5, np.nan, 0])


@given(
    separator=st.sampled_from(",;\t|"),
    number=st.sampled_from(["1234.5", "1234,5", "1,234.5", "1.234,5", "1 234,5", " 1234.50 ", "1.2345E+03"]),
    blank=st.sampled_from(["", "NA", "n/a", "-"]),
    title=st.sampled_from(["", "Inventory 2020\n", "Plots, north block\nsaved by the crew\n\n", "sep=;\n"]),
    gap=st.booleans(),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gb18030"]),
)
def test_ordinary_ways_of_saving_give_the_same_table(
    tmp_path_factory, separator, number, blank, title, gap, newline, encoding
):
    rows = [[{"1234.5": number, "NA": blank}.get(cell, cell) for cell in row] for row in ROWS]
    lines = [separator.join(f'"{cell}"' if separator in cell else cell for cell in row) for row in rows]
    text = title + (f"\n\n{separator * 2}\n" if gap else "\n").join(lines) + "\n\n"
    declared = "" if encoding.startswith("utf-8") else encoding
    assert_is_the_table(
        read(tmp_path_factory.mktemp("csv") / "t.csv", text.replace("\n", newline), encoding, declared)
    )


def test_a_spreadsheet_with_a_title_and_a_total(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Inventory"], [], ROWS[0], [*ROWS[1][:2], 1234.5], [], *ROWS[2:], ["Total", None, 1234.5]]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    table = read_table(TableInput(str(tmp_path / "t.xlsx")))
    assert_is_the_table(table)
    assert table.row_name(2) == "row 7 (plot 9)"


@pytest.mark.parametrize(
    ("text", "encoding", "declared", "message"),
    [
        ("v,s\n1,落叶松\n", "gbk", "", "not UTF-8 text. Set ENCODING"),
        ("v,s\n1,Épicéa\n", "utf-8", "cp1252", "is UTF-8"),
        ("v,s\n1,a\n", "utf-16-le", "", "garbled"),
        ('n,v\n1,"1,234"\n2,"2,500"\n', "utf-8", "", "row 2: “1,234” could hold a decimal mark"),
        ("n;v\n1,5;1.234\n2,5;2.500\n", "utf-8", "", "“1.234” could hold"),
        ("n;v\n1;1,5\n2;2.5\n", "utf-8", "", "row 3: “2.5” has another decimal mark"),
        ("n,v\n1,1\n2,2,5\n", "utf-8", "", "row 3, has more cells"),
        ("n,v,s\n1,25.5,a\n2,2", "utf-8", "", "cut short"),
        ("v,v\n1,2\n", "utf-8", "", "more than one field called “v”"),
        ("1,2\n3,4\n", "utf-8", "", "no header row"),
        ("", "utf-8", "", "empty"),
    ],
)
def test_doubt_is_never_settled_silently(tmp_path, text, encoding, declared, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / "t.csv", text, encoding, declared).numbers("v")


def test_an_accent_is_the_same_however_it_is_composed(tmp_path):
    table = read(tmp_path / "t.csv", "n,espe\u0300ce\n1,He\u0302tre\n2,Hêtre\n")
    assert list(table.labels("espèce")) == ["Hêtre", "Hêtre"]


@pytest.mark.parametrize("part", ["shp", "dbf"])
def test_a_copy_is_checked_against_the_file_that_it_came_from(tmp_path, part):
    shapes, copy = tmp_path / "plots.shp", tmp_path / "copy.gpkg"
    plots = locate(Table("plots", pd.DataFrame({"x": np.arange(50.0), "y": 5.0})), "x", "y", "EPSG:32633")
    write_table(plots, TableOutput(str(shapes), "ESRI Shapefile"))
    write_table(plots, TableOutput(str(copy)))
    source = TableInput(str(copy), "plots", origin=str(shapes), copied=CopiedLayer(str(shapes)))
    assert len(read_table(source)) == 50
    cut = shapes.with_suffix(f".{part}")
    cut.write_bytes(cut.read_bytes()[:-5])
    for one in source, TableInput(str(shapes)):
        with pytest.raises(InputError, match="“plots” is cut short or damaged"):
            read_table(one)
    if part == "dbf":
        cut.write_bytes(cut.read_bytes()[:40])
        with pytest.raises(InputError, match=r"“plots\.dbf” cannot be read"):
            read_table(source)
