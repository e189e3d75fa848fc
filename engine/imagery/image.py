"""An image whose bands have roles, and whose values may be known to be reflectance."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from ...common.choices import SENSORS
from ...common.errors import InputError, listing
from ...common.inputs import ImageSettings
from ..raster.reader import BandInfo, Raster
from ..raster.sampling import sample_cells
from ..runtime import feedback
from ..tables.table import find_name
from .roles import (
    NUMBERED,
    ROLES,
    customary_roles,
    is_quality_band,
    number_in_name,
    role_in_name,
    sensor_in_names,
)

REFLECTANCE = "reflectance"  # as a band's unit
# What reflectance looks like: the 1st percentile of the darkest band, and the median of the brightest. Our own
# choice, wide enough for over-corrected water and for snow.
_MIN_DARKEST, _MIN_TYPICAL, _MAX_TYPICAL = -0.25, 0.005, 1.3
_SENTINEL_FLOOR = 0.098  # its offset of 0.1, less noise
_SCALE_ADVICE = (
    "Give SCALE and OFFSET: 0.0000275 and -0.2 for Landsat Collection 2; 0.0001 and -0.1 for Sentinel-2 of "
    "baseline 04.00 or later; 0.0001 and 0 for earlier or harmonised Sentinel-2. Or run Prepare imagery on "
    "the product as downloaded."
)


class Image:
    def __init__(self, raster: Raster, settings: ImageSettings) -> None:
        self.raster, self.name, self.grid = raster, raster.name, raster.grid
        self.bands = [band for band in raster.bands if not is_quality_band(band.name)] or raster.bands
        names = [band.name for band in self.bands]
        self.sensor = settings.sensor
        if self.sensor == "auto":
            tagged = raster.metadata.get("SENSOR", "")
            self.sensor = tagged if tagged in SENSORS else sensor_in_names(names)
        self.level = settings.level
        if self.level == "auto":
            is_surface = any(name.upper().startswith("SR_B") for name in names)
            self.level = raster.metadata.get("LEVEL", "surface" if is_surface else "")
        self._role_by_number: dict[int, str] = {}
        self._role_by_number = self._find_roles(settings.band_roles)
        self.is_reflectance = self._settle_scale(settings)

    def _find_roles(self, chosen: dict[str, str]) -> dict[int, str]:
        numbered = NUMBERED.get(self.sensor, {})
        named = {
            band.number: role_in_name(band.name) or numbered.get(number_in_name(band.name) or "")
            for band in self.bands
        }
        roles = {
            number: role for number, role in named.items() if role and list(named.values()).count(role) == 1
        }
        if not any(named.values()) and not chosen and self.sensor:
            order = customary_roles(self.sensor, len(self.bands))
            if not order:
                raise InputError(
                    f"“{self.name}” has {len(self.bands)} unnamed bands, which is no usual stack of "
                    f"{SENSORS[self.sensor]}. Say which is which in BAND_ROLES, such as red=3; nir=4."
                )
            tell = feedback.warn if numbered else feedback.info
            tell(
                f"The bands of “{self.name}” are taken to be {', '.join(order)}. If they are not, set BAND_ROLES."
            )
            roles = {band.number: role for band, role in zip(self.bands, order)}
        for word, wanted in chosen.items():
            role = role_in_name(word)
            if not role:
                raise InputError(f"BAND_ROLES names “{word}”, but the roles are: {listing(ROLES, 20)}.")
            roles = {number: other for number, other in roles.items() if other != role}
            roles[self.band(wanted).number] = role
        return roles

    def _settle_scale(self, settings: ImageSettings) -> bool:
        optical = self.optical_bands()
        if settings.scale:
            # These products fill with 0, which exports seldom declare.
            fill = np.array([[0, 0]] if self.sensor in NUMBERED else [], np.float32).reshape(-1, 2)
            scaled = partial(replace, scale=settings.scale, offset=settings.offset, unit=REFLECTANCE)
            self.bands = [
                scaled(band, blanks=np.vstack([band.blanks, fill])) if band in optical else band
                for band in self.bands
            ]
        elif settings.offset:
            raise InputError("OFFSET needs SCALE; give 1 if the values are reflectance already.")
        elif not self._role_by_number or all(band.unit == REFLECTANCE for band in optical):
            return bool(self._role_by_number)
        judged = self.optical_bands()
        values = sample_cells(
            partial(self.raster.read, bands=judged), self.grid.window, len(judged), self.name
        )
        observed = [row[~np.isnan(row)] for row in values if not np.isnan(row).all()]
        lows, medians = np.array([np.percentile(row, [1, 50]) for row in observed]).T
        darkest, typical = lows.min(), medians.max()
        is_plausible = darkest > _MIN_DARKEST and _MIN_TYPICAL < typical < _MAX_TYPICAL
        if settings.scale and not is_plausible:
            raise InputError(
                f"With that scale and offset, “{self.name}” has reflectance from {darkest:.3g} to a median of "
                f"{typical:.3g}, where 0 to 1 is expected. {_SCALE_ADVICE}"
            )
        if is_plausible and darkest > _SENTINEL_FLOOR and self.sensor == "sentinel2":
            feedback.warn(
                f"No band of “{self.name}” gets darker than {darkest:.3f}. If Sentinel-2's offset of 0.1 has not "
                f"been removed, indices are biased: set SCALE to {settings.scale or 1:g} and OFFSET to -0.1."
            )
        return bool(is_plausible)

    def optical_bands(self) -> list[BandInfo]:
        return [band for band in self.bands if self.role(band) not in ("", "thermal")] or self.bands

    def role(self, band: BandInfo) -> str:
        return self._role_by_number.get(band.number, "")

    @property
    def roles(self) -> dict[str, BandInfo]:
        return {self.role(band): band for band in self.bands if self.role(band)}

    def find(self, wanted: str) -> BandInfo | None:
        """By name, role or number."""
        by_name = {band.name: band for band in self.bands}
        by_number = {text: band for band in self.bands for text in (str(band.number), f"band{band.number}")}
        found = by_name.get(find_name(wanted, by_name) or "") or self.roles.get(role_in_name(wanted) or "")
        return found or by_number.get(wanted.lower())

    def band(self, wanted: str) -> BandInfo:
        if band := self.find(wanted):
            return band
        advice = ""
        if role_in_name(wanted):
            advice = " Choose its SENSOR, or give BAND_ROLES such as red=3; nir=4."
        names = listing((band.name for band in self.bands), 20)
        raise InputError(f"“{self.name}” has no band known to be “{wanted}”. It has: {names}.{advice}")

    def unclear_scale(self, what: str) -> InputError:
        return InputError(
            f"{what} needs reflectance, and the scale of “{self.name}” is unclear. {_SCALE_ADVICE}"
        )
