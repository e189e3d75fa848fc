"""Volume to biomass, roots, carbon and CO₂."""

from __future__ import annotations

import numpy as np

from ...common import resource_table
from ...common.choices import FOREST_TYPES, UNITS
from ...common.errors import InputError
from ...common.inputs import Factors
from .. import feedback
from ..field.target import HECTARES

RESULTS = {"agb_t_ha": "t/ha", "bgb_t_ha": "t/ha", "carbon_t_ha": "t C/ha", "co2e_t_ha": "t CO₂e/ha"}
_TO_METRIC = {"m3": 1.0, "ft3": 0.3048**3, "t": 1.0, "kg": 0.001}


def without_steps(amounts: np.ndarray, edges: str, factors: str) -> np.ndarray:
    """Amounts times their class's factor, as a line through the classes' middles that never falls."""
    limits, rates = np.array([0, *edges.split()], float), np.array(factors.split(), float)
    middles = np.append((limits[:-1] + limits[1:]) / 2, 1.5 * limits[-1])
    products = middles * rates
    rising = (np.maximum.accumulate(products) + np.minimum.accumulate(products[::-1])[::-1]) / 2
    inside = np.interp(amounts, np.append(0, middles), np.append(0, rising))
    return inside + (amounts - middles[-1]).clip(0) * rates[-1]


class Conversion:
    def __init__(self, unit: str, settings: Factors) -> None:
        amount, _, area = unit.partition("_")
        if amount not in _TO_METRIC or area not in HECTARES:
            raise InputError("The input must be a volume or a biomass per area. Say which in UNIT.")
        if (settings.wood_density is None) != (settings.expansion is None):
            raise InputError("Give both WOOD_DENSITY and EXPANSION, or neither.")
        self._scale, self._is_volume = _TO_METRIC[amount] / HECTARES[area], amount.endswith("3")
        self._settings = settings
        self._ipcc = next(row for row in resource_table("ipcc") if row["name"] == settings.forest_type)
        feedback.info(f"The input is taken to be in {UNITS[unit]}.")
        if settings.root_shoot is None or (self._is_volume and settings.expansion is None):
            tell = feedback.warn if settings.forest_type == Factors.forest_type else feedback.info
            tell(f"IPCC's factors are those of FOREST_TYPE “{FOREST_TYPES[settings.forest_type]}”.")

    def __call__(self, values: np.ndarray) -> list[np.ndarray]:
        """The `RESULTS`; blank where the input is negative."""
        settings, ipcc = self._settings, self._ipcc
        above = np.where(values >= 0, values, np.nan) * self._scale
        if self._is_volume and settings.wood_density and settings.expansion:
            above = above * settings.wood_density * settings.expansion
        elif self._is_volume:
            above = without_steps(above, ipcc["volume_edges"], ipcc["conversion"])
        if settings.root_shoot is None:
            below = without_steps(above, ipcc["biomass_edges"], ipcc["root_shoot"])
        else:
            below = above * settings.root_shoot
        carbon = (above + below) * settings.carbon_fraction
        return [above, below, carbon, carbon * 44 / 12]
