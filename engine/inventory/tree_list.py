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
from ..tables.table import Table

NO_TREE = "no tree"  # a row with only a plot's id, or a footnote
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
        merged = pd.factorize(np.array([key(text) for text in spellings], object))[0]
        return cls(list(spellings[np.unique(merged, return_index=True)[1]]), merged[codes])

    def among(self, wanted: list[str]) -> np.ndarray:
        keys = set(map(key, wanted))
        return np.array([key(name) in keys for name in self.names], bool)[self.codes]


def key(label: str) -> str:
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


def measured(table: Table, name: str) -> np.ndarray:
    """Field sheets write 0, -1 or -9999 for what was not measured."""
    values = table.numbers(name) if name else np.full(len(table), np.nan)
    return np.where(values > 0, values, np.nan)


def read_trees(table: Table, settings: TreeList) -> Trees:
    unit = settings.dbh_unit
    dbh = measured(table, settings.dbh_field) * factor(unit.removeprefix("girth_"), "cm")
    dbh /= np.pi if unit.startswith("girth") else 1
    height = measured(table, settings.height_field) * factor(settings.height_unit, "m")
    first, *others = [table.labels(name) for name in settings.species_field] or [
        np.full(len(table), "", object)
    ]
    species = Labels.of(sum((" " + part for part in others), first))
    left_out = np.full(len(table), "", object)
    left_out[dbh < settings.min_dbh * (1 - 1e-9)] = "too thin"
    left_out[species.among(settings.exclude_species)] = "species left out"
    if absent := [name for name in settings.exclude_species if key(name) not in map(key, species.names)]:
        feedback.warn(f"No tree is of {listing(absent)}, which EXCLUDE_SPECIES names. Check the spelling.")
    left_out[_is_dead(table, settings)] = "dead"
    left_out[np.isnan(dbh) & np.isnan(height) & species.among([""]) & bool(settings.species_field)] = NO_TREE
    for reason, count in pd.Series(left_out[left_out != ""]).value_counts().items():
        feedback.info(f"{count:,} rows are left out: {reason}.")
    return Trees(table, species, dbh, height, left_out)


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
    found = [re.search("(?<![0-9])(?:19|20)[0-9]{2}|^[0-9]{1,2}$", key(text)) for text in labels.names]
    years = np.array([int(match[0]) if match else -1 for match in found])[labels.codes]
    offered = sorted(set(np.unique(years).tolist()) - {-1})
    if len(offered) < 2 and not settings.year:
        return np.arange(len(table))
    if years.min() < 0:
        raise table.error(name, int(years.argmin()), "there is no year. Fill it in.")
    if settings.year.casefold() == "latest":
        return np.flatnonzero(years == pd.Series(years).groupby(plots).transform("max").to_numpy())
    if key(settings.year) not in map(str, offered):
        raise InputError(
            f"“{table.name}” has measurements of {listing(offered)} in “{name}”. Set YEAR to one of them, "
            "or to latest for each plot's last."
        )
    return np.flatnonzero(years == int(key(settings.year)))
