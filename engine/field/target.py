"""The quantity to be modelled, and its unit."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from ...common.choices import UNITS
from ...common.errors import InputError
from ...common.inputs import Quantity
from .. import feedback
from .plots import Dropped

_SENTINELS = (-32768, -99999, -9999, -999, -99)
_LARGE_SENTINELS = (9999, 99999, 999999)  # plausible only in small units
HECTARES = {"ha": 1.0, "mu": 1 / 15, "acre": 0.40468564224}


@dataclass(frozen=True)
class Target:
    name: str
    unit: str  # a key of UNITS: per area, or "other"
    per_stand: bool = False  # measured as stand totals, and divided by their areas

    @property
    def unit_label(self) -> str:
        return "" if self.unit == "other" else UNITS[self.unit]

    @property
    def hectares(self) -> float:
        """The area that one value is for."""
        return HECTARES.get(self.unit.rpartition("_")[2], 1.0)

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit_label})" if self.unit_label else self.name


def unit_in_name(name: str) -> tuple[str, bool]:
    """The unit that a field's name suggests, and whether the name spells out the area."""
    words = re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower().replace("³", "3").replace("²", "2")

    def has(pattern: str) -> bool:
        return bool(re.search(rf"(?<![a-z])(?:{pattern})(?![a-z])", words))

    areas = {"ha": "ha|hm2|hectare|tha|mgha|kgh|公顷", "mu": "mu|亩", "acre": "ac|acre"}
    area = next((key for key, pattern in areas.items() if has(pattern)), "")
    amounts = {
        "other": "[a-z]*change|growth|incr[a-z]*|diff|delta|log|ln|ratio|share|pct|lbs?|m?bf",
        "kg": "kg|kgh",
        "ft3": "ft3|cuft",
        "m3": "m3",
        "t": "t|mg|tha|mgha|tonnes?",
        "m2": "m2|ba|basal[a-z]*",
    }
    amount = next((key for key, pattern in amounts.items() if has(pattern)), "")
    amount = amount or (
        "t"
        if has("agbd?|[a-z]*biomass|生物量")
        else "m3"
        if has("v|v?merch|[a-z]*vol(?:ume)?|gsv|fsv|stock|蓄积")
        else ""
    )
    unit = f"{amount}_{area or 'ha'}"
    return (unit, bool(area)) if unit in UNITS else ("other", False)


def drop_missing(dropped: Dropped, name: str, values: np.ndarray, unit: str) -> None:
    dropped.add(np.isnan(values), f"no value in “{name}”")
    is_large_unit = unit.startswith(("m3_", "t_", "m2_")) and "stand" not in unit
    for sentinel in _SENTINELS + _LARGE_SENTINELS * is_large_unit:
        dropped.add(values == sentinel, f"“{name}” is {sentinel}, a code for missing")


def read_target(dropped: Dropped, settings: Quantity, areas: np.ndarray) -> tuple[Target, np.ndarray]:
    """`areas` are the plots' own, in m². Plots without a usable value are added to `dropped`."""
    table = dropped.table
    name = table.find(settings.target)
    values = table.numbers(name)
    unit = settings.unit
    if unit == "auto":
        unit, is_spelt_out = unit_in_name(name)
        if unit == "other":
            feedback.warn(f"The name “{name}” does not tell its unit, so the map will have none. Set UNIT.")
        else:
            tell = feedback.info if is_spelt_out else feedback.warn
            tell(f"“{name}” is taken to be in {UNITS[unit]}, going by its name. If it is not, set UNIT.")
    drop_missing(dropped, name, values, unit)
    negative = dropped.kept[values[dropped.kept] < 0]
    if unit != "other" and len(negative):
        raise table.error(
            name,
            negative[0],
            f"{values[negative[0]]:g} is negative, which stock cannot be. Empty the cell if it means missing; "
            "for a change or another quantity, set UNIT to other.",
        )
    if not unit.endswith("_stand"):
        return Target(name, unit), values
    hectares = areas / 10_000
    if not (hectares > 0).any():
        raise InputError(
            f"“{name}” is per stand, so the stands' areas are needed. Give polygons, or AREA_FIELD in ha."
        )
    dropped.add(~(hectares > 0), "no area")
    return Target(name, unit.replace("_stand", "_ha"), True), values / np.where(
        hectares > 0, hectares, np.nan
    )
