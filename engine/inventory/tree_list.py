"""The trees that count, with their sizes in centimetres and metres."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...common.errors import InputError, listing
from ...common.inputs import TreeList
from ...common.units import factor
from ..runtime import feedback
from ..tables.missing import positive_or_nan
from ..tables.table import Table

NO_TREE = "no tree"  # a row with only a plot's id, or a footnote
DBH_TOLERANCE = 1e-9  # a diameter right at a limit stays there when its unit is converted
_NO_YEAR = -1
_STATUS_NAME = re.compile(r"(?i)(?:tree[_ ]?)?(?:status(?:cd)?|dead|a?live)|(?:立木)?状态")
_YEAR_NAME = re.compile(r"(?i)(?:(?:inv|meas|survey|census)[a-z]*[_ .]?)?(?:year|yr)|(?:调查)?年[份度]")


@dataclass
class Labels:
    """A field's distinct values, ignoring case and spacing, and which of them each row has."""

    names: list[str]
    codes: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray) -> Labels:
        codes, spellings = pd.factorize(labels)
        merged = pd.factorize(np.array([label_key(text) for text in spellings], object))[0]
        return cls(list(spellings[np.unique(merged, return_index=True)[1]]), merged[codes])

    def among(self, wanted: list[str]) -> np.ndarray:
        keys = set(map(label_key, wanted))
        return np.array([label_key(name) in keys for name in self.names], bool)[self.codes]


def label_key(label: str) -> str:
    """What is left of a name or an id when its case, its spaces and a spreadsheet's .0 are ignored."""
    return re.sub(r"^([0-9]+)\.0$", r"\1", "".join(label.split()).casefold())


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


def read_trees(table: Table, settings: TreeList) -> Trees:
    unit = settings.dbh_unit
    dbh = measured(table, settings.dbh_field) * factor(unit.removeprefix("girth_"), "cm")
    if unit.startswith("girth"):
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
    left_out[_is_dead(table, settings)] = "dead"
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


def _is_dead(table: Table, settings: TreeList) -> np.ndarray:
    if not (settings.status_field or settings.dead_values):
        for name in filter(_STATUS_NAME.fullmatch, table.fields):
            feedback.warn(
                f"All trees count as alive. If “{name}” marks dead ones, set STATUS_FIELD and DEAD_VALUES."
            )
        return np.zeros(len(table), bool)
    if not settings.status_field:
        raise InputError("DEAD_VALUES needs STATUS_FIELD: the field that says which trees are dead.")
    status = Labels.of(table.labels(settings.status_field))
    is_dead = status.among(settings.dead_values)
    if not is_dead.any():
        advice = f"Name in DEAD_VALUES those values of “{settings.status_field}” that mean dead: {listing(status.names)}."
        if not settings.dead_values:
            raise InputError(advice)
        feedback.warn(f"No tree is marked as dead. {advice}")
    return is_dead


def rows_of_year(table: Table, plots: np.ndarray, settings: TreeList) -> np.ndarray:
    """A tree that was measured in two years would otherwise count twice."""
    name = settings.year_field or next((name for name in table.fields if _YEAR_NAME.fullmatch(name)), "")
    if not name:
        if settings.year:
            raise InputError("YEAR needs YEAR_FIELD: the field with the year of measurement.")
        return np.arange(len(table))
    labels = Labels.of(table.labels(name))
    found = [re.search("(?<![0-9])(?:19|20)[0-9]{2}|^[0-9]{1,2}$", label_key(text)) for text in labels.names]
    years = np.array([int(match[0]) if match else _NO_YEAR for match in found])[labels.codes]
    offered = sorted(set(np.unique(years).tolist()) - {_NO_YEAR})
    if len(offered) < 2 and not settings.year:
        return np.arange(len(table))
    if years.min() == _NO_YEAR:
        raise table.error(name, int(years.argmin()), "there is no year. Fill it in.")
    if settings.year.casefold() == "latest":
        return np.flatnonzero(years == pd.Series(years).groupby(plots).transform("max").to_numpy())
    if label_key(settings.year) not in map(str, offered):
        raise InputError(
            f"“{table.name}” has measurements of {listing(offered)} in “{name}”. Set YEAR to one of them, "
            "or to latest for each plot's last."
        )
    return np.flatnonzero(years == int(label_key(settings.year)))
