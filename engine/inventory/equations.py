"""Which equation each species gets: ours, a general one, or the user's own.

resources/equations.csv gives the source of each, such as Jenkins et al. (2003) and Chave et al. (2014).
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ...common import resource_table
from ...common.errors import InputError, listing
from ...common.field_inputs import Equations
from ..tables.formula import Formula
from ..tables.reading import read_table
from ..tables.table import Table, find_name
from .labels import label_key

KINDS = ("volume", "biomass")
_VARIABLES = {"d": "D", "dbh": "D", "h": "H", "rho": "rho", "f": "f"}


@dataclass(frozen=True)
class Equation:
    name: str
    formula: Formula
    min_dbh: float = 0.0
    max_dbh: float = np.inf


@dataclass
class Species:
    equations: dict[str, Equation | None]  # by kind
    density: float = np.nan
    form_factor: float = np.nan


@cache
def published(kind: str) -> dict[str, Equation]:
    return {
        row["name"]: Equation(
            row["name"], Formula(row["formula"]), float(row["min_dbh"]), float(row["max_dbh"])
        )
        for row in resource_table("equations")
        if row["gives"] == kind
    }


@cache
def _species_rows() -> dict[str, dict[str, str]]:
    return {label_key(name): row for row in resource_table("species") for name in row["names"].split(";")}


def known_species() -> list[str]:
    return [row["names"].split(";")[0] for row in resource_table("species") if row["volume"]]


def _lookups(name: str) -> list[str]:
    """The name, then without its author or variety, then its genus."""
    words = re.split(r"[\s_]+", name.strip())
    return [label_key("".join(words[:count])) for count in range(len(words), 0, -1)]


class EquationCatalogue:
    def __init__(self, settings: Equations) -> None:
        self._general = {"volume": settings.volume_equation, "biomass": settings.biomass_equation}
        self._own = self._read(read_table(settings.species_table)) if settings.species_table else {}

    def species(self, name: str) -> Species:
        own = next(
            (self._own[lookup] for lookup in [label_key(name), *_lookups(name)] if lookup in self._own), None
        )
        given = own.equations if own else {}
        equations = {kind: given.get(kind) or self._default_equation(name, kind) for kind in KINDS}
        return replace(own, equations=equations) if own else Species(equations)

    def _default_equation(self, name: str, kind: str) -> Equation | None:
        chosen = self._general[kind]
        if chosen in ("species", "jenkins"):
            row = next(
                (_species_rows()[lookup] for lookup in _lookups(name) if lookup in _species_rows()), {}
            )
            chosen = row.get("jenkins" if chosen == "jenkins" else kind, "")
        return published(kind).get(chosen)

    def _read(self, table: Table) -> dict[str, Species]:
        def texts(name: str) -> np.ndarray:
            return table.labels(name) if find_name(name, table.fields) else np.full(len(table), "")

        def numbers(name: str) -> np.ndarray:
            return table.numbers(name) if find_name(name, table.fields) else np.full(len(table), np.nan)

        usable = ["same_as", *KINDS, "density", "form_factor"]
        if not any(find_name(name, table.fields) for name in usable):
            raise InputError(f"“{table.name}” needs the field species, and any of: {listing(usable)}.")
        cells = {name: texts(name) for name in ("same_as", *KINDS)}
        low, high, density, form = map(numbers, ("min_dbh", "max_dbh", "density", "form_factor"))
        own: dict[str, Species] = {}
        for row, name in enumerate(table.labels("species")):
            if label_key(name) in own:
                raise table.error("species", row, f"“{name}” has two rows. Keep one.")
            equations = {}
            for kind in KINDS:
                try:
                    equation = _parse(cells[kind][row], kind) or self._default_equation(
                        cells["same_as"][row] or name, kind
                    )
                except InputError as error:
                    raise table.error(kind, row, str(error)) from None
                limits = {"min_dbh": low[row], "max_dbh": high[row]}
                stated = {limit: value for limit, value in limits.items() if value >= 0}
                equations[kind] = replace(equation, **stated) if equation else None
            own[label_key(name)] = Species(equations, density[row], form[row])
        return own


def _parse(text: str, kind: str) -> Equation | None:
    if not text or text.casefold() in published(kind):
        return published(kind).get(text.casefold())
    formula = Formula(text)
    if unknown := [name for name in formula.names if name.casefold() not in _VARIABLES]:
        raise InputError(
            f"“{unknown[0]}” is unknown. Write a formula of D, H, rho and f, or name one of: "
            f"{listing(published(kind), 99)}."
        )
    if not formula.names:
        raise InputError(f"“{text}” does not depend on the tree. Write a formula of D and H.")
    return Equation(text, formula.substituted({name: _VARIABLES[name.casefold()] for name in formula.names}))
