"""The tables of FLUXNET, AmeriFlux and ICOS. Names, units and flags are those of FLUXNET2015's list of variables."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from ....common.errors import listing
from ...runtime import feedback
from ...tables.table import Table
from ..kinds import Kind
from .layout import Layout, Rows

_TIMES = ["TIMESTAMP_START", "TIMESTAMP_END", "TIMESTAMP"]
# By the start of a name, which qualifiers such as _F_MDS or _1_2_1 follow.
_UNITS = {
    "TA|TS|T_SONIC|T_CANOPY|T_BOLE": "°C",
    "RH|SWC": "%",
    "VPD": "hPa",
    "PA": "kPa",
    "WS|USTAR": "m s-1",
    "WD": "°",
    "SW|LW|NETRAD|LE|H|G": "W m-2",
    "PPFD": "µmol m-2 s-1",
    "CO2": "µmol mol-1",
    "H2O": "mmol mol-1",
}
# Daily and longer tables give these as amounts or rates for a day, so their unit is stated only for shorter steps.
_SUBDAILY_UNITS = {"P": "mm", "NEE|FC|SC|GPP|RECO": "µmol m-2 s-1"}
_KINDS = {
    "TA": Kind.AIR_TEMPERATURE,
    "VPD": Kind.VPD,
    "SW_IN|PPFD_IN": Kind.SUNLIGHT,
    "P": Kind.RAIN,
    "H|LE|G|NEE|FC|SC|GPP|RECO": Kind.OTHER,
}
# Flags, uncertainties, reanalysis, what models derive, and variants of a flux.
_NOT_MEASURED = re.compile(
    r"NIGHT(?:_[DN])?|DAY_D|.*_(?:QC|TEST|FLAG|METHOD|RANDUNC|JOINTUNC|SE|SD|N|ERA|POT|JSB|NT|DT|SR)(?:_.*)?"
    r"|NEE_.UT_(?:\d\d|USTAR50|MEAN)|(?:LE|H)_CORR.*|EBC_CF.*"
)
_GAP_FILLED = re.compile(r".*_F(?:_.*)?|NEE_.UT_.*")
_CORRECTED = {"LE_CORR": "LE_F_MDS", "H_CORR": "H_F_MDS"}  # which share these fields' flags


class Fluxnet(Layout):
    name = "FLUXNET table"
    has_whole_rows = True

    @classmethod
    def recognise(cls, rows: Rows) -> Layout | None:
        for position, row in enumerate(rows):
            titles = [title.upper() for title in row]
            times = [titles.index(title) for title in _TIMES if title in titles]
            if times and (
                titles[times[0]] != "TIMESTAMP" or any(title.endswith("_F_QC") for title in titles)
            ):
                layout = cls(row, position + 1)
                clock = rows[position + 1][times[0] :][:1] if position + 1 < len(rows) else []
                layout._describe([layout.titles[column] for column in times], "".join(clock))
                return layout
        return None

    def _describe(self, times: list[str], first_time: str) -> None:
        self.time_fields = times[:1]
        self.is_subdaily = times[0].upper() != "TIMESTAMP" and len(first_time) != len("20240630")
        self.not_measured = times + [name for name in self.titles if _NOT_MEASURED.fullmatch(name.upper())]
        # TA_F is TA_F_MDS with its long gaps from reanalysis, and NEE_CUT is NEE_VUT under another filter.
        twins = {name: name.replace("_F_MDS", "_F").replace("NEE_CUT", "NEE_VUT") for name in self.titles}
        self.not_measured += [name for name, twin in twins.items() if twin != name and twin in twins]
        units = _UNITS | _SUBDAILY_UNITS if self.is_subdaily else _UNITS
        self.units = {name: units[start] for name in self.titles for start in units if _starts(name, start)}
        self.kinds = {name: _KINDS[start] for name in self.titles for start in _KINDS if _starts(name, start)}

    def warn_about(self, channels: Sequence[str]) -> None:
        if filled := [
            name for name in channels if _GAP_FILLED.fullmatch(name.upper()) and not self._flag(name)
        ]:
            feedback.warn(
                f"The file's publisher has filled the gaps of {listing(filled)}, and no flag tells which values. All "
                "count as measured, so the errors that are stated for them may be too small."
            )

    def _flag(self, name: str) -> str:
        """The field that is 0 where this one was measured. In daily tables it is a share, which cannot tell."""
        source = _CORRECTED.get(name.upper(), name.upper())
        if not self.is_subdaily or not _GAP_FILLED.fullmatch(source) or source.endswith("_MEAN"):
            return ""
        return next((title for title in self.titles if title.upper() == f"{source}_QC"), "")

    def is_prefilled(self, table: Table, name: str) -> np.ndarray:
        return table.numbers(flag) > 0 if (flag := self._flag(name)) else super().is_prefilled(table, name)


def _starts(name: str, start: str) -> bool:
    return bool(re.fullmatch(f"(?:{start})(?:_.*)?", name.upper()))
