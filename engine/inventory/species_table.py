"""The user's own table of species: what their codes mean, and their own equations and densities."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

import numpy as np

from ...common.errors import InputError, listing
from ...common.field_choices import BIOMASS_EQUATIONS, VOLUME_EQUATIONS
from ..tables.formula import Formula
from ..tables.table import Table, find_name
from .equations import KINDS, Description, Equation, published_equation, published_family
from .labels import label_key

_VARIABLES = {"d": "D", "dbh": "D", "h": "H", "rho": "rho", "f": "f"}
_NAMED = {"volume": VOLUME_EQUATIONS, "biomass": BIOMASS_EQUATIONS}


@dataclass
class OwnSpecies:
    same_as: str = ""
    equations: dict[str, Equation | str] = field(default_factory=dict)  # by kind; or a family's name
    density: float = np.nan
    form_factor: float = np.nan
    limits: dict[str, float] = field(default_factory=dict)  # of the diameter, in place of the equations' own
    group: str = ""

    def limited(self, equation: Equation) -> Equation:
        return replace(equation, **self.limits) if self.limits else equation  # type: ignore[arg-type]


class SpeciesTable:
    def __init__(self, table: Table | None) -> None:
        self._rows = _read(table) if table is not None else {}

    def find(self, name: str) -> OwnSpecies | None:
        """By the name, then without its author or variety, then by its genus."""
        words = re.split(r"[\s_]+", name.strip())
        keys = [label_key(name), *(label_key("".join(words[:count])) for count in range(len(words), 0, -1))]
        return next((self._rows[key] for key in keys if key in self._rows), None)


def _read(table: Table) -> dict[str, OwnSpecies]:
    def texts(name: str) -> np.ndarray:
        return table.labels(name) if find_name(name, table.fields) else np.full(len(table), "")

    def numbers(name: str) -> np.ndarray:
        return table.numbers(name) if find_name(name, table.fields) else np.full(len(table), np.nan)

    usable = ["same_as", *KINDS, "density", "form_factor", "group"]
    if not any(find_name(name, table.fields) for name in usable):
        raise InputError(f"“{table.name}” needs the field species, and any of: {listing(usable)}.")
    cells = {name: texts(name) for name in ("same_as", "group", *KINDS)}
    limits = {name: numbers(name) for name in ("min_dbh", "max_dbh")}
    density, form = numbers("density"), numbers("form_factor")
    rows: dict[str, OwnSpecies] = {}
    for row, name in enumerate(table.labels("species")):
        if label_key(name) in rows:
            raise table.error("species", row, f"“{name}” has two rows. Keep one.")
        equations = {}
        for kind in KINDS:
            try:
                if text := cells[kind][row]:
                    equations[kind] = _parse(text, kind)
            except InputError as error:
                raise table.error(kind, row, str(error)) from None
        stated = {limit: values[row] for limit, values in limits.items() if values[row] >= 0}
        rows[label_key(name)] = OwnSpecies(
            cells["same_as"][row], equations, density[row], form[row], stated, cells["group"][row]
        )
    return rows


def _parse(text: str, kind: str) -> Equation | str:
    if published := published_equation(kind, text.casefold()):
        return published
    if published_family(kind, text.casefold()):
        return text.casefold()
    formula = Formula(text)
    if unknown := [name for name in formula.names if name.casefold() not in _VARIABLES]:
        raise InputError(
            f"“{unknown[0]}” is unknown. Write a formula of D, H, rho and f, or name one of: "
            f"{listing(list(_NAMED[kind])[1:], 99)}."
        )
    if not formula.names:
        raise InputError(f"“{text}” does not depend on the tree. Write a formula of D and H.")
    standard = formula.substituted({name: _VARIABLES[name.casefold()] for name in formula.names})
    return Equation(text, kind, str(standard), Description(text, "", ""))
