"""Volume to biomass, roots, carbon and CO₂, by the factors of the IPCC's guidelines (2006, volume 4, chapter 4)."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...common import resource_table, units
from ...common.errors import InputError
from ...common.field_choices import FOREST_TYPES
from ...common.field_inputs import Factors
from ..runtime import feedback
from .quantity import AMOUNT, CHANGE, MEAN, OTHER, Quantity

RESULTS = {"agb_t_ha": "t_ha", "bgb_t_ha": "t_ha", "carbon_t_ha": "tc_ha", "co2e_t_ha": "tco2e_ha"}
_OPEN_CLASS_MIDDLE = 1.5  # times the lower edge of the last class, which has no upper one; our own choice


def apply_class_factors(amounts: np.ndarray, edges: str, factors: str) -> np.ndarray:
    """Amounts times their class's factor, as a line through the classes' middles that never falls."""
    limits, rates = np.array([0, *edges.split()], float), np.array(factors.split(), float)
    middles = np.append((limits[:-1] + limits[1:]) / 2, _OPEN_CLASS_MIDDLE * limits[-1])
    products = middles * rates
    monotone = (np.maximum.accumulate(products) + np.minimum.accumulate(products[::-1])[::-1]) / 2
    inside = np.interp(amounts, np.append(0, middles), np.append(0, monotone))
    return inside + (amounts - middles[-1]).clip(0) * rates[-1]


class Conversion:
    def __init__(self, quantity: Quantity, settings: Factors) -> None:
        if quantity.is_change or quantity.kind == MEAN:
            raise InputError(
                f"“{quantity.name}” is a {CHANGE if quantity.is_change else MEAN}, and the factors hold for a stock. "
                "Convert maps of volume or biomass; for a change, convert each date's and subtract. If it is a "
                "stock, rename it."
            )
        self._name = quantity.name
        measures = "" if quantity.unit == OTHER else units.TABLE[quantity.amount_unit].measures
        if measures not in ("volume", "biomass"):
            raise InputError("The input must be a volume or a biomass per area. Say which in UNIT.")
        if (settings.wood_density is None) != (settings.expansion is None):
            raise InputError("Give both WOOD_DENSITY and EXPANSION, or neither.")
        self._is_volume = measures == "volume"
        self._scale = units.factor(quantity.amount_unit, "m3" if self._is_volume else "t") / quantity.hectares
        self.results = [
            replace(quantity, name=name, unit=unit, kind=AMOUNT) for name, unit in RESULTS.items()
        ]
        self._settings = settings
        self._ipcc = next(row for row in resource_table("ipcc") if row["name"] == settings.forest_type)
        feedback.info(f"The input is taken to be in {quantity.unit_label}.")
        if settings.root_shoot is None or (self._is_volume and settings.expansion is None):
            log = feedback.warn if settings.forest_type == Factors.forest_type else feedback.info
            log(f"IPCC's factors are those of FOREST_TYPE “{FOREST_TYPES[settings.forest_type]}”.")

    def __call__(self, values: np.ndarray) -> list[np.ndarray]:
        """The values of `results`."""
        if (values < 0).any():  # leaving them out would turn a change into its gains
            raise InputError(
                f"“{self._name}” has negative values, such as {np.nanmin(values):.4g}, and the factors hold for a "
                "stock. For a change, convert each date's and subtract. In a stock, set them to 0, or to nodata if "
                "they mean missing."
            )
        settings, ipcc = self._settings, self._ipcc
        above = values * self._scale
        if self._is_volume and settings.wood_density and settings.expansion:
            above = above * settings.wood_density * settings.expansion
        elif self._is_volume:
            above = apply_class_factors(above, ipcc["volume_edges"], ipcc["conversion"])
        if settings.root_shoot is None:
            below = apply_class_factors(above, ipcc["biomass_edges"], ipcc["root_shoot"])
        else:
            below = above * settings.root_shoot
        carbon = (above + below) * settings.carbon_fraction
        return [above, below, carbon, carbon * units.factor("tc", "tco2e")]
