"""Marginal distribution sampling (Reichstein et al. 2005).

The steps and tolerances are those of REddyProc (Wutzler et al. 2018).
"""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from ...common.errors import InputError
from ..runtime.kernels import kernel
from .diurnal import MIN_SIMILAR, diurnal_means
from .kinds import Kind
from .series import Series

# In W/m². In dim light the tolerance is the light itself, down to the least.
SUNLIGHT_TOLERANCE, _MIN_SUNLIGHT_TOLERANCE = 50, 20
AIR_TOLERANCE, VPD_TOLERANCE = 2.5, 5  # K and hPa
_HOURS = 24
# Which drivers must be alike, and the windows in days on either side. With none, it is the time of day within an hour.
_ALL, _SUNLIGHT, _NONE = 3, 1, 0
_STEPS = [
    (_ALL, [7, 14]),
    (_SUNLIGHT, [7]),
    (_NONE, [0, 1, 2]),
    (_ALL, range(21, 71, 7)),
    (_SUNLIGHT, range(14, 71, 7)),
    (_NONE, range(7, 211, 7)),
]
# Where no unit is given, a channel's size tells it. All are our own choice.
_FULL_SUN, _MAX_SUN = 1000, 1500  # W/m²; PAR and lux are scaled so that their brightest is full sun
_MAX_KILOPASCALS, _MAX_HECTOPASCALS = 8, 100


class Driver(NamedTuple):
    channel: int
    factor: float  # to W/m², K or hPa


def find_drivers(series: Series, values: np.ndarray, channels: np.ndarray) -> list[list[Driver]]:
    """For each of these channels of the series, whose `values` are given: its station's sunlight, air temperature and VPD.

    Where either of the last two is lacking, sunlight stands alone.
    """
    stations, indices = np.divmod(channels, len(series.fields))
    fields = [series.fields[index] for index in indices]

    def first(kind: Kind, station: int) -> Driver | None:
        own = [index for index, name in enumerate(fields) if series.kinds[name] == kind]
        if not own:
            return None
        index = min(own, key=lambda index: stations[index] != station)
        unit = f"{fields[index]} {series.units[fields[index]]}"
        return Driver(index, _factor(kind, unit, float(np.nanmax(values[:, index])) or 1.0))

    by_station = {}
    for station in set(stations.tolist()):
        sun, air, vpd = (first(kind, station) for kind in (Kind.SUNLIGHT, Kind.AIR_TEMPERATURE, Kind.VPD))
        if not sun or not series.is_subdaily:
            raise InputError(
                f"Marginal distribution sampling needs sunlight, read several times a day, and “{series.table.name}” "
                "has no such channel. Add one with a name such as Rg, SW_IN or PAR, or choose another METHOD."
            )
        by_station[station] = [sun, air, vpd] if air and vpd else [sun]
    return [by_station[station] for station in stations]


def _factor(kind: Kind, unit: str, highest: float) -> float:
    if kind == Kind.AIR_TEMPERATURE:
        return 5 / 9 if re.search(r"(?i)(°|deg_?) ?f\b", unit) else 1
    if kind == Kind.SUNLIGHT:
        is_in_watts = _FULL_SUN / 10 < highest < _MAX_SUN and not re.search(r"(?i)mol|ppfd|par\b|lux", unit)
        return 1 if is_in_watts else _FULL_SUN / highest
    if named := re.search(r"(?i)(?<![a-z])([hk]?)pa\b", unit):
        return {"k": 10, "h": 1, "": 0.01}[named[1].lower()]
    return 10 if highest < _MAX_KILOPASCALS else 1 if highest < _MAX_HECTOPASCALS else 0.01


def sample_marginals(values: np.ndarray, channel: int, drivers: list[Driver], period: int) -> np.ndarray:
    """One channel of `values`, filled. A driver's own gaps can only be filled by the steps that do without it."""
    own = values[:, channel].copy()
    weather = np.array([values[:, driver.channel] * driver.factor for driver in drivers])
    filled = own.copy()
    for count, windows in _STEPS:
        if count == _NONE:
            filled = np.where(np.isnan(filled), diurnal_means(own, period, windows, period // _HOURS), filled)
        elif count <= len(weather):
            for days in windows:
                _look_up(own, weather[:count], days * period, filled)
    return filled


@kernel
def _look_up(values: np.ndarray, weather: np.ndarray, reach: int, filled: np.ndarray) -> None:
    """Gives each step that `filled` lacks the mean of the values within `reach` steps that had like weather."""
    for step in range(len(values)):
        if not np.isnan(filled[step]) or np.isnan(weather[:, step].sum()):
            continue
        sunlight = max(min(SUNLIGHT_TOLERANCE, weather[0, step]), _MIN_SUNLIGHT_TOLERANCE)
        total, count = 0.0, 0
        for other in range(max(step - reach, 0), min(step + reach + 1, len(values))):
            is_like = not np.isnan(values[other]) and abs(weather[0, other] - weather[0, step]) < sunlight
            if is_like and len(weather) == _ALL:
                is_like = abs(weather[1, other] - weather[1, step]) < AIR_TOLERANCE
                is_like &= abs(weather[2, other] - weather[2, step]) < VPD_TOLERANCE
            if is_like:
                total, count = total + values[other], count + 1
        if count >= MIN_SIMILAR:
            filled[step] = total / count
