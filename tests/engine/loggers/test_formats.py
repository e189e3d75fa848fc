"""Loggers' own files."""

import os
import random

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support import logger_files as files
from support.logger_files import AIR, FAULT, HOBO_AIR, SAMPLES, SOIL, TIMES, write

from foreststock.common.errors import InputError
from foreststock.common.inputs import Logger, TableInput
from foreststock.engine.loggers.kinds import Kind
from foreststock.engine.loggers.series import as_times, read_series
from foreststock.engine.loggers.units import unit_in_name
from foreststock.engine.runtime import feedback

GAPPY = np.where(np.arange(len(AIR)) == FAULT, np.nan, AIR)


@pytest.fixture
def read(tmp_path):
    def call(lines, name="log.csv", **settings):
        return read_series(Logger(TableInput(str(write(tmp_path / name, lines))), **settings))

    return call


def assert_is_the_air(series, field):
    np.testing.assert_array_equal(series.values[:, series.fields.index(field)], GAPPY)
    assert list(as_times(series.seconds)) == list(TIMES.to_numpy()) and series.faults[field].tolist() == [
        FAULT
    ]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_gives_its_readings_units_and_faults(read, name):
    lines, field, unit, count = SAMPLES[name]
    series = read(lines, name)
    assert_is_the_air(series, field)
    assert (series.units[field], len(series.fields)) == (unit, count)
    assert any(np.array_equal(column, SOIL) for column in series.values.T)


@pytest.mark.parametrize("name", SAMPLES)
def test_downloads_that_overlap_are_read_once(read, name):
    lines, field, *_ = SAMPLES[name]
    header = next(row for row, line in enumerate(lines) if line.lstrip('"')[0].isdigit())
    again = [line.lstrip("\ufeff") for line in lines[:header]]
    assert_is_the_air(read(lines[:90] + again + lines[70:], name), field)


@pytest.mark.parametrize(("first", "later"), [("AirTC_Avg", "RH"), ("Deg C", "Deg F")])
def test_a_download_with_other_fields_or_units_is_not_mixed_in(read, first, later):
    lines = files.toa5()
    with pytest.raises(
        InputError, match=f"row 9[23]: a new header has “{later}” where the first has “{first}”"
    ):
        read(lines[:90] + [line.replace(first, later) for line in lines[:4]] + lines[90:])


@pytest.mark.parametrize("code", ['"INF"', '"-INF"', "NaN", 7999, -7999, -2147483648])
def test_campbells_fault_codes(read, code):
    assert_is_the_air(read(files.toa5(code)), "AirTC_Avg")


def test_campbells_short_header_and_its_binary_files(read):
    lines = [
        '"TOACI1","Ridge","Half"',
        '"TMSTAMP","RECNBR","Air"',
        *(f'"{t}",{n},{v}' for n, (t, v, _) in files.rows("NAN")),
    ]
    assert read(lines).fields == ["Air"]
    with pytest.raises(InputError, match="Convert it to TOA5"):
        read(['"TOB1","Ridge"', "\0\1"], "ridge.dat")


def test_7999_is_a_reading_in_a_field_that_passes_it(read):
    lines = ["TOA5,x", "TIMESTAMP,stem", "TS,um", ",Smp", *(f"{t},{7900 + n}" for n, t in enumerate(TIMES))]
    assert read(lines).values[:, 0].tolist() == list(range(7900, 8044))


def test_a_row_that_lost_a_cell_does_not_shift_its_values(read):
    lines = files.zentra()
    lines[20] = lines[20].replace(f",{AIR[17]}", "", 1)
    with pytest.raises(InputError, match="row 21, is damaged"):
        read(lines)


def test_a_tms_with_decimal_commas_and_the_day_first(read):
    days = pd.date_range("2023-06-01", periods=len(AIR), freq="30min")  # which could be month first
    stamps = days.strftime("%d.%m.%Y %H:%M:%S").str.removesuffix(" 00:00:00")
    cells = [line.replace(".", ",").split(";", 2) for line in files.tms()]
    series = read(f"{n};{stamp};{rest}" for (n, _, rest), stamp in zip(cells, stamps))
    assert series.fields == ["T1", "T2", "T3", "moisture"] and as_times(series.seconds)[-1] == days[-1]
    np.testing.assert_array_equal(series.values[:, 2], GAPPY)


@pytest.mark.parametrize("nothing", [-200, 65336])
def test_a_thermologger_has_one_channel(read, nothing):
    assert read(files.tomst_with_one_probe([nothing] * len(AIR))).fields == ["T1"]


@pytest.mark.parametrize(("signals", "expected"), [([1279, 34000], [0, 8890]), ([12.5, 1300], [12.5, 1300])])
def test_a_dendrometers_counts_become_micrometres(read, signals, expected):
    series = read(files.tomst_with_one_probe(signals * 71 + [-200] * 2))
    assert series.fields == ["T1", "radius_um"] and series.values[:2, 1].tolist() == expected
    assert (series.units["radius_um"], series.kinds["radius_um"]) == ("µm", Kind.STEM)
    assert (
        series.faults["radius_um"].tolist() == [142, 143] and series.table.numbers("signal")[1] == signals[1]
    )


def test_a_tomst_file_keeps_a_header_that_was_added(read):
    series = read(["id;when;tz;air;a;b;stem;shake;err;", *files.tomst_with_one_probe(range(5000, 5144))])
    assert series.fields == ["air", "stem"] and series.values[0, 1] == 5000
    assert_is_the_air(series, "air")


def test_a_first_reading_is_never_taken_for_the_header(read):
    with pytest.raises(InputError, match="has no header row"):
        read(f"{time},{air}" for time, air in zip(TIMES, AIR))


def test_empty_lines_within_a_header(read):
    assert_is_the_air(read(f"{line}\r" for line in files.zentra()), "°C Air Temperature (Port1)")


def test_another_table_of_nine_columns_is_no_tomst_file(read):
    lines = [
        "id,time,depth,a,b,c,d,e,f",
        *(f"{n},{time},4,1.5,2.5,3.5,4,5,{n}" for n, time in enumerate(TIMES)),
    ]
    assert read(lines).fields == ["depth", *"abcdef"]


@pytest.mark.parametrize(
    ("header", "row", "unit"),
    [
        (
            '"#";"Date";"Time, GMT-05:00";"Temp, °F (LGR S/N: 7)";"Stopped"',
            "{n};{t:%m/%d/%y;%I:%M:%S %p};{v:.3f};",
            "°F",
        ),
        ("Date Time\tTemp (°C) c:1\tCoupler Detached", "{t:%d.%m.%y %H:%M:%S}\t{v}", "°C"),
        ('"Anz.","Datum Zeit, GMT+01:00","Temp., °C (LGR S/N: 7)"', "{n},{t:%d.%m.%Y %H:%M},{v}", "°C"),
        ('"#","Date Time, GMT+01:00","Temp, °C","Event, units (LGR S/N: 7)"', "{n},{t},{v},{n}", "°C"),
    ],
)
def test_hobowares_other_settings(read, header, row, unit):
    series = read([header, *(row.format(n=n + 1, t=t, v=v) for n, (t, v, _) in files.rows(-888.888))])
    (field,) = series.fields
    assert_is_the_air(series, field)
    assert series.units[field] == unit


def test_a_name_with_commas_may_have_been_split(read):
    series = read(
        files.hoboware(), time_field=["Date Time", "GMT+01:00"], channels=[*HOBO_AIR.split(", "), "field_4"]
    )
    assert series.fields == [HOBO_AIR, f"{HOBO_AIR} (2)"]


def test_two_records_side_by_side_do_not_share_the_first_ones_times(read):
    with pytest.raises(InputError, match="more than one field called “time”"):
        read(["time,a,time,b", *(f"{one},1,{other},2" for one, other in zip(TIMES, TIMES[1:]))])


@pytest.mark.parametrize("code", ["Sensor is not responding", "#VALUE!", "***"])
def test_zentras_error_texts(read, code):
    assert_is_the_air(read(files.zentra(code)), "°C Air Temperature (Port1)")


def read_workbook(path, sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append(line.split(","))
    book.save(path)
    return read_series(Logger(TableInput(str(path))))


def test_zentras_sheets_are_joined_without_the_raw_ones(tmp_path):
    lines = files.zentra()
    fewer = [line.rpartition(",")[0] for line in lines[:3] + lines[100:]]
    sheets = {
        "Processed Data Config 1": lines[:100],
        "Raw Data Config 1": lines,
        "Processed Data Config 2": fewer,
    }
    series = read_workbook(
        tmp_path / "z6.xlsx", {**sheets, "Processed Data Config 3": lines[:3], "Metadata": ["a,1"]}
    )
    assert_is_the_air(series, "°C Air Temperature (Port1)")
    assert np.isfinite(series.values[:, 2]).sum() == 97


def test_hoboconnects_workbook(tmp_path):
    lines = files.hoboconnect()
    sheets = {"Data": lines, "Events": [lines[0], lines[-1]], "Details": ["Serial Number,7"]}
    assert_is_the_air(read_workbook(tmp_path / "mx.xlsx", sheets), "Ch:1 - Temperature (°C)")


def test_what_fluxnet_has_filled_is_kept_but_is_no_observation(read):
    header = "TIMESTAMP_START,TA_F,TA_F_QC,TA_F_MDS,TA_ERA,VPD_F,NIGHT,GPP_NT_VUT_REF,PPFD_OUT"
    lines = [
        f"{t:%Y%m%d%H%M},{v},{2 * (n == FAULT)},{v},{v},{v},0,{v},-9999"
        for n, (t, v) in enumerate(zip(TIMES, AIR))
    ]
    with feedback.collecting_warnings() as warnings:
        series = read([header, *lines])
    assert series.units == {"TA_F": "°C", "VPD_F": "hPa"} and series.prefilled["TA_F"].tolist() == [FAULT]
    np.testing.assert_array_equal(series.values[:, 0], GAPPY)
    assert (series.readings[:, 0] == AIR).all() and any(
        "filled the gaps of VPD_F" in text for text in warnings
    )


def test_counters_and_our_own_additions_are_not_channels(read):
    header = "No.,time,air,air_filled,air_lower,air_upper,air_flag,air_clean,soil_upper,count"
    lines = [f"{n},{t},{v},0,{v},{v},,{v},{v},{n % 5 * 2}" for n, (t, v) in enumerate(zip(TIMES, AIR))]
    assert read([header, *lines]).fields == ["air", "soil_upper", "count"]


def test_a_blank_is_no_fault_and_minus_99_only_where_it_stands_apart(read):
    cells = {5: ",-99", 6: "-99,-70"}
    series = read(["time,air,flux", *(f"{t},{cells.get(n, '8,20')}" for n, t in enumerate(TIMES))])
    assert {name: rows.tolist() for name, rows in series.faults.items()} == {"air": [6], "flux": []}


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("Intensity, lum/ft² (LGR S/N: 1)", "lum/ft²"),
        ("Dew Point , °C", "°C"),
        ("Temp, (*F)", "°F"),
        ("RH (%) c:1 2", "%"),
        ("Rg [W m-2]", "W m-2"),
        ("m³/m³ Water Content (Port 1)", "m³/m³"),
        ("° Wind Direction", "°"),
        ("beech1_um", "µm"),
        ("solar_W_m2", "W/m²"),
        ("soil_10_cm", ""),
        ("VW_Avg(1)", ""),
        ("Temp (north)", ""),
        ("tree_c", ""),
    ],
)
def test_units_in_names(name, unit):
    assert unit_in_name(name) == unit


def damaged(data, rng):
    place, other = rng.randrange(rng.choice([200, len(data)])), rng.randrange(len(data))
    lines = data.splitlines(keepends=True)
    row = rng.randrange(rng.choice([5, len(lines)]))
    return rng.choice(
        [
            data[:place],
            data[place:],
            data[:place] + data[place + rng.choice([1, 5, 60]) :],
            data[:place]
            + rng.choice([b'"', b",", b";", b"\n", b"\0", b"\xff", b"-", b":", b"9" * 30])
            + data[place:],
            data[:place] + bytes([rng.randrange(32, 127)]) + data[place + 1 :],
            data[:place] + data[other : other + 80] + data[place:],
            b"".join(lines[:row] + lines[row + 1 :]),
            b"".join(lines[:row]),
            b"".join(rng.sample(lines, len(lines))),
        ]
    )


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_gets_a_clear_error_or_keeps_its_sound_rows(tmp_path, name):
    """With FULL set in the environment there are 400 files of each kind."""
    lines, field, *_ = SAMPLES[name]
    path, rng = write(tmp_path / name, lines), random.Random(name)
    data, truth = path.read_bytes(), pd.Series(AIR, TIMES)
    header = data[: data.rfind(b"\n", 0, data.index(str(AIR[0]).encode())) + 1]
    for _ in range(400 if os.environ.get("FULL") else 15):
        path.write_bytes(damaged(data, rng))
        try:
            series = read_series(Logger(TableInput(str(path))))
        except InputError as error:
            assert f"“{path.stem}" in str(error)
            continue
        if path.read_bytes().startswith(header) and field in series.fields:  # else a name may have moved
            readings = series.readings[:, series.fields.index(field)]
            is_wrong = truth.reindex(as_times(series.seconds)).to_numpy() != readings
            assert (is_wrong & ~np.isnan(readings)).sum() <= 2  # the rows that were hit
