import datetime

import numpy as np
import pytest

from foreststock.common.errors import InputError
from foreststock.common.fetch_inputs import FetchDates
from foreststock.engine.fetching.period import Period


def spans(dates, latitude=60, plots=()):
    period = Period.of(FetchDates(*dates), latitude, np.array(plots, object), datetime.date(2026, 7, 1))
    return ", ".join(map(str, period.spans))


@pytest.mark.parametrize(
    ("dates", "latitude", "plots", "expected"),
    [
        (["2024-04-01", "30.5.2024"], 60, [], "2024-04-01 to 2024-05-30"),
        (["2024-02", "2024/2"], 60, [], "2024-02-01 to 2024-02-29"),
        (["2023", "2024"], 60, [], "2023-06-01 to 2023-09-15, 2024-06-01 to 2024-09-15"),
        (["", "2024"], 5, [], "2024-01-01 to 2024-12-31"),
        (["2023-07-01", "2024-06-30", "12-01", "02-29"], 60, [], "2023-12-01 to 2024-02-29"),
        ([], 60, [], "2025-06-01 to 2025-09-15"),
        ([], 60, ["2026-06-20"], "2025-06-01 to 2025-09-15"),
        ([], -40, [], "2025-12-01 to 2026-03-15"),
        ([], 60, ["2018", "", "2019-05-01", "2019"], "2019-06-01 to 2019-09-15"),
    ],
)
def test_the_days(dates, latitude, plots, expected):
    assert spans(dates, latitude, plots) == expected


@pytest.mark.parametrize(
    ("dates", "words"),
    [
        (["03/04/2024", "2024"], "START is .* could be several"),
        (["2024", "summer"], "END is"),
        (["2024-06-01"], "Give both"),
        (["2024", "2023"], "Swap them"),
        (["2000", "2020"], "limit is 10 years"),
        (["2024-01-01", "2024-02-01", "06-01", "07-01"], "No day"),
    ],
)
def test_unclear_days_are_refused(dates, words):
    with pytest.raises(InputError, match=words):
        spans(dates)
