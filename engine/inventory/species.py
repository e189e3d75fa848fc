"""A tree list's species: what each is, and the region whose equations they get."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ...common.field_choices import REGIONS
from ...common.field_inputs import Equations
from ..tables.reading import read_table
from .field_names import mentions, words_of
from .regions import Region, choose_region
from .species_table import OwnSpecies, SpeciesTable
from .taxa import NORTH_AMERICA, Taxon, is_fia_code, meanings
from .tree_list import Trees

_FIA_FIELD = "spcd|fia[a-z]*"
_AMERICAN_FAMILIES = ("nsvb", "canada")  # how their names start


@dataclass
class Species:
    name: str  # as the list has it
    meanings: list[Taxon]
    own: OwnSpecies

    @property
    def taxon(self) -> Taxon | None:
        """None for a name that is unknown or ambiguous."""
        return self.meanings[0] if len(self.meanings) == 1 else None

    @property
    def label(self) -> str:
        return self.taxon.name if self.taxon else self.name


def identify_species(
    trees: Trees, fields: list[str], places: np.ndarray, settings: Equations
) -> tuple[list[Species], Region]:
    """One for each of the list's names."""
    table = SpeciesTable(read_table(settings.species_table) if settings.species_table else None)
    rows = [table.find(name) for name in trees.species.names]
    names = [(row and row.same_as) or name for row, name in zip(rows, trees.species.names)]
    # Many countries number their species, so a number is FIA's only where something says so.
    numbers_are_fia = any(mentions(words_of(field), _FIA_FIELD) for field in fields) or any(
        chosen.startswith(_AMERICAN_FAMILIES)
        for chosen in (settings.volume_equation, settings.biomass_equation)
    )
    if settings.region == "auto":
        counts = np.bincount(trees.species.codes[trees.counted_with_dbh], minlength=len(names))
        homes: Counter[frozenset[str]] = Counter()
        for name, count in zip(names, counts.tolist()):
            homes[_home(name, numbers_are_fia)] += count
        region = choose_region(places, homes)
    else:
        region = Region(frozenset({settings.region}), "as REGION says")
    numbers_are_fia |= bool(region.candidates) and region.candidates <= NORTH_AMERICA
    species = []
    for written, name, row in zip(trees.species.names, names, rows):
        found = meanings(name, region.candidates or frozenset(REGIONS), numbers_are_fia or name != written)
        by_latin_name = table.find(found[0].name) if len(found) == 1 else None
        species.append(Species(written, found, row or by_latin_name or OwnSpecies()))
    return species, region


def _home(name: str, numbers_are_fia: bool) -> frozenset[str]:
    if numbers_are_fia and is_fia_code(name):
        return frozenset({"united_states"})
    return frozenset(region for taxon in meanings(name) for region in taxon.regions)
