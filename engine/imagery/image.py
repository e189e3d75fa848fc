"""An image whose bands have roles, and whose values may be known to be reflectance."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial

import numpy as np

from ...common.choices import SENSORS
from ...common.errors import InputError, listing
from ...common.inputs import ImageSettings
from ..raster.reader import BandInfo, Raster
from ..runtime import feedback
from ..tables.table import find_name
from .offset import SENTINEL_COUNTS, has_offset
from .roles import (
    NUMBERED,
    ROLES,
    customary_roles,
    is_hls,
    level_in_names,
    number_in_name,
    role_in_name,
    sensor_in_names,
)
from .screening import screened_bands, with_auxiliary

REFLECTANCE = "reflectance"  # as a band's unit
# What reflectance looks like: the 1st percentile of the darkest band, and the median of the brightest. Our own
# choice, wide enough for over-corrected water and for snow.
_MIN_DARKEST, _MIN_TYPICAL, _MAX_TYPICAL = -0.25, 0.005, 1.3
_EIGHT_BIT_SENSORS, _SATURATED = ("landsat_tm", "landsat_etm"), 255
_PLAIN_NAME = re.compile(r"(?i)(?:.*_|band ?)[0-9]")  # such as Band 1 or ortho_1
_MAX_TAGGED_BANDS = 4  # in a longer stack, red, green and blue only say which bands to draw
_SCALE_ADVICE = (
    "Give SCALE and OFFSET: 0.0000275 and -0.2 for Landsat Collection 2; 0.0001 and -0.1 for Sentinel-2 of "
    "baseline 04.00 or later; 0.0001 and 0 for earlier or harmonised Sentinel-2. Or run Prepare imagery on "
    "the product as downloaded."
)


class Image:
    def __init__(self, raster: Raster, settings: ImageSettings) -> None:
        self.raster, self.name, self.grid = raster, raster.name, raster.grid
        names = [band.name for band in raster.bands]
        self.sensor = settings.sensor
        if self.sensor == "auto":
            tagged = raster.metadata.get("SENSOR", "")
            self.sensor = tagged if tagged in SENSORS else sensor_in_names(names)
        # A harmonised image is declared to be of another sensor, but keeps its own band numbers.
        self.numbering = sensor_in_names(names) or self.sensor
        self._is_hls = is_hls(names)
        self.level = settings.level
        if self.level == "auto":
            self.level = raster.metadata.get("LEVEL", level_in_names(names))
        self.bands = screened_bands(raster, True, bool(self.sensor or settings.band_roles))
        if self.sensor in _EIGHT_BIT_SENSORS:
            self.bands = [
                _without(band, _SATURATED) if band.data_type == "Byte" else band for band in self.bands
            ]
        self._role_by_number: dict[int, str] = {}
        self._role_by_number = self._find_roles(settings.band_roles)
        self.offset_error: InputError | None = None  # where an offset is left in the values
        self.is_reflectance = self._settle_scale(settings)

    def _find_roles(self, chosen: dict[str, str]) -> dict[int, str]:
        numbered = NUMBERED.get(self.numbering, {})
        named = {
            band.number: role_in_name(band.name) or numbered.get(number_in_name(band.name) or "")
            for band in self.bands
        }
        roles = {
            number: role for number, role in named.items() if role and list(named.values()).count(role) == 1
        }
        if not any(named.values()) and not chosen:
            roles = self._unnamed_roles()
        for word, wanted in chosen.items():
            role = role_in_name(word)
            if not role:
                raise InputError(f"BAND_ROLES names “{word}”, but the roles are: {listing(ROLES, 20)}.")
            roles = {number: other for number, other in roles.items() if other != role}
            roles[self.band(wanted).number] = role
        return roles

    def _unnamed_roles(self) -> dict[int, str]:
        """By the sensor's usual order, or else by the file's colour tags."""
        order = customary_roles(self.sensor, len(self.bands)) if self.sensor else []
        if not order and self.sensor in ("", "rgb"):
            order = self._tagged_roles()
        if self.sensor and not order:
            raise InputError(
                f"“{self.name}” has {len(self.bands)} unnamed bands, which is no usual stack of "
                f"{SENSORS[self.sensor]}. Say which is which in BAND_ROLES, such as red=3; nir=4."
            )
        if order:
            tell = feedback.warn if self.sensor in NUMBERED else feedback.info
            words = ", ".join(role or "unknown" for role in order)
            tell(f"The bands of “{self.name}” are taken to be {words}. If they are not, set BAND_ROLES.")
        return {band.number: role for band, role in zip(self.bands, order) if role}

    def _tagged_roles(self) -> list[str]:
        """GDAL tags any three 8-bit bands as colours, so bands with names of their own are not believed."""
        order = [role_in_name(band.colour) or "" for band in self.bands]
        is_named = any(band.is_named and not _PLAIN_NAME.fullmatch(band.name) for band in self.bands)
        is_colour = all(order.count(role) == 1 for role in ("red", "green", "blue"))
        return order if is_colour and not is_named and (len(order) <= _MAX_TAGGED_BANDS or all(order)) else []

    def _settle_scale(self, settings: ImageSettings) -> bool:
        optical = self.optical_bands()
        if settings.scale:
            # These products fill with 0, which exports seldom declare. In HLS it is a reflectance.
            is_filled = self.sensor in NUMBERED and not self._is_hls
            scaled = partial(replace, scale=settings.scale, offset=settings.offset, unit=REFLECTANCE)
            self.bands = [
                scaled(_without(band, 0) if is_filled else band) if band in optical else band
                for band in self.bands
            ]
        elif settings.offset:
            raise InputError("OFFSET needs SCALE; give 1 if the values are reflectance already.")
        elif not self._role_by_number or all(band.unit == REFLECTANCE for band in optical):
            return bool(self._role_by_number)
        judged = self.optical_bands()
        values = self.raster.cells(judged)
        observed = {band: row[~np.isnan(row)] for band, row in zip(judged, values) if not np.isnan(row).all()}
        lows, medians = np.array([np.percentile(row, [1, 50]) for row in observed.values()]).T
        darkest, typical = lows.min(), medians.max()
        is_plausible = darkest > _MIN_DARKEST and _MIN_TYPICAL < typical < _MAX_TYPICAL
        if settings.scale and not is_plausible:
            raise InputError(
                f"With that scale and offset, “{self.name}” has reflectance from {darkest:.3g} to a median of "
                f"{typical:.3g}, where 0 to 1 is expected. {_SCALE_ADVICE}"
            )
        by_role = {self.role(band): row for band, row in zip(judged, values)}
        is_sentinel = self.numbering == "sentinel2"
        if self._may_have_offset() and has_offset(by_role, darkest, typical, not is_plausible, is_sentinel):
            self.offset_error = self._offset_error(darkest, judged[0].scale if is_plausible else None)
        return bool(is_plausible) and not self.offset_error

    def _may_have_offset(self) -> bool:
        """Not where the user or the file states one, nor in products that are known to have none."""
        band = self.optical_bands()[0]
        return not (band.offset or band.data_type == "Byte" or self._is_hls)

    def _offset_error(self, darkest: float, scale: float | None) -> InputError:
        fault = f"No band of “{self.name}” gets darker than {darkest:.4g}, so an offset has not been removed"
        if not scale:
            return InputError(f"{fault}, and the scale of “{self.name}” is unclear. {_SCALE_ADVICE}")
        return InputError(
            f"{fault}, and would bias every index. Set SCALE to {scale:g}, and OFFSET to -0.1 for Sentinel-2 of "
            "baseline 04.00 or later, or to -0.2 for Landsat Collection 2. If the ground is truly that bright, "
            f"say so with an OFFSET of {1 / SENTINEL_COUNTS:g}."
        )

    def optical_bands(self) -> list[BandInfo]:
        return [band for band in self.bands if self.role(band) not in ("", "thermal")] or self.bands

    def role(self, band: BandInfo) -> str:
        return self._role_by_number.get(band.number, "")

    @property
    def roles(self) -> dict[str, BandInfo]:
        roles = {self.role(band): band for band in self.bands if self.role(band)}
        if self._is_hls and "nir2" in roles:  # the band that HLS matches to Landsat's, often exported alone
            roles.setdefault("nir", roles["nir2"])
        return roles

    @property
    def all_bands(self) -> list[BandInfo]:
        """With the quality bands and their like, which can be asked for by name."""
        return with_auxiliary(self.raster, self.bands)

    def find(self, wanted: str) -> BandInfo | None:
        """By name, role or number."""
        by_name = {band.name: band for band in self.all_bands}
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
        return self.offset_error or InputError(
            f"{what} needs reflectance, and the scale of “{self.name}” is unclear. {_SCALE_ADVICE}"
        )


def _without(band: BandInfo, code: float) -> BandInfo:
    return replace(band, blanks=np.vstack([band.blanks, np.full((1, 2), code, np.float32)]))
