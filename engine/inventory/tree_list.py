"""The trees that count, with their sizes in centimetres and metres."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...common.errors import listing
from ...common.field_inputs import TreeList
from ...common.units import factor
from ..runtime import feedback
from ..tables.missing import positive_or_nan
from ..tables.table import Table
from .labels import Labels, label_key
from .status import dead_trees
from .tree_units import GIRTH

NO_TREE = "no tree"  # a row with only a plot's id, or a footnote
DBH_TOLERANCE = 1e-9  # a diameter right at a limit stays there when its unit is converted


@dataclass
class Trees:
    table: Table
    species: Labels
    dbh: np.ndarray
    height: np.ndarray  # NaN where it was not measured
    left_out: np.ndarray  # why; empty for a tree that counts

    @property
    def counted(self) -> np.ndarray:
        return np.flatnonzero(self.left_out == "")

    @property
    def counted_with_dbh(self) -> np.ndarray:
        return np.flatnonzero((self.left_out == "") & ~np.isnan(self.dbh))


def measured(table: Table, name: str) -> np.ndarray:
    """NaN where nothing was measured, and throughout if no field is named."""
    return positive_or_nan(table.numbers(name)) if name else np.full(len(table), np.nan)


def read_trees(table: Table, settings: TreeList, plots: np.ndarray) -> Trees:
    """`settings` have their units, and `plots` is each tree's plot."""
    unit = settings.dbh_unit
    dbh = measured(table, settings.dbh_field) * factor(unit.removeprefix(GIRTH), "cm")
    if unit.startswith(GIRTH):
        dbh /= np.pi
    height = measured(table, settings.height_field) * factor(settings.height_unit, "m")
    species = Labels.of(_species_names(table, settings.species_field))
    left_out = np.full(len(table), "", object)
    left_out[dbh < settings.min_dbh * (1 - DBH_TOLERANCE)] = "too thin"
    left_out[species.among(settings.exclude_species)] = "species left out"
    if absent := [
        name for name in settings.exclude_species if label_key(name) not in map(label_key, species.names)
    ]:
        feedback.warn(f"No tree is of {listing(absent)}, which EXCLUDE_SPECIES names. Check the spelling.")
    if settings.skip_unmeasured:
        left_out[np.isnan(dbh)] = "no diameter"
    left_out[dead_trees(table, settings, plots, ~np.isnan(dbh))] = "dead"
    if settings.species_field:
        left_out[np.isnan(dbh) & np.isnan(height) & species.among([""])] = NO_TREE
    for reason, count in pd.Series(left_out[left_out != ""]).value_counts().items():
        feedback.info(f"{count:,} rows are left out: {reason}.")
    return Trees(table, species, dbh, height, left_out)


def _species_names(table: Table, fields: list[str]) -> np.ndarray:
    """Several fields, such as genus and epithet, are joined."""
    if not fields:
        return np.full(len(table), "", object)
    names = table.labels(fields[0])
    for field in fields[1:]:
        names = names + " " + table.labels(field)
    return names
