"""The unit that a field's name gives, as in “Temp, °C”, “RH (%)”, “kPa VPD” and “radius_um”."""

from __future__ import annotations

import re

_UNIT = (
    r"[°º][CF]?|\*[CF]|[℃℉%]|[Dd]eg(?:rees?)?[ _]?[CF]?|[µμumc]m|[hkM]?Pa|m?bar|m?V|[Ll]ux|ppm"
    r"|(?:W|m|mm|km|m[3³]|[µμum]mol|[µμumd]S|mg|g|lum)(?:/[^\s,()]+|[ ·]?(?:m|s|h)[-⁻][^,()]*?[\d¹²³])"
)
_PLACES = [
    re.compile(r", *([^,(]*[^,( ]) *\(LGR S/N"),  # HOBOware's, whatever it is
    re.compile(rf"[(\[] *({_UNIT}|in|m|K) *[)\]]"),
    re.compile(rf", *({_UNIT}|in|m|K) *(?:$|[(,])"),
    re.compile(rf"^({_UNIT}) "),
]
_ENDINGS = {
    "um": "µm",
    "µm": "µm",
    "mm": "mm",
    "cm": "cm",
    "degc": "°C",
    "degf": "°F",
    "pct": "%",
    "hpa": "hPa",
    "kpa": "kPa",
    "mpa": "MPa",
    "w_m2": "W/m²",
    "m_s": "m/s",
}
_DEPTH = re.compile(r"(?i).*_\d+_[cm]m")  # as in soil_10_cm


def unit_in_name(name: str) -> str:
    """Empty if it gives none."""
    if match := next(filter(None, (place.search(name) for place in _PLACES)), None):
        return match[1].replace("*", "°")  # Onset's apps write *C
    if _DEPTH.fullmatch(name) and not re.match(r"(?i)stem|tree|dendro|radius|dia", name):
        return ""
    return next((unit for ending, unit in _ENDINGS.items() if name.lower().endswith(f"_{ending}")), "")
