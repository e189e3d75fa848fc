"""The one table of units. Every conversion reads it."""

from __future__ import annotations

from typing import NamedTuple


class Unit(NamedTuple):
    label: str
    measures: str
    size: float  # in the first unit that measures the same


_FOOT = 0.3048  # the international foot of 1959
_POUND = 0.45359237e-3  # in tonnes: the international pound of 1959
TABLE = {
    "m": Unit("m", "length", 1.0),
    "dm": Unit("dm", "length", 0.1),
    "cm": Unit("cm", "length", 0.01),
    "mm": Unit("mm", "length", 0.001),
    "feet": Unit("ft", "length", _FOOT),
    "us_feet": Unit("US survey ft", "length", 1200 / 3937),
    "inches": Unit("in", "length", _FOOT / 12),
    "m2": Unit("m²", "area", 1.0),
    "ha": Unit("ha", "area", 10_000.0),
    "mu": Unit("mu", "area", 10_000 / 15),
    "acre": Unit("acre", "area", 43_560 * _FOOT**2),
    "km2": Unit("km²", "area", 1e6),
    "ft2": Unit("ft²", "area", _FOOT**2),
    "m3": Unit("m³", "volume", 1.0),
    "ft3": Unit("ft³", "volume", _FOOT**3),
    "t": Unit("t", "biomass", 1.0),
    "kg": Unit("kg", "biomass", 0.001),
    "g": Unit("g", "biomass", 1e-6),
    "lb": Unit("lb", "biomass", _POUND),
    "ton": Unit("short tons", "biomass", 2000 * _POUND),
    "tc": Unit("t C", "carbon", 1.0),
    "tco2e": Unit("t CO₂e", "carbon", 12 / 44),  # the ratio of the molar masses, as the IPCC rounds them
    "degrees": Unit("degrees", "angle", 1.0),
    "gon": Unit("gon", "angle", 360 / 400),
    "percent": Unit("percent", "gradient", 1.0),  # a tangent, so no factor gives its angle
    "s": Unit("s", "time", 1.0),
    "minute": Unit("min", "time", 60.0),
    "hour": Unit("h", "time", 3600.0),
    "day": Unit("d", "time", 86_400.0),
}


def factor(source: str, target: str) -> float:
    """What to multiply by, to convert from one unit to another."""
    if TABLE[source].measures != TABLE[target].measures:
        raise ValueError(f"{source} cannot be converted to {target}")
    return TABLE[source].size / TABLE[target].size


HECTARE = factor("ha", "m2")
MINUTE, HOUR, DAY = factor("minute", "s"), factor("hour", "s"), factor("day", "s")
YEAR_DAYS = 365.25


def label_of(unit: str) -> str:
    """For an amount per area or per stand, such as `m3_ha`."""
    amount, _, per = unit.partition("_")
    return (
        f"{TABLE[amount].label} per stand" if per == "stand" else f"{TABLE[amount].label}/{TABLE[per].label}"
    )


def metres_text(metres: float) -> str:
    """To three digits, and never with an exponent."""
    return f"{float(f'{metres:.3g}'):,g} m"
