"""The bands of a product that are no measure of the ground, and the pixels that its quality bands rule out.

Names, bits and classes are those of the USGS, ESA and NASA, as the Earth Engine catalogue gives them.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

Rule = Callable[[np.ndarray], np.ndarray]  # from a quality band's values to the pixels that are ruled out

# Sentinel-2's no data, defective, cloud shadow, cloud and cirrus. "Dark area" is kept: in mountains it is shaded forest.
_OBSCURING_CLASSES, _SNOW_CLASS = [0, 1, 3, 8, 9, 10], 11
_MAX_PERCENT = 50  # of cloud or snow in a pixel that is kept; our own choice
_MIN_CLOUD_SCORE = 0.6  # as in Google's examples for Cloud Score+


def _any_set(bits: np.ndarray, *positions: int) -> np.ndarray:
    return bits & sum(1 << position for position in positions) > 0


def _is_confident(bits: np.ndarray, first: int) -> np.ndarray:
    """Whether a confidence of two bits is at its highest."""
    return (bits >> first) & 0b11 == 0b11


def landsat_before_collections(bits: np.ndarray, mask_snow: bool) -> np.ndarray:
    fill, snow, cirrus, cloud = 0, 10, 12, 14
    is_obscured = _any_set(bits, fill) | _is_confident(bits, cloud) | _is_confident(bits, cirrus)
    return is_obscured | _is_confident(bits, snow) if mask_snow else is_obscured


def landsat_collection_1(bits: np.ndarray, mask_snow: bool) -> np.ndarray:
    fill, cloud, shadow, snow, cirrus = 0, 4, 7, 9, 11
    is_obscured = _any_set(bits, fill, cloud) | _is_confident(bits, shadow) | _is_confident(bits, cirrus)
    return is_obscured | _is_confident(bits, snow) if mask_snow else is_obscured


def landsat_collection_2(bits: np.ndarray, mask_snow: bool = True) -> np.ndarray:
    """Not by the "clear" bit, which does not exclude shadow."""
    fill, dilated_cloud, cirrus, cloud, shadow, snow = range(6)
    obscuring = [fill, dilated_cloud, cirrus, cloud, shadow]
    return _any_set(bits, *obscuring, snow) if mask_snow else _any_set(bits, *obscuring)


def landsat_fill(bits: np.ndarray) -> np.ndarray:
    """In every collection."""
    return _any_set(bits, 0)


def landsat_saturation(bits: np.ndarray) -> np.ndarray:
    """QA_RADSAT has a bit for each of bands 1 to 7, and two for pixels that the sensor did not see."""
    dropped, behind_terrain = 9, 11
    return _any_set(bits, *range(7), dropped, behind_terrain)


def scene_classes(codes: np.ndarray, mask_snow: bool = True) -> np.ndarray:
    return np.isin(codes, [*_OBSCURING_CLASSES, _SNOW_CLASS] if mask_snow else _OBSCURING_CLASSES)


def no_scene_class(codes: np.ndarray) -> np.ndarray:
    return codes == 0


def _qa60(bits: np.ndarray) -> np.ndarray:
    opaque_cloud, cirrus = 10, 11
    return _any_set(bits, opaque_cloud, cirrus)


def _fmask(bits: np.ndarray) -> np.ndarray:
    cloud, beside_cloud, shadow, snow = 1, 2, 3, 4
    return _any_set(bits, cloud, beside_cloud, shadow, snow)


def _on_codes(rule: Rule, bit_count: int) -> Rule:
    """An export's band may have been averaged or rescaled with the others. What is then no code says nothing."""

    def on_values(values: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore"):  # NaN becomes some code, which does not equal it
            codes = values.astype(np.int32) & (2**bit_count - 1)
        return rule(codes) & (codes == values)

    return on_values


def _is_likely(percent: np.ndarray) -> np.ndarray:
    return (percent > _MAX_PERCENT) & (percent <= 100)


def _is_unclear(score: np.ndarray) -> np.ndarray:
    is_rescaled = (score > 0) & (score <= 1e-4)  # divided by 10,000 with the reflectance
    return (score < _MIN_CLOUD_SCORE) & ~is_rescaled


_RULES: dict[str, Rule] = {
    "qa_pixel": _on_codes(landsat_collection_2, 16),
    "qa_radsat": _on_codes(landsat_saturation, 12),
    "scl": _on_codes(scene_classes, 4),
    "qa60": _on_codes(_qa60, 12),
    "fmask": _on_codes(_fmask, 8),
    **dict.fromkeys(
        ["msk_classi_opaque", "msk_classi_cirrus", "msk_classi_snow_ice"], lambda flag: flag == 1
    ),
    **dict.fromkeys(["msk_cldprb", "msk_snwprb"], _is_likely),
    **dict.fromkeys(["cs", "cs_cdf"], _is_unclear),
}
_FLAGS = "qa_pixel|qa_radsat|qa[126]0|fmask|scl|bqa|pixel_qa|radsat_qa|(?:sr_)?qa_aerosol|sr_cloud_qa|msk_classi_[a-z_]+?"
_AMOUNTS = (
    "cs_cdf|cs|msk_[a-z_]+?|(?:s[rt]_)?qa(?:_[a-z_]+?)?|sr_aerosol|sr_atmos_opacity|aot|wvp|tci_[rgb]|[sv][za]a"
    "|st_(?:atran|cdist|drad|emis|emsd|trad|urad)"
)
# A date's or file's name may come before, and a pixel size, a reducer or a counter after.
_AUXILIARY = re.compile(
    f"(?P<prefix>(?:.*?[_.])??)(?:(?P<flags>{_FLAGS})|(?P<amounts>{_AMOUNTS}))"
    "(?:_(?:[0-9]+m?|median|mode|first|last|p50)|_(?P<summary>mean|min|max|sum|count|stddev|p[0-9]+))?"
)
_TELLING = re.compile("qa_pixel|qa_radsat|qa60|fmask|msk_.*")  # no other kind of raster has these names


class Auxiliary(NamedTuple):
    """A quality, angle, atmosphere or preview band."""

    prefix: str  # that it shares with the bands that it speaks of
    kind: str  # its name in the product, in lower case
    is_flags: bool  # its values are codes, which must not be averaged
    rule: Rule | None

    @property
    def is_telling(self) -> bool:
        return bool(_TELLING.fullmatch(self.kind))


def auxiliary_in_names(names: Sequence[str]) -> dict[str, Auxiliary]:
    """Those of a raster's bands, such as `Fmask`, `SCL_20m`, `QA_PIXEL_median` or `LC08_044034_20140318_QA_PIXEL`."""
    matches = {name: match for name in names if (match := _AUXILIARY.fullmatch(name.lower()))}
    found = {}
    for name, match in matches.items():
        kind, prefix = match["flags"] or match["amounts"], match["prefix"]
        is_shared = any(other.lower().startswith(prefix) for other in names if other not in matches)
        if is_shared or _TELLING.fullmatch(kind):  # a lone soil_scl is something else
            rule = None if match["summary"] else _RULES.get(kind)
            found[name] = Auxiliary(prefix if is_shared else "", kind, bool(match["flags"]), rule)
    return found
