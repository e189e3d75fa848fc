"""What a channel measures, from its name and unit or, failing those, from how it behaves."""

from __future__ import annotations

import re
import unicodedata
from enum import Enum

import numpy as np

from .behaviour import is_like_direction, is_like_rain, is_like_stem, is_like_sunlight, is_running_total


class Kind(Enum):
    OTHER = "other"
    AIR_TEMPERATURE = "air temperature"
    VPD = "vapour pressure deficit"
    SUNLIGHT = "sunlight"  # short-wave radiation or PAR, which is nil at night
    RAIN = "precipitation"
    DIRECTION = "direction"
    STEM = "stem size"
    SOIL_TEMPERATURE = "soil temperature"
    TEMPERATURE = "temperature"  # of anything else
    HUMIDITY = "relative humidity"
    WIND = "wind speed"
    SOIL_WATER = "soil water content"
    PRESSURE = "air pressure"


TEMPERATURES = (Kind.AIR_TEMPERATURE, Kind.SOIL_TEMPERATURE, Kind.TEMPERATURE)

# The patterns are searched for in `words` of the name and the unit.
_HEAT = r"temp(?!s\b)|温度|°[cf]\b|\bdeg ?[cf]\b|celsius|fahrenheit|kelvin|^t\b"
_SOIL = r"soil|boden|\bsol\b|土壤|ground"
_NAMES = [  # the first that matches counts
    (Kind.OTHER, r"\b(std|stdev|stddev|sd|sigma|var|qc|flag|err|error|unc|randunc|tmx|tmn|filled)\b"),
    (Kind.OTHER, r"\b(delta|diff|dt|rate|increment|twd|duration|hours|days)\b|potential|\bswp\b|水势"),
    (Kind.OTHER, r"sap|saft|\bseve\b|液流|茎流|stem ?flow|batt|\bnet|\brn\b|净辐射|\blw|long ?wave|长波"),
    (Kind.DIRECTION, r"\bwd\b|\bw(ind)? ?dir|windrichtung|direction (du )?vent|^direction\b|风向"),
    (Kind.VPD, r"vpd|deficit de (pression|saturation)|pressure deficit|(sattigungs|druck)defizit|饱和差|压差"),
    (Kind.SOIL_TEMPERATURE, rf"^ts\b|\btsoil|soil ?t\b|地温|土温|(?=.*({_SOIL}))(?=.*({_HEAT}))"),
    (Kind.AIR_TEMPERATURE, r"^t(a|min|max|mean|avg)\b|tair|\bair ?t[cfk]?\b|^air[ \d]*$|dry ?bulb|气温"),
    (Kind.AIR_TEMPERATURE, rf"(?=.*(\bair|luft|空气))(?=.*({_HEAT}))"),
    (Kind.AIR_TEMPERATURE, r"^(temp(eratur|erature)?|温度)( (°|deg ?)?[cfk]\b.*| avg.*| \d+)?$"),
    (Kind.TEMPERATURE, rf"{_HEAT}|dew ?p|taupunkt|露点"),
    (Kind.SOIL_WATER, r"\b(swc|vwc|sm|theta)\b|water content|moist|含水"),
    (Kind.SOIL_WATER, rf"(?=.*({_SOIL}))(?=.*(water|feucht|humid|湿度|水分))"),
    (Kind.HUMIDITY, r"^(?!.*(abs|specific)).*(\br ?h(um)?\b|humid|rel ?hum|feuchte|湿度)"),
    (Kind.WIND, r"\bws(pd)?\b|wind ?(speed|spd|geschw)|^wind\b|\bgust|vitesse (du )?vent|风速"),
    (Kind.RAIN, r"\brain|precip|\b(prcp|prec|ppt)\b|^p( f| era| mm|( \d)*$)|throughfall"),
    (Kind.RAIN, r"niederschlag|\bregen|pluie|降[水雨]|雨量"),
    (Kind.PRESSURE, r"^(?!.*(vapo|dampf|水汽))(^pa\b|^bp\b|.*(baro|press(ure|ion)|\bpatm|luftdruck|气压))"),
    (Kind.SUNLIGHT, r"^(rg|par|sr|swin|swdown|ghi)\b|\b(sw (in|out|dif)|ppfd|slr|lux|lum|light|rad\b)|solar|short ?wave"),
    (Kind.SUNLIGHT, r"radiation|irradian|strahlung|rayonnement|辐射|光照"),
    (Kind.STEM, r"dendro|radius|diamet|circumf|girth|\b(dbh|stem|trunk|[uμ]m|microns?|micromet\w+|tronc|rayon)\b"),
    (Kind.STEM, r"stamm|durchmesser|umfang|circonference|[直胸半茎]径|径向|树干|周长"),
]  # fmt: skip
_LARGEST_MEDIAN = {  # in any usual unit; a channel above it is not what its name suggests
    **dict.fromkeys(TEMPERATURES, 330),
    Kind.DIRECTION: 360,
    Kind.HUMIDITY: 105,
}


def words(text: str) -> str:
    """In lower case, without accents, and split at capitals, digits and signs: `AirTC_2m` is “air tc 2 m”."""
    text = "".join(sign for sign in unicodedata.normalize("NFKD", text) if not unicodedata.combining(sign))
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text).lower()
    return " ".join(re.findall(r"°?[^\W\d_]+|\d+|%", text))


def kind_of(name: str, unit: str, values: np.ndarray, step: int) -> Kind:
    """`values` are shaped (step, station), and `step` is in seconds."""
    columns = [column for column in values.T if np.isfinite(column).any()]
    # A name is tried alone too, for the patterns that must match all of it.
    texts = [words(name), words(f"{name} {unit}")]
    for kind, pattern in _NAMES:
        if any(re.search(pattern, text) for text in texts):
            return kind if not columns or any(_can_be(kind, column) for column in columns) else Kind.OTHER
    tests = {
        Kind.SUNLIGHT: is_like_sunlight,
        Kind.RAIN: is_like_rain,
        Kind.STEM: is_like_stem,
        Kind.DIRECTION: is_like_direction,
    }
    for kind, is_like in tests.items():
        if 2 * sum(is_like(column, step) for column in columns) > len(columns):
            return kind
    return Kind.OTHER


def _can_be(kind: Kind, column: np.ndarray) -> bool:
    readings = column[np.isfinite(column)]
    if kind == Kind.RAIN:
        # “P” may be pressure, and a gauge may log its running total.
        return bool(np.quantile(readings, 0.1) <= 0.1 * np.quantile(readings, 0.9)) and not is_running_total(
            readings
        )
    if kind == Kind.SUNLIGHT:
        # Net radiation is well below zero at night.
        low, high = np.quantile(np.unique(readings), [0.15, 0.95])
        return bool(low >= -0.03 * abs(high)) and not is_running_total(readings)
    return bool(np.median(np.unique(readings)) <= _LARGEST_MEDIAN.get(kind, np.inf))
