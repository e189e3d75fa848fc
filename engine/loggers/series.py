"""A logger table on a regular grid of times."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ...common.errors import InputError, listing
from ...common.inputs import Logger
from ...common.units import DAY
from ..runtime import feedback
from ..tables.table import Table
from .channels import companions, measured_fields, read_channels
from .formats.layout import Layout
from .formats.reading import read_logger_file, without_later_headers
from .grid import Grid, change_error, minutes, period_of, place_rows
from .kinds import Kind, kind_of
from .times import read_times, usual_time_fields, whole_seconds

# All are our own choice.
MAX_VALUES = 20_000_000
_MAX_UNIT_ROWS = 2  # under the header
_MAX_ROWS_PER_TIME = 1.2  # on average; more suggests several stations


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
    cut_steps: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # out of each pause
    # By field: the rows whose reading the file's publisher had filled in. They are not among `values`.
    prefilled: dict[str, np.ndarray] = field(default_factory=dict)
    file_format: str = ""  # blank for a plain table
    notes: list[str] = field(default_factory=list)  # sentences on how the file was read

    @property
    def is_subdaily(self) -> bool:
        return self.step <= DAY / 2

    @property
    def period(self) -> int:
        """Steps in a day; for daily or rarer data, in a week."""
        return period_of(self.step)

    @property
    def names(self) -> list[str]:
        return [
            f"{station}: {name}" if station else name for station in self.stations for name in self.fields
        ]

    def field_of(self, column: int) -> str:
        return self.fields[column % len(self.fields)]

    def steps_of(self, rows: np.ndarray, column: int) -> np.ndarray:
        """Of those of the table's rows that belong to this column's station."""
        return self.slots[rows[self.station_of[rows] == column // len(self.fields)]]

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

    def in_order(self, fields: list[str]) -> Series:
        order = [self.fields.index(name) for name in fields]
        values = self.values.reshape(len(self.values), len(self.stations), -1)[..., order]
        return replace(
            self, fields=fields, readings=self.readings[:, order], values=values.reshape(len(values), -1)
        )

    def times(self, slots: np.ndarray) -> np.ndarray:
        """True times, although a long pause has fewer steps than it lasted."""
        ends = self.pauses[: len(self.cut_steps), 1]
        cut = np.append(0, self.cut_steps.cumsum())[np.searchsorted(ends, slots, "right")]
        return as_times(self.start + (slots + cut) * float(self.step))

    def step_seconds(self) -> np.ndarray:
        """The true time of each step, since 1970."""
        return self.times(np.arange(len(self.values))).astype("datetime64[s]").astype(float)

    @property
    def is_running(self) -> np.ndarray:
        """Shaped (step, station): between its first row and its last, and not in a pause."""
        spans = pd.Series(self.slots).groupby(self.station_of).agg(["min", "max"])
        steps = np.arange(len(self.values))[:, None]
        is_running = (steps >= spans["min"].to_numpy()) & (steps <= spans["max"].to_numpy())
        for first, after in self.pauses:
            is_running[first:after] = False
        return is_running


def as_times(seconds: np.ndarray) -> np.ndarray:
    return np.round(seconds).astype("datetime64[s]").astype("datetime64[ns]")


def read_series(
    settings: Logger, first_field: str = "", find_station: Callable[[Table, np.ndarray], str] = lambda *_: ""
) -> Series:
    """Unless the settings name the stations' field, `find_station` gets the table and its rows' times."""
    with feedback.step(0, 0.4):
        table, layout = read_logger_file(settings.input)
    timed = _time_fields(table, layout, settings.time_field)
    all_rows, table = len(table), _without_unit_rows(table, layout, timed[0])
    unit_rows = all_rows - len(table)
    table = layout.prepared(without_later_headers(table, layout, timed[0]))
    if not len(table):
        raise InputError(f"“{table.name}” has no rows of readings.")
    order = layout.date_order if settings.date_order == "auto" else settings.date_order
    with feedback.step(0.4, 0.7):
        seconds = whole_seconds(table, read_times(table, timed, order))
    station = table.find(settings.station_field) if settings.station_field else find_station(table, seconds)
    station_of, stations = _stations(table, station)
    measured = measured_fields(table, layout, [*timed, station])
    if (is_copy := _is_copy(table, measured, seconds, station_of)).any():
        table, seconds, station_of = table.take(~is_copy), seconds[~is_copy], station_of[~is_copy]
        layout.notes.append(
            f"Rows that were copies of others, as where downloads overlap, were left out ({is_copy.sum():,})."
        )
    grid = place_rows(table, timed[0], seconds, station_of)
    wanted = named_fields(table, [first_field] if first_field else []) + named_fields(
        table, settings.channels
    )
    with feedback.step(0.75, 0.95):
        channels = read_channels(table, layout, wanted, [] if settings.channels else measured)
    fields, readings = list(channels), np.column_stack([channel.readings for channel in channels.values()])
    prefilled = {
        name: np.flatnonzero(layout.is_prefilled(table, name) & ~np.isnan(channel.readings))
        for name, channel in channels.items()
    }
    values = _on_grid(table, readings, list(prefilled.values()), grid, station_of)
    kinds = {
        name: layout.kinds.get(name) or kind_of(name, channels[name].unit, values[..., index], grid.step)
        for index, name in enumerate(fields)
    }
    for index in np.flatnonzero([kinds[name] == Kind.DIRECTION for name in fields]):
        rows = np.setdiff1d(np.flatnonzero(~np.isnan(readings[:, index])), prefilled[fields[index]])
        # 359° and 1° have no plain mean.
        values[grid.slots[rows], station_of[rows], index] = readings[rows, index]
    _tell_changes(table, timed[0], grid, [name for name in fields if kinds[name] == Kind.RAIN])
    if count := sum(map(len, prefilled.values())):
        layout.notes.append(
            f"Values that the file flagged as gap-filled ({count:,}) were not taken for observations: nothing was "
            "learnt from them or scored on them."
        )
    layout.warn_about(fields)
    for note in layout.notes:
        feedback.info(note)
    feedback.info(f"{len(values):,} steps of {minutes(grid.step)}, with {listing(fields)}.")
    return Series(
        table=table,
        time_fields=timed,
        fields=fields,
        stations=stations,
        readings=readings,
        seconds=seconds,
        slots=grid.slots,
        station_of=station_of,
        start=grid.start,
        step=grid.step,
        values=values.reshape(len(values), -1),
        unit_rows=unit_rows,
        units={name: channel.unit for name, channel in channels.items()},
        kinds=kinds,
        faults={name: np.flatnonzero(channel.is_fault) for name, channel in channels.items()},
        pauses=grid.pauses,
        cut_steps=grid.cut_steps,
        prefilled=prefilled,
        file_format=layout.name,
        notes=layout.notes,
    )


def named_fields(table: Table, names: Sequence[str]) -> list[str]:
    """The fields. A name such as “Temp, °C” has been split at its commas if a script gave it as text."""
    by_letters = {"".join(name.split()): name for name in [*table.aliases, *table.fields] if "," in name}
    found, start = [], 0
    while start < len(names):
        joined = {
            end: "".join(",".join(names[start:end]).split()) for end in range(start + 2, len(names) + 1)
        }
        end = max((end for end, letters in joined.items() if letters in by_letters), default=start + 1)
        found.append(table.find(by_letters[joined[end]] if end in joined else names[start]))
        start = end
    return found


def _time_fields(table: Table, layout: Layout, named: Sequence[str]) -> list[str]:
    if named:
        timed = named_fields(table, named)
    else:
        # Beside times in several fields, `fillgaps` writes one that its added rows have too.
        is_ours = "time" in table.fields and companions(table.fields)
        timed = ["time"] if is_ours else layout.time_fields or usual_time_fields(table)
        feedback.info(f"Times are read from {listing(timed)}.")
    for name in timed:
        if (twin := f"{name} (2)") in table.fields and not table.column(name).equals(table.column(twin)):
            raise InputError(
                f"“{table.name}” has more than one field called “{name}”, and they differ. Give each logger's "
                "record as a table of its own, or one below the other with STATION_FIELD."
            )
    return timed


def _without_unit_rows(table: Table, layout: Layout, time_field: str) -> Table:
    top = table.take(np.arange(min(len(table), _MAX_UNIT_ROWS + 1)))
    has_time = [bool(re.search(r"\d", text)) for text in top.labels(time_field)]
    if not any(has_time) or has_time[0]:
        return table
    skipped = has_time.index(True)
    units = {name: top.labels(name)[0] for name in top.fields}
    if (
        sum(bool(re.fullmatch(r"[-+]?[\d.,]+", text)) for text in units.values())
        > sum(map(bool, units.values())) / 2
    ):
        return table  # readings that lack their time, and get that error
    feedback.info(f"{skipped} rows under the header have no time, and are taken to be units.")
    layout.units |= {name: unit.strip("[]") for name, unit in units.items() if unit}
    layout.first_row += skipped
    return table.take(np.arange(skipped, len(table)))


def _stations(table: Table, name: str) -> tuple[np.ndarray, list[str]]:
    if not name:
        return np.zeros(len(table), np.intp), [""]
    station_of, stations = pd.factorize(table.labels(name))
    return station_of, list(stations)


def _is_copy(table: Table, measured: list[str], seconds: np.ndarray, station_of: np.ndarray) -> np.ndarray:
    """For each row, whether an earlier one has the same time and readings."""
    if (np.diff(seconds) > 0).all():
        return np.zeros(len(table), bool)
    keys = pd.DataFrame({0: seconds, 1: station_of})
    is_copy = keys.duplicated(keep=False).to_numpy(copy=True)
    if is_copy.any():
        sharing = table.take(is_copy)
        cells = {place: sharing.factorize(name)[0] for place, name in enumerate(measured, 2)}
        is_copy[is_copy] = pd.DataFrame({0: seconds[is_copy], 1: station_of[is_copy], **cells}).duplicated()
    return is_copy


def _on_grid(
    table: Table, readings: np.ndarray, prefilled: list[np.ndarray], grid: Grid, station_of: np.ndarray
) -> np.ndarray:
    """Shaped (step, station, field)."""
    shape = (int(grid.slots.max()) + 1, int(station_of.max()) + 1, readings.shape[1])
    if np.prod(shape, dtype=float) > MAX_VALUES:
        raise InputError(
            f"“{table.name}” has {shape[0]:,} steps of {shape[1] * shape[2]:,} channels, and the limit is "
            f"{MAX_VALUES:,} values. Choose fewer fields, or split the table."
        )
    cells, count = grid.slots * shape[1] + station_of, shape[0] * shape[1]
    taken = np.count_nonzero(np.bincount(cells))
    if taken < len(table) and not any(change.interval < grid.step for change in grid.changes):
        if len(pd.DataFrame(readings).assign(cell=cells).drop_duplicates()) > _MAX_ROWS_PER_TIME * taken:
            raise InputError(
                f"Many rows of “{table.name}” share a time. If it has several stations, give STATION_FIELD."
            )
        feedback.warn(
            f"{len(table) - taken:,} rows repeat a time, as when clocks go back. They are kept; models see their mean."
        )
    values = np.full((count, shape[2]), np.nan)
    for index, left_out in enumerate(prefilled):
        is_seen = ~np.isnan(readings[:, index])
        is_seen[left_out] = False
        seen = cells[is_seen]
        rows = np.bincount(seen, minlength=count)
        np.divide(
            np.bincount(seen, readings[is_seen, index], count), rows, out=values[:, index], where=rows > 0
        )
    return values.reshape(shape)


def _tell_changes(table: Table, time_field: str, grid: Grid, totals: list[str]) -> None:
    """`totals` are the fields that add up what fell in each interval."""
    for change in grid.changes:
        if totals:
            reason = f"So the amounts of “{totals[0]}” cannot be compared."
            raise change_error(table, time_field, change, grid.step, reason)
        outcome = (
            "The steps between its rows are gaps."
            if change.interval > grid.step
            else "Its rows are kept; models see their mean in each step."
        )
        feedback.warn(
            f"From {table.row_name(change.row)}, a stretch of “{table.name}” has a logging interval of "
            f"{minutes(change.interval)}, where the step is {minutes(grid.step)}. {outcome}"
        )
