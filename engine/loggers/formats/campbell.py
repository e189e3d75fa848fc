"""Campbell Scientific's TOA5: a line about the station, then lines of names, units and processing."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from ....common.errors import InputError
from .layout import Layout, Rows, first_cell

# From the CR300 and CR1000 manuals: the limit of the FP2 type, and what NAN becomes in the type Long.
_FP2_LIMIT, _LONG_NAN = 7999, -2_147_483_648
_TIME_UNIT, _RECORD_UNIT = "TS", "RN"
_TIME_OF_EXTREME = re.compile(r"(?i).*_TM[xn](?:\(.*\))?")


class Campbell(Layout):
    name = "Campbell Scientific TOA5 file"
    has_whole_rows = True
    wide_line = "TOA5"
    codes = (_LONG_NAN,)

    @classmethod
    def recognise(cls, rows: Rows) -> Layout | None:
        for position, names in enumerate(rows):
            follows_station = first_cell(rows, position - 1).upper() in (cls.wide_line, "TOACI1")
            if any(names) and (follows_station or first_cell(rows, position + 1) == _TIME_UNIT):
                break
        else:
            return None
        below = position + 1
        # The older TOACI1 has no lines of units and processing. A line of readings starts with a figure.
        while below < min(position + 3, len(rows)) and not first_cell(rows, below)[:1].isdigit():
            below += 1
        layout = cls(names, below)
        if below > position + 1:
            layout.units = dict(zip(layout.titles, rows[position + 1]))
        layout.time_fields = [name for name in layout.titles[:1] if layout.units.get(name) == _TIME_UNIT]
        layout.not_measured = [
            name
            for name in layout.titles
            if layout.units.get(name) in (_TIME_UNIT, _RECORD_UNIT) or _TIME_OF_EXTREME.fullmatch(name)
        ]
        return layout

    def is_fault(self, values: np.ndarray) -> np.ndarray:
        # A field that passes the limit is of a wider type, in which it is an ordinary number.
        return super().is_fault(values) | ((values == _FP2_LIMIT) & ~(values > _FP2_LIMIT).any())


def check_is_not_binary(path: Path) -> None:
    """A memory card's TOB files end in .dat too."""
    with path.open("rb") as file:
        if re.match(rb'"TOB\d"', file.read(6)):
            raise InputError(
                f"“{path.name}” is in a binary format of Campbell's. Convert it to TOA5 with CardConvert."
            )
