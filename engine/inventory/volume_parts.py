"""A plot's volume by species, genus or group, and by diameter class. Each set of parts adds up to the whole."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ...common.units import TABLE, factor
from ..runtime import feedback
from ..tables.numbers import decimal_marks, parse
from .field_names import words_of
from .plot_figures import Tally
from .quantity import unit_in_name
from .species import Species
from .taxa import UNKNOWN
from .tree_list import DBH_TOLERANCE

_MAX_PARTS = 50  # our own choice; a tropical list has hundreds of species
_OTHER = "other"


def by_species(tally: Tally, volumes: np.ndarray, species: list[Species], by: str) -> dict[str, np.ndarray]:
    """The largest part comes first."""
    names = np.array([_field_word(_part_of(one, by)) for one in species], object)
    codes = tally.trees.species.codes[tally.rows]
    stock = np.bincount(codes, np.nan_to_num((tally.stems * volumes)[tally.rows]), len(names))
    present = np.unique(codes)
    ranked = (
        pd.Series(stock[present]).groupby(names[present]).sum().sort_values(ascending=False, kind="stable")
    )
    kept = list(ranked.index)
    if len(kept) > _MAX_PARTS:
        feedback.info(
            f"The {_MAX_PARTS - 1} largest of {len(kept):,} parts are listed; the rest are “{_OTHER}”."
        )
        kept = [*[name for name in kept if name != _OTHER][: _MAX_PARTS - 1], _OTHER]
    parts = np.array([kept.index(name) if name in kept else len(kept) - 1 for name in names])
    return _split(tally, volumes, parts[codes], kept)


def _part_of(species: Species, by: str) -> str:
    taxon = species.taxon
    if by == "group":
        return species.own.group or (taxon.group if taxon else UNKNOWN)
    if not taxon:
        return species.name or UNKNOWN
    return taxon.genus if by == "genus" else taxon.species


def _field_word(name: str) -> str:
    """A word such as ac or log would change the unit that the field's name gives, so it is then run together."""
    word = "_".join(re.findall(r"\w+", words_of(name))) or UNKNOWN
    units = [unit_in_name(f"volume_{word}_{unit}")[0] == unit for unit in ("m3_ha", "ft3_acre")]
    return word if all(units) else "sp" + word.replace("_", "x") + "x"


def by_dbh_class(tally: Tally, volumes: np.ndarray, texts: list[str], unit: str) -> dict[str, np.ndarray]:
    """A tree right at a limit is in the class above it."""
    if not all("." in decimal_marks(text) for text in texts) or min(parse(texts, ".")) < 0:
        raise InputError("DBH_CLASSES takes the diameters between the classes, such as 20; 40.")
    limits = np.unique(parse(texts, "."))
    limits = limits[limits > 0]
    if not len(limits):
        raise InputError("DBH_CLASSES needs a diameter above 0.")
    words, label = [f"{limit:g}".replace(".", "p") for limit in limits], TABLE[unit].label
    names = [
        f"under_{words[0]}",
        *(f"{low}_to_{high}" for low, high in zip(words, words[1:])),
        f"from_{words[-1]}",
    ]
    parts = np.searchsorted(limits * factor(unit, "cm"), tally.trees.dbh[tally.rows] + DBH_TOLERANCE, "right")
    return _split(tally, volumes, parts, [f"{name}_{label}" for name in names])


def _split(tally: Tally, volumes: np.ndarray, parts: np.ndarray, names: list[str]) -> dict[str, np.ndarray]:
    """Where the whole is not known, neither are its parts."""
    whole = tally.per_hectare(volumes)
    cells = tally.plots * len(names) + parts
    sums = np.bincount(cells, (tally.stems * volumes)[tally.rows], len(whole) * len(names))
    return {
        f"volume_{name}_m3_ha": np.where(np.isnan(whole), np.nan, sums[part :: len(names)])
        for part, name in enumerate(names)
    }
