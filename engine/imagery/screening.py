"""Which bands of a raster measure the ground, and which of their pixels are cloud, saturated or undeclared fill."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...common.errors import listing
from ..raster.grid import Window
from ..raster.reader import BandInfo, Raster
from ..runtime import feedback
from .quality import Auxiliary, Rule, auxiliary_in_names
from .roles import number_in_name, role_in_name, sensor_in_names

# Names that programs give to any band, and that an image's bands get from their files: Band 1, layer_2, T33UVP_B04.
_NUMBERED = re.compile(r"(?i)(?:^|[_. ])(?:b|band|layer|lyr)[_. ]?[0-9]+a?(?:$|[_. ])")
_RADAR = re.compile(r"(?i)(?:^|[_. ])[hv][hv]$")
# Figures that are rightly 0 on open ground, such as h_p95 and zmean.
_FOREST = re.compile(r"(?i)^(?:[hi]_|z[a-z]|p[0-9]|elev_)|height|cover|^cov$|vol|biomass|agb|basal")
# What an image's values look like; all are our own choices.
_MAX_LONE_ZEROS = 0.05  # of a band's pixels: 0 where another band is not, as a species' volume often is
_MAX_REFLECTANCE, _MIN_WHOLE_COUNTS, _MIN_RESAMPLED_COUNTS = 1.5, 20, 500  # the median of the brightest band
_MIN_FLOOR = 0.1  # a band's 1st percentile over its median: no ground is black, but young forest is near 0


def _auxiliary_bands(raster: Raster) -> dict[BandInfo, Auxiliary]:
    """A name such as SCL or CS means this only beside a satellite's other bands."""
    by_name = auxiliary_in_names([band.name for band in raster.bands])
    others = [band.name for band in raster.bands if band.name not in by_name]
    is_export = any(one.is_telling for one in by_name.values()) or any(
        role_in_name(name) or _NUMBERED.search(name) or name.lower() in ("ndvi", "evi") for name in others
    )
    if not (others and is_export):
        return {}
    return {band: by_name[band.name] for band in raster.bands if band.name in by_name}


def screened_bands(raster: Raster, is_image: bool = False, has_roles: bool = False) -> list[BandInfo]:
    """The measured bands, which read as blank where they hold no measurement.

    `is_image` is the user's word for the raster, and `has_roles` says that they named its sensor or its bands.
    """
    auxiliary = _auxiliary_bands(raster)
    rules = {band: one.rule for band, one in auxiliary.items() if one.rule and not _is_rounded_off(band, one)}
    if auxiliary:
        _tell(raster, auxiliary, list(rules))
    groups: dict[tuple[BandInfo, ...], list[BandInfo]] = defaultdict(list)
    for band in raster.bands:
        if band not in auxiliary:  # a stack of several dates has quality bands for each
            own = tuple(other for other in rules if band.name.lower().startswith(auxiliary[other].prefix))
            groups[own].append(band)
    screened = []
    for own, bands in groups.items():
        own_rules = {band: rules[band] for band in own}
        screen = _Screen(raster, bands, own_rules, is_image, has_roles or bool(auxiliary))
        screened += [replace(band, screen=screen) for band in bands]
    return sorted(screened, key=lambda band: band.number)


def with_auxiliary(raster: Raster, measured: Sequence[BandInfo]) -> list[BandInfo]:
    """All of the raster's bands, in order. Flags count as classes, so that resampling keeps their codes."""
    others = [replace(band, is_classes=one.is_flags) for band, one in _auxiliary_bands(raster).items()]
    return sorted([*measured, *others], key=lambda band: band.number)


def _is_rounded_off(band: BandInfo, auxiliary: Auxiliary) -> bool:
    """A cloud score between 0 and 1 that was exported as a whole number."""
    return auxiliary.kind.startswith("cs") and not band.data_type.startswith("Float")


def _tell(raster: Raster, auxiliary: dict[BandInfo, Auxiliary], quality: Sequence[BandInfo]) -> None:
    names = listing((band.name for band in auxiliary), 20)
    feedback.info(
        f"These bands of “{raster.name}” do not measure the ground, and are no predictors: {names}."
    )
    if quality:
        feedback.info(
            f"Cloud, shadow, snow and saturated pixels of “{raster.name}” are masked by "
            f"{listing(band.name for band in quality)}."
        )
    elif any(one.is_flags for one in auxiliary.values()):
        feedback.warn(
            f"“{raster.name}” has no quality band that is known here, so its clouds are not masked. "
            "Mask them first, or run Prepare imagery on the product as downloaded."
        )


class _Screen:
    def __init__(
        self,
        raster: Raster,
        bands: list[BandInfo],
        rules: dict[BandInfo, Rule],
        is_image: bool,
        is_certain: bool,
    ) -> None:
        self._raster = raster
        self._quality = [replace(band, scale=1.0, offset=0.0) for band in rules]
        self._rules = list(rules.values())
        # Zeros are looked for in the spectral bands alone, where a stack has elevation or indices beside them.
        named = [band for band in bands if role_in_name(band.name) or _RADAR.search(band.name)]
        spectral = [
            band for band in bands if band in named or _NUMBERED.search(band.name) or not band.is_named
        ]
        numbered = [band.name for band in spectral if number_in_name(band.name)]
        self._is_certain = is_certain or len(named) > 1 or bool(sensor_in_names(numbered))
        self._is_image = is_image or any(band.colour == "Red" and not band.is_named for band in bands)
        self._filled = spectral if len(spectral) > 1 or not (is_image or is_certain) else bands
        # Where 0 is declared it is blank already, or was switched off by the user. Under a mask, black is shadow.
        is_settled = raster.alpha or any(band.nodata == 0 or band.is_masked for band in self._filled)
        is_forest = not self._is_certain and any(
            band.is_named and _FOREST.search(band.name) for band in self._filled
        )
        if is_settled or is_forest or len(self._filled) < 2 or any(band.is_classes for band in self._filled):
            self._filled = []

    def __call__(self, window: Window, bands: Sequence[BandInfo], stored: np.ndarray) -> np.ndarray | None:
        is_blank = self._fill(window, {band.number: plane for band, plane in zip(bands, stored)})
        if self._quality:
            for rule, values in zip(self._rules, self._raster.read(window, self._quality)):
                is_blank = rule(values) if is_blank is None else is_blank | rule(values)
        return is_blank

    def _fill(self, window: Window, planes: dict[int, np.ndarray]) -> np.ndarray | None:
        """Bands that were not asked for are read only while some pixel is 0 in all so far."""
        is_zero = None
        for band in sorted(self._filled, key=lambda band: band.number not in planes):
            plane = (
                planes[band.number]
                if band.number in planes
                else self._raster.stored(window, [band.number])[0]
            )
            is_zero = plane == 0 if is_zero is None else is_zero & (plane == 0)
            if not is_zero.any():
                return None
        if is_zero is None:
            return None
        name = self._raster.name
        if self._is_certain or self._looks_like_image:
            feedback.warn(f"“{name}” has pixels that are 0 in every band, which are taken for fill.")
            return is_zero
        feedback.warn(
            f"“{name}” has pixels that are 0 in every band. It does not look like an image, so they are taken for "
            "values. If they are fill, set 0 as nodata in QGIS: Layer Properties → Transparency."
        )
        return None

    @cached_property
    def _looks_like_image(self) -> bool:
        """And not like heights, cover or volumes, which are rightly 0 together on open ground."""
        values = self._raster.sample([band.number for band in self._filled])
        is_known = np.isfinite(values) & (
            values != np.array([[band.nodata] for band in self._filled], np.float32)
        )
        values = values[:, is_known.all(axis=0) & (values != 0).any(axis=0)]
        if not values.size:
            return self._is_image
        values = values[(values != 0).any(axis=1)]
        floors, medians = np.percentile(values, [1, 50], axis=1)
        min_counts = _MIN_WHOLE_COUNTS if (values == values.round()).all() else _MIN_RESAMPLED_COUNTS
        return bool(
            (values == 0).mean(axis=1).max() < _MAX_LONE_ZEROS
            and (medians.max() >= min_counts or 0 < medians.max() < _MAX_REFLECTANCE)
            and (self._is_image or (floors > _MIN_FLOOR * medians).any())
        )
