"""A logger table on a regular grid of times."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...common.errors import InputError, listing
from ...common.inputs import Logger
from ...common.units import DAY, MINUTE
from ..runtime import feedback
from ..tables.reading import read_table
from ..tables.table import Table
from .channels import read_channels
from .kinds import Kind, kind_of
from .times import read_times, time_fields

# All are our own choice.
MAX_VALUES = 20_000_000
_MAX_STEPS_PER_ROW = 20
_MAX_UNIT_ROWS = 2  # under the header, as Campbell Scientific's files have
_MAX_ROWS_PER_TIME = 1.2  # on average; more suggests several stations
_MIN_INTERVALS = 10
_CLOCK_TOLERANCE = 3  # seconds


@dataclass
class Series:
    table: Table
    time_fields: list[str]
    fields: list[str]
    stations: list[str]
    readings: np.ndarray  # shaped (row, field)
    seconds: np.ndarray  # of each row
    slots: np.ndarray  # each row's step
    station_of: np.ndarray
    start: float
    step: int  # seconds
    values: np.ndarray  # shaped (step, station × field); a repeated time has its rows' mean
    unit_rows: int  # under the header, and left out
    units: dict[str, str]  # by field; blank where unknown
    kinds: dict[str, Kind]  # by field
    faults: dict[str, np.ndarray]  # by field: the rows that held a fault code, and whose reading is NaN
    pauses: np.ndarray  # between campaigns: the first step of each, and the step after it

    @property
    def is_subdaily(self) -> bool:
        return self.step <= DAY / 2

    @property
    def period(self) -> int:
        """Steps in a day; for daily or rarer data, in a week."""
        return round(DAY / self.step) if self.is_subdaily else 7

    @property
    def names(self) -> list[str]:
        return [
            f"{station}: {name}" if station else name for station in self.stations for name in self.fields
        ]

    @property
    def _directions(self) -> list[int]:
        return [index for index, name in enumerate(self.fields) if self.kinds[name] == Kind.DIRECTION]

    def with_direction_components(self) -> Series:
        """With each wind direction as its sine and, after all fields, its cosine: between 359° and 1° lies 0°."""
        values = self.values.reshape(len(self.values), len(self.stations), -1).copy()
        angles = np.radians(values[..., self._directions])
        values[..., self._directions] = np.sin(angles)
        fields = [
            f"sin {name}" if index in self._directions else name for index, name in enumerate(self.fields)
        ]
        fields += [f"cos {self.fields[index]}" for index in self._directions]
        return replace(
            self,
            fields=fields,
            values=np.dstack([values, np.cos(angles)]).reshape(len(values), -1),
            units={name: self.units.get(name, "") for name in fields},
            kinds={name: self.kinds.get(name, Kind.OTHER) for name in fields},
        )

    def directions_restored(self, components: np.ndarray) -> np.ndarray:
        """The reverse for values, which come back shaped (step, station, field)."""
        by_station = components.reshape(len(components), len(self.stations), -1).copy()
        values, cosines = np.dsplit(by_station, [len(self.fields)])
        values[..., self._directions] = np.degrees(np.arctan2(values[..., self._directions], cosines)) % 360
        return values

    def in_order(self, fields: list[str]) -> Series:
        order = [self.fields.index(name) for name in fields]
        values = self.values.reshape(len(self.values), len(self.stations), -1)[..., order]
        return replace(
            self, fields=fields, readings=self.readings[:, order], values=values.reshape(len(values), -1)
        )

    def times(self, slots: np.ndarray) -> np.ndarray:
        return as_times(self.start + slots * float(self.step))

    @property
    def is_running(self) -> np.ndarray:
        """Shaped (step, station): between its first row and its last."""
        spans = pd.Series(self.slots).groupby(self.station_of).agg(["min", "max"])
        steps = np.arange(len(self.values))[:, None]
        return (steps >= spans["min"].to_numpy()) & (steps <= spans["max"].to_numpy())


def as_times(seconds: np.ndarray) -> np.ndarray:
    return np.round(seconds).astype("datetime64[s]").astype("datetime64[ns]")


def read_series(settings: Logger, first_field: str = "") -> Series:
    table = read_table(settings.input)
    timed = time_fields(table, settings.time_field)
    all_rows, table = len(table), _without_unit_rows(table, timed[0])
    seconds = read_times(table, timed, settings.date_order).round()
    station = table.find(settings.station_field) if settings.station_field else ""
    fields, readings = read_channels(table, settings.channels, first_field, [*timed, station])
    station_of, stations = pd.factorize(table.labels(station) if station else np.full(len(table), "", object))
    start, step = seconds.min(), _usual_step(table, seconds, station_of)
    slots = np.floor((seconds - start) / step + 0.5).astype(np.int64)
    if (slots.max() + 1) * len(stations) * len(fields) > MAX_VALUES or slots.max() > _MAX_STEPS_PER_ROW * len(
        table
    ):
        stray = int(np.abs(seconds - np.median(seconds)).argmax())
        raise table.error(
            timed[0],
            stray,
            f"with this time the series would have {slots.max():,} steps. Correct it if it is wrong; else split the "
            f"table. The limits are {MAX_VALUES:,} values, and {_MAX_STEPS_PER_ROW} steps for each row.",
        )
    means = pd.DataFrame(readings).groupby([slots, station_of]).mean()
    if repeats := len(table) - len(means):
        distinct = len(pd.DataFrame(readings).assign(slot=slots, station=station_of).drop_duplicates())
        if distinct > _MAX_ROWS_PER_TIME * len(means):
            raise InputError(
                f"Many rows of “{table.name}” share a time. If it has several stations, give STATION_FIELD."
            )
        feedback.warn(
            f"{repeats:,} rows repeat a time, as when clocks go back. They are kept; models see their mean."
        )
    values = np.full((slots.max() + 1, len(stations), len(fields)), np.nan)
    values[means.index.get_level_values(0), means.index.get_level_values(1)] = means.to_numpy()
    feedback.info(f"{len(values):,} steps of {step / MINUTE:g} minutes, with {listing(fields)}.")
    kinds = {name: kind_of(name, "", values[..., index], step) for index, name in enumerate(fields)}
    values = values.reshape(len(values), -1)
    unit_rows = all_rows - len(table)
    return Series(
        table,
        timed,
        fields,
        list(stations),
        readings,
        seconds,
        slots,
        station_of,
        start,
        step,
        values,
        unit_rows,
        dict.fromkeys(fields, ""),
        kinds,
        {name: np.zeros(0, np.int64) for name in fields},
        np.zeros((0, 2), np.int64),
    )


def _without_unit_rows(table: Table, time_field: str) -> Table:
    has_time = [bool(re.search(r"\d", text)) for text in table.labels(time_field)[: _MAX_UNIT_ROWS + 1]]
    if skipped := int(np.argmax(has_time)):
        feedback.info(f"{skipped} rows under the header have no time, and are taken to be units.")
        return table.take(np.arange(skipped, len(table)))
    return table


def _usual_step(table: Table, seconds: np.ndarray, stations: np.ndarray) -> int:
    """In seconds. From a minute up it is whole minutes, despite a clock that is a few seconds off."""
    order = np.lexsort((seconds, stations))
    steps = np.diff(seconds[order])[np.diff(stations[order]) == 0]
    if (steps > 0).sum() < _MIN_INTERVALS:
        raise InputError(f"“{table.name}” has too few different times. Check TIME_FIELD.")
    usual = np.median(steps[steps > 0])
    return int(round(usual / MINUTE) * MINUTE if usual > MINUTE - _CLOCK_TOLERANCE else usual)
