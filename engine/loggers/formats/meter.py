"""METER's ZL6 and EM60, as ZENTRA exports them: rows of ports, of sensors, and of units with measurements."""

from __future__ import annotations

import re

from ..kinds import Kind
from .layout import Layout, Rows, first_cell

_PORT = re.compile(r"(?i)port ?\d+(?:_\d+)?")
_TIME = re.compile(r"(?i)time ?stamps?|measurement time")
_HEADER_ROWS = 3


class Meter(Layout):
    name = "METER ZENTRA export"
    has_whole_rows = True
    fault_words = re.compile(r"(?i)[-+]inf|(?:[^\W\d_]|[#*]).*")  # it words its errors

    @classmethod
    def recognise(cls, rows: Rows) -> Layout | None:
        for position, ports in enumerate(rows):
            last = position + _HEADER_ROWS - 1
            if any(map(_PORT.fullmatch, ports[1:])) and _TIME.match(first_cell(rows, last)):
                break
        else:
            return None
        ports = [port.partition("_")[0] for port in ports] + [""] * len(rows[last])
        titles = [
            f"{title} ({port})" if title and _PORT.fullmatch(port) else title
            for title, port in zip(rows[last], ports)
        ]
        layout = cls(titles, last + 1)
        layout.time_fields = layout.titles[:1]
        for name, title in zip(layout.titles[1:], rows[last][1:]):
            unit, _, measurement = title.partition(" ")
            # A measurement without a unit, such as “Lightning Activity”, starts with a word.
            layout.units[name] = unit if measurement and not re.fullmatch("[A-Z][a-z]{2,}", unit) else ""
            if "Lightning" in title:
                layout.kinds[name] = Kind.OTHER
            if title.lower().startswith("utc offset"):
                layout.not_measured.append(name)
        return layout

    @staticmethod
    def data_sheets(names: list[str]) -> list[str]:
        """Each change of the sensors starts a new sheet, which has a twin of raw counts."""
        return [
            name for name in names if re.fullmatch(r"(?i)(?:processed data )?config(?:uration)? ?\d+", name)
        ]
