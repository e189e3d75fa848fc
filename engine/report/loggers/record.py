"""What the loggers' reports share: the account of the record and the errors' columns."""

from __future__ import annotations

import numpy as np

from ....common.units import DAY, HOUR, MINUTE
from ...inventory.equation_use import counted
from ...loggers.scores import MIN_SHARE_FOR_MAPE
from ...loggers.series import Series
from ..citing import Methods
from ..methods.software import add_software
from ..methods.words import MAX_LISTED, in_brackets, joined, quoted

ERROR_TITLES = ["RMSE", "MAE", "MAPE (%)", "MASE"]
NO_MAPE = (
    f"MAPE is blank where a channel has values near or across zero (under {MIN_SHARE_FOR_MAPE:.0%} of its mean), "
    "since a percentage of those says nothing."
)
MAX_NAMED = 40  # channels that are named in a sentence, or get a chart


def duration(seconds: int) -> str:
    """In the largest unit that it is a whole number of; one to three days are in hours, as the settings are."""
    units = {"day": DAY} if seconds > 3 * DAY else {}
    units.update(hour=HOUR, minute=MINUTE, second=1)
    return next(counted(int(seconds // size), name) for name, size in units.items() if seconds % size == 0)


def time_text(series: Series, step: int) -> str:
    return str(series.times(np.array(step)).astype("datetime64[m]")).replace("T", " ")


def describe_record(methods: Methods, series: Series) -> None:
    channels = "channels were" if len(series.fields) > 1 else "only channel was"
    file_format = f", a {series.file_format}" if series.file_format else ""
    fields = [
        f"“{name}”{in_brackets('' if unit in name else unit)}"
        for name in series.fields
        for unit in [series.units[name]]
    ]
    methods.add(
        f"The record was “{series.table.name}”{file_format}: {len(series.table):,} rows from {time_text(series, 0)} to "
        f"{time_text(series, len(series.values) - 1)}, placed on {len(series.values):,} steps of "
        f"{duration(series.step)}. Its {channels} {joined(fields, MAX_NAMED)}."
    )
    methods.add(*series.notes)
    if len(series.pauses):
        methods.add(_pauses(series))
    if any(series.stations):
        methods.add(
            f"It had {counted(len(series.stations), 'station')} ({quoted(series.stations, MAX_NAMED)})."
        )
    if others := [name for name in series.table.fields if name not in [*series.fields, *series.time_fields]]:
        methods.add(f"These fields were not used as channels: {quoted(others, MAX_NAMED)}.")
    if series.unit_rows:
        methods.add(f"Under the header, {counted(series.unit_rows, 'row')} without a time had been left out.")
    if repeats := len(series.table) - len(np.unique(series.slots * len(series.stations) + series.station_of)):
        methods.add(f"Rows that shared a time were averaged ({counted(repeats, 'repeat')}).")
    if len(series.with_direction_components().fields) > len(series.fields):
        methods.add("Directions were taken as their sine and cosine.")
    methods.add("Missing rows and blank cells were gaps.")
    if faults := [f"{len(rows):,} in “{name}”" for name, rows in series.faults.items() if len(rows)]:
        methods.add(f"So were fault codes, such as −9999 and NAN: {joined(faults, MAX_NAMED)}.")
    methods.new_paragraph()


def _pauses(series: Series) -> str:
    spans = [
        f"from {time_text(series, first - 1)} to {time_text(series, after)}" for first, after in series.pauses
    ]
    return (
        f"It had {len(spans) + 1:,} campaigns, and no rows {joined(spans, MAX_LISTED)}. Such pauses were not taken "
        "for gaps, and long ones were cut to about a week of steps."
    )


def describe_software(methods: Methods, seed: int, has_network: bool, has_ridge: bool = True) -> None:
    # These learners stand for their libraries: scikit-learn gives the ridge regression of a stem's change.
    learners = {"gradient_boosting": has_ridge, "lstm": has_network}
    add_software(methods, seed, [name for name, is_used in learners.items() if is_used])
