"""Each tree's wood density: the user's, or else the published one of its species or genus (Zanne et al. 2009).

A tree with neither takes the mean of its plot's other trees, as in Réjou-Méchain et al. (2017).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...common.field_inputs import Equations
from .species import Species
from .taxa import GENUS, GROUP, SPECIES, wood_densities
from .tree_list import Trees, measured


class Densities(NamedTuple):
    values: np.ndarray  # g/cm³; NaN if no tree has one
    matches: np.ndarray  # SPECIES, also for the user's own; GENUS; or GROUP for the plot's mean


def tree_densities(trees: Trees, species: list[Species], plots: np.ndarray, settings: Equations) -> Densities:
    of_species, matches = zip(*(_of_species(one, settings) for one in species))
    own = measured(trees.table, settings.density_field)
    values = np.where(np.isnan(own), np.array(of_species)[trees.species.codes], own)
    known = trees.counted[~np.isnan(values[trees.counted])]
    if len(known):
        counts = np.bincount(plots[known], minlength=plots.max() + 1)
        sums = np.bincount(plots[known], values[known], len(counts))
        plot_means = np.where(counts > 0, sums / np.maximum(counts, 1), values[known].mean())
        values = np.where(np.isnan(values), plot_means[plots], values)
    return Densities(values, np.where(np.isnan(own), np.array(matches, object)[trees.species.codes], SPECIES))


def _of_species(species: Species, settings: Equations) -> tuple[float, str]:
    if not np.isnan(species.own.density):
        return species.own.density, SPECIES
    if settings.wood_density:
        return settings.wood_density, SPECIES
    if taxon := species.taxon:
        for name in taxon.species, taxon.genus:
            if name in wood_densities():
                return wood_densities()[name], SPECIES if " " in name else GENUS
    return np.nan, GROUP
