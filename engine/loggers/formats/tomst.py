"""TOMST's TMS, thermologger and dendrometer, whose files have nine columns and no header.

The columns and the codes are as the R package myClim reads them.
"""

from __future__ import annotations

import re

import numpy as np

from ...tables import numbers
from ...tables.missing import is_code
from ...tables.table import Table
from ..kinds import Kind
from .layout import Layout, Rows

_TITLES = ["index", "time", "zone", "T1", "T2", "T3", "signal", "shake", "error"]
_TIME, _ZONE, _T1, _T2, _T3, _SIGNAL = range(1, 7)
_MOISTURE, _RADIUS = "moisture", "radius_um"
_NO_SENSOR, _FAILED = (-200, 65_336), -100  # 65,336 is -200 in sixteen bits without a sign
# TOMST's handbook of Lolly: the counts at both ends of the dendrometer's travel, and its length in µm.
_MIN_COUNT, _MAX_COUNT, _TRAVEL = 1279, 34_000, 8890
_QUARTERS_AN_HOUR = 4
_DATE = r"\d{1,4}[-./] ?\d\d?[-./] ?\d{1,4}[^|]*"
_WHOLE = r"\d+(?:[.,]0)?"
_ROW = re.compile(rf"{_WHOLE}\|{_DATE}\|-?{_WHOLE}(?:\|[-+\d.,eE]*){{4}}\|{_WHOLE}\|{_WHOLE}")
_DAY_FIRST = re.compile(r"\d\d?\. ?\d\d?\. ?\d{4}")


class Tomst(Layout):
    name = "TOMST file"
    has_whole_rows = True
    codes = (*_NO_SENSOR, _FAILED)

    @classmethod
    def recognise(cls, rows: Rows) -> Layout | None:
        readings = [row for row in rows if _ROW.fullmatch("|".join(row[: len(_TITLES)]))]
        if 2 * len(readings) <= len(rows):
            return None
        is_tms = any(not re.fullmatch(r"-200(?:[.,]0+)?", row[_T2]) for row in readings)
        # A damaged first reading is no header: it must get its error.
        first = next(position for position, row in enumerate(rows) if _has_figures(row))
        above = rows[first - 1] if first else []
        if sum(map(bool, above)) >= len(_TITLES) and not above[0].startswith("field_"):
            if is_tms and [title.upper()[-2:] for title in above[_T1:_SIGNAL]] != _TITLES[_T1:_SIGNAL]:
                return None  # some other table of numbers
            layout = cls(above, first)
        elif any(any(row[len(_TITLES) :]) for row in readings):
            return None
        else:
            layout = cls([_MOISTURE if is_tms and title == "signal" else title for title in _TITLES], first)
        layout._describe(readings[0], is_tms)
        return layout

    def _describe(self, row: list[str], is_tms: bool) -> None:
        names = self.titles
        self.time_fields = [names[_TIME]]
        self.date_order = "dmy" if _DAY_FIRST.match(row[_TIME]) else "auto"
        self.units = dict.fromkeys(names[_T1:_SIGNAL], "°C")
        self.not_measured = [names[0], names[_ZONE], *names[_SIGNAL + 1 : len(_TITLES)]]
        # A TMS has T1 in the soil, T2 at its surface and T3 in the air.
        self.kinds = {names[_T3 if is_tms else _T1]: Kind.AIR_TEMPERATURE}
        if is_tms:
            self.kinds |= {
                names[_T1]: Kind.SOIL_TEMPERATURE,
                names[_T2]: Kind.TEMPERATURE,
                names[_SIGNAL]: Kind.SOIL_WATER,
            }
            if names[_SIGNAL] == _MOISTURE:
                self.units[_MOISTURE] = "counts"
        hours = float(row[_ZONE].replace(",", ".")) / _QUARTERS_AN_HOUR
        self.notes = [f"TOMST's times are in UTC, and were left so; the file gave its zone as UTC{hours:+g}."]
        self.is_tms = is_tms

    def prepared(self, table: Table) -> Table:
        if self.is_tms:
            return table
        name = self.titles[_SIGNAL]
        self.not_measured += self.titles[_T2:_SIGNAL]
        signal = table.numbers(name)
        is_reading = ~np.isnan(signal) & ~is_code(signal, *self.codes)
        if not signal[is_reading].any():  # a thermologger
            self.not_measured.append(name)
            return table
        self.kinds |= dict.fromkeys([name, _RADIUS], Kind.STEM)
        if name != _TITLES[_SIGNAL]:  # under a title of their own, people may have converted it
            return table
        self.not_measured.append(name)
        if _RADIUS in table.fields:
            return table
        if (signal[is_reading] % 1).any():
            self.notes.append("The dendrometer's signal had decimals, and so was taken to be in µm already.")
            return table.with_numbers(_RADIUS, signal)
        self.units[name] = "counts"
        self.notes.append(
            f"The dendrometer's counts were converted to µm as (count − {_MIN_COUNT:,}) × {_TRAVEL:,} / "
            f"({_MAX_COUNT:,} − {_MIN_COUNT:,}), which is TOMST's formula."
        )
        radius = (signal - _MIN_COUNT) * _TRAVEL / (_MAX_COUNT - _MIN_COUNT)
        return table.with_numbers(_RADIUS, np.where(is_reading, radius.round(2), signal))


def _has_figures(row: list[str]) -> bool:
    return sum(bool(numbers.decimal_marks(cell)) for cell in row) > 1
