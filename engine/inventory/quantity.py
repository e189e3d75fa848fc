"""What a result's numbers are. Map bands, validated plots and models all carry this."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np

from ...common import units
from ...common.choices import UNITS
from ...common.errors import InputError
from ..raster.geotiff import Band
from ..raster.reader import BandInfo, Raster
from ..tables.table import Table

OTHER = "other"  # the unit of whatever is not an amount per area
# An amount per area can be totalled, and a mean such as height cannot. A change has a sign.
AMOUNT, MEAN, CHANGE, UNKNOWN = KINDS = ("amount", "mean", "change", "unknown")
# What is stored with a result. A table has these as fields, whose names fit into a shapefile's ten letters.
_STORED = {"name": "fs_name", "unit": "fs_unit", "kind": "fs_kind", "date": "fs_date", "model": "fs_model"}

# Words in fields' names. The first that matches counts.
_CHANGE_WORDS = "[a-z]*change|(?<!old[_ -])growth|incr[a-z]*|diff|delta"
_MEAN_WORDS = "[a-z]*height|hgt|hdom|dbh|diam[a-z]*|qmd"
_STEM_WORDS = "n|n?stems?|n?trees?|nha|tph|sph|tpa|株数"
_STEM_AREA_WORDS = [("ha", "nha|tph|sph"), ("acre", "tpa")]
_AREA_WORDS = [
    ("ha", "ha|hm2|he[ck]tar(?:es?)?|tha|mgha|kgh|公顷"),
    ("mu", "mu|亩"),
    ("acre", "ac|acres?"),
    (OTHER, "km2|sq_?km|(?:per|m3|kg|t)[^a-z]?(?:plot|tree|pixel|cell)"),
]
_BIOMASS_WORDS = "agbd?|[a-z]*biomass|生物量"
_PER_SQUARE_METRE = "k?g[^a-z]*(?:per[^a-z]*)?(?:m-?2|sq_?m)"
# Amounts whose name spells out their unit, and then those whose name does not.
_SPELLED_WORDS = [
    (
        OTHER,
        f"{_CHANGE_WORDS}|log|ln|ratio|share|pct|m?bf|bd_?ft|board|[cm]cf|cords?|dm3|kt|gg|tg|long_?tons?",
    ),
    ("lb", "lbs?|pounds?"),
    ("kg", "kg|kgh"),
    ("ft3", "ft3|cu_?ft|cf|cubic[^a-z]?f[eo]+t"),
    ("ft2", "ft2|sq_?ft"),
    ("m3", "m3"),
    ("t", "mg|tha|mgha|tonnes?|metric"),
    ("ton", "(?:short)?tons?"),
    ("m2", "m2"),
]
_AMOUNT_WORDS = [
    *_SPELLED_WORDS,
    ("t", "t|tc(?=[^a-z]?ha)|mgc|tco2e?"),
    ("m2", "ba|basal[a-z]*"),
    ("t", _BIOMASS_WORDS),
    ("m3", "v|v?merch|[a-z]*vol(?:ume)?|gsv|fsv|stock|蓄积"),
]
_CARBON_WORDS = [("tco2e", "t?co2(?:e|eq)?"), ("tc", "carbon|agc|tc|mgc|(?:t|mg)[^a-z]c|碳")]


@dataclass(frozen=True)
class Quantity:
    name: str
    unit: str  # a key of UNITS: per area, or OTHER
    kind: str = AMOUNT
    date: str = (
        ""  # of the imagery behind it, in ISO 8601: a day, or the first and the last joined by a slash
    )
    model: str = ""  # the id of the model that made it
    per_stand: bool = False  # measured as stand totals, and divided by their areas

    def __post_init__(self) -> None:
        """It may come from a damaged file."""
        is_text = all(isinstance(getattr(self, name), str) for name in _STORED)
        if (
            not is_text
            or self.kind not in KINDS
            or self.unit not in UNITS
            or self.unit.endswith(("auto", "stand"))
        ):
            raise ValueError("the quantity is malformed")

    @classmethod
    def of_field(cls, name: str, unit: str, is_signed: bool = False) -> Quantity:
        """For a user's field or band, whose name may tell its kind."""
        if unit != OTHER:
            return cls(name, unit)
        if _has_word(name, _CHANGE_WORDS):
            return cls(name, unit, CHANGE)
        return cls(name, unit, MEAN if _has_word(name, _MEAN_WORDS) and not is_signed else UNKNOWN)

    @classmethod
    def of_band(cls, raster: Raster, band: BandInfo) -> Quantity | None:
        """None for a band that we did not write. Maps of 0.1.0 have the first band's in the file's metadata."""
        if _STORED["name"].upper() in band.metadata:
            return cls._stored(
                {field: band.metadata.get(field.upper(), "") for field in _STORED.values()}, raster.name
            )
        if raster.metadata.get("TARGET") == band.name and raster.metadata.get("UNIT") in UNITS:
            return cls.of_field(band.name, raster.metadata["UNIT"])
        return None

    @classmethod
    def of_table(cls, table: Table) -> Quantity | None:
        """None for a table that does not say, such as the validated plots of 0.1.0."""
        if not set(_STORED.values()) <= set(table.fields):
            return None
        found = {field: set(table.labels(field)) for field in _STORED.values()}
        if any(len(found[_STORED[name]]) > 1 for name in ("name", "unit", "model")):
            raise InputError(f"“{table.name}” mixes the plots of several models. Give those of one.")
        return cls._stored({field: min(values) for field, values in found.items()}, table.name)

    @classmethod
    def _stored(cls, values: dict[str, str], source: str) -> Quantity:
        try:
            return cls(**{name: values[field] for name, field in _STORED.items()})  # type: ignore[arg-type]
        except ValueError:
            raise InputError(
                f"“{source}” holds a quantity that this version does not know: {values['fs_kind']} in "
                f"{values['fs_unit']}. Update the plugin, or make it again."
            ) from None

    def as_band(self, name: str = "") -> Band:
        """Under its own name, or as a band that goes with it, such as an interval's end."""
        metadata = {field.upper(): getattr(self, attribute) for attribute, field in _STORED.items()}
        return Band(name or self.name, self.unit_label, metadata=metadata)

    def as_columns(self, rows: int) -> dict[str, np.ndarray]:
        return {field: np.full(rows, getattr(self, name), object) for name, field in _STORED.items()}

    @property
    def unit_label(self) -> str:
        return "" if self.unit == OTHER else UNITS[self.unit]

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit_label})" if self.unit_label else self.name

    @property
    def amount_unit(self) -> str:
        """That of a total: m3 for m3_ha."""
        return self.unit.partition("_")[0]

    @property
    def hectares(self) -> float:
        """The area that one value is for."""
        return units.factor(self._area_unit or "ha", "ha")

    @property
    def total_label(self) -> str:
        """The unit of a total, such as m³; empty if there can be none."""
        if self.kind == MEAN or not self._area_unit:
            return ""
        return "stems" if self.unit == OTHER else self.unit_label.partition("/")[0]

    @property
    def mean_label(self) -> str:
        """As `unit_label`, which a number of stems lacks."""
        is_stems = self.unit == OTHER and self.total_label
        return f"stems/{self._area_unit}" if is_stems else self.unit_label

    @property
    def is_change(self) -> bool:
        """A unit per area makes its kind an amount, so the name counts too."""
        return self.kind == CHANGE or _has_word(self.name, _CHANGE_WORDS)

    @property
    def _area_unit(self) -> str:
        """A number of stems has no option in UNITS, so only its name tells this."""
        if self.unit != OTHER:
            return self.unit.partition("_")[2]
        is_stems = _has_word(self.name, _STEM_WORDS) and not _first_match(self.name, _AMOUNT_WORDS)
        return _first_match(self.name, [*_AREA_WORDS, *_STEM_AREA_WORDS]) if is_stems else ""


def _has_word(name: str, pattern: str) -> bool:
    words = re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower().replace("³", "3").replace("²", "2")
    return bool(re.search(rf"(?<![a-z])(?:{pattern})(?![a-z])", words))


def _first_match(name: str, words: list[tuple[str, str]]) -> str:
    return next((unit for unit, pattern in words if _has_word(name, pattern)), "")


def unit_in_name(name: str) -> tuple[str, bool]:
    """The unit that a field's name suggests, and whether the name spells out the area."""
    area, amount = _first_match(name, _AREA_WORDS), _first_match(name, _AMOUNT_WORDS)
    is_in_grams = amount == "m2" and _has_word(name, _BIOMASS_WORDS)  # G is also basal area
    if not area and (amount == "kg" or is_in_grams) and _has_word(name, _PER_SQUARE_METRE):
        amount, area = "g" if is_in_grams else "kg", "m2"
    elif area == "acre" and not _first_match(name, _SPELLED_WORDS):
        return OTHER, False  # per acre, t may be tons or tonnes, and a volume cubic or board feet
    elif amount == "ton" and area != "acre" and not _has_word(name, "short(?:tons?)?"):
        amount = "t"
    if carbon := _first_match(name, _CARBON_WORDS):
        amount = carbon if amount == "t" else OTHER
    unit = f"{amount}_{area or 'ha'}"
    return (unit, bool(area)) if unit in UNITS else (OTHER, False)


def quantity_of_map(raster: Raster, band: BandInfo, unit: str, trusts_name: bool = False) -> Quantity:
    """What the band records; or else what its unit text or, if trusted, its name says. The user's unit overrules all."""
    quantity = Quantity.of_band(raster, band)
    if unit == "auto" and quantity:
        return quantity
    if unit == "auto":
        guess = unit_in_name(band.name)[0] if trusts_name else OTHER
        unit = next((key for key, label in UNITS.items() if label == band.unit), guess)
    if unit.endswith("_stand"):
        unit = OTHER  # a cell is no stand
    return replace(quantity, unit=unit) if quantity else Quantity.of_field(band.name, unit)
