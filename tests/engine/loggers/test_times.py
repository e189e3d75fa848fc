"""Times as loggers and people write them."""

import pandas as pd
import pytest

from foreststock.common.errors import InputError
from foreststock.engine.loggers.times import read_times
from foreststock.engine.tables.table import Table


def read(order="auto", **columns):
    table = Table("log", pd.DataFrame(columns, dtype=object), is_text=True)
    seconds = read_times(table, list(columns), order)
    return [pd.Timestamp(round(1000 * value), unit="ms") for value in seconds]


@pytest.mark.parametrize(
    "date",
    [
        "2024-06-30",
        "2024/6/30",
        "30.06.2024",
        "6/30/24",
        "30-Jun-2024",
        "30-JUN-24",
        "June 30, 2024",
        "Sun, 30 June 2024",
        "30th June 2024",
        "2024 Jun 30",
        "2024年6月30日",
        "２０２４－０６－３０",
        "'2024-06-30",
    ],
)
def test_dates(date):
    assert read(t=[date, f"{date} 14:30"]) == [pd.Timestamp("2024-06-30"), pd.Timestamp("2024-06-30 14:30")]


@pytest.mark.parametrize(
    ("clock", "since_midnight"),
    [
        ("4:05", "04:05:00"),
        ("14:30:15", "14:30:15"),
        ("14:30:15.25", "14:30:15.25"),
        ("14:30:15,5", "14:30:15.5"),
        ("14:30:15.1230000000001", "14:30:15.123"),
        ("23:59:60", "1 day"),
        ("24:00", "1 day"),
        ("2:30 PM", "14:30:00"),
        ("12:00 am", "00:00:00"),
        ("12:15 p.m.", "12:15:00"),
        ("0:30 pm", "12:30:00"),
        ("14:30 pm", "14:30:00"),
        ("14h30", "14:30:00"),
        ("14时30分15秒", "14:30:15"),
        ("14:30Z", "14:30:00"),
        ("14:30 UTC", "14:30:00"),
        ("14:30+08:00", "06:30:00"),
        ("14:30:00-0700", "21:30:00"),
        ("14:30+05", "09:30:00"),
        ("14:30 GMT+05:30", "09:00:00"),
    ],
)
def test_times_of_day_after_the_date_or_in_their_own_field(clock, since_midnight):
    expected = [pd.Timestamp("2024-06-30") + pd.Timedelta(since_midnight)]
    assert read(t=[f"2024-06-30T{clock}"]) == expected
    assert read(date=["30.06.2024"], time=[clock]) == expected


@pytest.mark.parametrize(
    "columns",
    [
        {"t": "20240630T12"},
        {"t": "202406301200"},
        {"t": "20240630 120000"},
        {"t": "45473.5"},
        {"t": "1719748800"},
        {"date": "20240630", "hour": "12"},
        {"date": "202406292400", "hour": "1200"},
        {"year": "2024", "doy": "182", "hour": "1200"},
        {"year": "2024", "month": "6", "day": "30", "hour": "11", "minute": "60"},
    ],
)
def test_times_as_numbers(columns):
    assert read(**{name: [text] for name, text in columns.items()}) == [pd.Timestamp("2024-06-30 12:00")]


@pytest.mark.parametrize(
    ("dates", "order", "first"),
    [
        (["03/04/2024", "13/04/2024"], "auto", "2024-04-03"),
        (["03/04/2024", "03/14/2024"], "auto", "2024-03-04"),
        (["3/3/2024"], "auto", "2024-03-03"),
        (["03/04/2024"], "dmy", "2024-04-03"),
        (["03/04/2024"], "mdy", "2024-03-04"),
        (["2024-03-04"], "dmy", "2024-03-04"),
        (["12-03-11"], "ymd", "2012-03-11"),
        (["12-03-11"], "dmy", "2011-03-12"),
        (["1/2/98"], "mdy", "1998-01-02"),
    ],
)
def test_the_order_comes_from_all_dates_or_from_the_user(dates, order, first):
    assert read(order, t=dates)[0] == pd.Timestamp(first)


@pytest.mark.parametrize(
    "dates", [["03/04/2024", "05/04/2024"], ["24-06-30"], ["1/2/24", "13/2/24", "2/13/24"]]
)
def test_the_order_is_never_guessed(dates):
    with pytest.raises(InputError, match=f"“{dates[0]}” could be more than one date. Set DATE_ORDER"):
        read(t=dates)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "now",
        "June 2024",
        "2024-06",
        "31/02/2024",
        "06/30/2024",
        "2024-13-01",
        "1600-01-01",
        "2024-06-30 14",
        "2024-06-30 25:00",
        "2024-06-30 12:60",
        "2024-06-30 10:00:75",
        "2024-06-30 14:30 CET",
        "2024-06-30 14:30+25:00",
    ],
)
def test_what_is_no_time_is_named(text):
    with pytest.raises(InputError, match=r"row 1: .* is not a time"):
        read("dmy", t=["2024-06-29 10:00", text])


@pytest.mark.parametrize("clock", ["", "2 pm", "noon"])
def test_a_clock_that_cannot_be_read_is_not_midnight(clock):
    with pytest.raises(InputError, match=r"row 1: .* is not a time"):
        read(day=["2024-06-29", "2024-06-30"], clock=["10:00", clock])


def test_a_spreadsheets_midnight_has_only_its_date():
    times = read(day=["2024-06-29", "2024-06-30"], clock=["1899-12-30 10:00", "1899-12-30"])
    assert times == [pd.Timestamp("2024-06-29 10:00"), pd.Timestamp("2024-06-30")]


def test_an_interval_is_not_an_offset_from_utc():
    with pytest.raises(InputError, match="seems to hold intervals"):
        read(t=[f"2024-06-30 {hour}:00-{hour + 1}:00" for hour in (10, 11, 12)])


@pytest.mark.parametrize("days", [3, 800])
def test_a_short_year_is_last_only_if_the_dates_then_run_day_by_day(days):
    dates = pd.date_range("2021-06-14", periods=days)
    assert read(t=dates.strftime("%d.%m.%y")) == list(dates) == read("ymd", t=dates.strftime("%y.%m.%d"))
    for doubtful in (dates.strftime("%y.%m.%d"), dates[::2].strftime("%d/%m/%y")):
        with pytest.raises(InputError, match="DATE_ORDER"):
            read(t=doubtful)


def test_a_damaged_compact_time_is_named_by_its_own_row():
    with pytest.raises(InputError, match="row 2: “2024063x1500” is not a time"):
        read(t=["202406301400", "202406301430", "2024063x1500"])
