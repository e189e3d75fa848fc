import contextlib
import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreststock.common.errors import InputError
from foreststock.engine.predictors.conditions import Conditions, check_conditions, check_season, date_span


@pytest.mark.parametrize(
    ("trained", "found", "message"),
    [
        (
            {"sensor": "landsat_oli"},
            {"sensor": "sentinel2"},
            "trained on Landsat 8 or 9, but “new” is from Sentinel-2",
        ),
        ({"sensor": "landsat_tm"}, {"sensor": "landsat_etm"}, None),
        ({"sensor": "sentinel2"}, {}, None),
        ({"sensor": "rgb"}, {"sensor": "rgbn"}, None),
        ({"level": "surface"}, {"level": "toa"}, "holds top-of-atmosphere"),
        ({}, {"level": "toa"}, None),
        ({"pixel_size": 10}, {"pixel_size": 30}, "pixels of 10 m, but those of “new” are 30 m"),
        ({"pixel_size": 10}, {"pixel_size": 11}, None),
        ({}, {"pixel_size": 30}, None),
    ],
)
def test_what_stops_a_model(trained, found, message):
    try:
        check_conditions(Conditions(**trained), Conditions(**found), "new")
    except InputError as error:
        assert message and message in str(error)
    else:
        assert message is None


spans = st.tuples(st.dates(datetime.date(2017, 1, 1), datetime.date(2018, 6, 1)), st.integers(0, 400))


@given(spans, spans)
def test_the_season_check_agrees_with_counting_days(first, second):
    each = [
        [start + datetime.timedelta(day) for day in range(length + 1)] for start, length in (first, second)
    ]
    ours, theirs = ({day.timetuple().tm_yday for day in days} for days in each)
    gap = min(min(abs(one - other), 365 - abs(one - other)) for one in ours for other in theirs)
    with pytest.raises(InputError, match="another season") if gap > 60 else contextlib.nullcontext():
        check_season(*(Conditions(date=date_span(map(str, days))) for days in each), "new")


def test_a_series_is_compared_date_by_date_where_both_dates_are_known():
    trained = Conditions(date="2020-01-10/2020-10-10", series_dates="2020-01-10,,2020-10-10")
    check_season(trained, Conditions(series_dates="2022-12-01,2023-03-01,"), "new")
    later = Conditions(date="2023-01-10/2023-06-10", series_dates="2023-01-10,2023-03-01,2023-06-10")
    with pytest.raises(
        InputError, match="Image 3 of SERIES is of 2023-06-10, but the model's was of 2020-10-10"
    ):
        check_season(trained, later, "new")


@pytest.mark.parametrize(
    "fields",
    [{"pixel_size": -1}, {"date": "June"}, {"sensor": 8}, {"scale": "big"}, {"series_dates": ",May"}],
)
def test_damaged_conditions_are_refused(fields):
    with pytest.raises(ValueError, match="malformed"):
        Conditions(**fields)
