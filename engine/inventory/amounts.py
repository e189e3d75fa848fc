"""Each tree's volume and biomass."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ...common.errors import InputError, listing
from ...common.inputs import Equations
from ..runtime import feedback
from .equations import KINDS, Equation, EquationBook, Species, known_species
from .plausibility import check_amounts
from .tree_list import Trees, measured


@dataclass
class Amounts:
    values: np.ndarray  # m³ or kg; NaN where there is no equation
    equations: np.ndarray
    is_outside: np.ndarray  # of its equation's range of diameters


def tree_amounts(trees: Trees, heights: np.ndarray, settings: Equations) -> dict[str, Amounts]:
    book = EquationBook(settings)
    species = [book.species(name) for name in trees.species.names]
    rows = trees.counted[~np.isnan(trees.dbh[trees.counted])]
    present = np.unique(trees.species.codes[rows]).tolist()
    _check_known(trees, {code: species[code] for code in present}, settings)

    def by_species(name: str, otherwise: float | None) -> np.ndarray:
        values = np.array([getattr(one, name) for one in species])[trees.species.codes]
        return np.where(np.isnan(values), otherwise or np.nan, values)

    own_density = measured(trees.table, settings.density_field)
    density = np.where(np.isnan(own_density), by_species("density", settings.wood_density), own_density)
    variables = {
        "D": trees.dbh,
        "H": heights,
        "rho": density,
        "f": by_species("form_factor", settings.form_factor),
    }
    results = {}
    for kind in KINDS:
        size = len(trees.dbh)
        amounts = results[kind] = Amounts(
            np.full(size, np.nan), np.full(size, "", object), np.zeros(size, bool)
        )
        users = defaultdict(list)
        for code in present:
            users[species[code].equations[kind]].append(code)
        for equation, codes in users.items():
            if equation:
                own = rows[np.isin(trees.species.codes[rows], codes)]
                _apply(equation, kind, trees, own, variables, amounts)
    if len(rows) and all(np.isnan(amounts.values).all() for amounts in results.values()):
        raise InputError(
            "The equations need heights. Give HEIGHT_FIELD, or choose one of Jenkins's for biomass."
        )
    return results


def _check_known(trees: Trees, present: dict[int, Species], settings: Equations) -> None:
    def names(codes: list[int]) -> str:
        return listing((f"“{trees.species.names[code]}”" for code in codes), 30)

    if unknown := [code for code, one in present.items() if not any(one.equations.values())]:
        problem = f"There is no equation for these species of “{trees.table.name}”: {names(unknown)}."
        raise InputError(
            f"{problem if any(trees.species.names) else 'The trees have no species: give SPECIES_FIELD.'} "
            "Choose a general VOLUME_EQUATION or BIOMASS_EQUATION, or say what they are in a SPECIES_TABLE. "
            f"Species with equations of their own: {listing(known_species())}."
        )
    for kind in KINDS:
        chosen = getattr(settings, f"{kind}_equation")
        lacking = [code for code, one in present.items() if not one.equations[kind]]
        if lacking and chosen == "jenkins":
            raise InputError(
                f"Jenkins's group is not known for {names(lacking)}. Give it in a SPECIES_TABLE."
            )
        if lacking:
            feedback.warn(
                f"There is no {kind} equation for {names(lacking)}, so plots with them have no {kind}. "
                f"Choose a {kind.upper()}_EQUATION if you need it."
            )


def _apply(
    equation: Equation,
    kind: str,
    trees: Trees,
    rows: np.ndarray,
    variables: dict[str, np.ndarray],
    amounts: Amounts,
) -> None:
    values = {name: variables[name][rows] for name in equation.formula.names}
    species = listing(
        filter(None, (trees.species.names[code] for code in np.unique(trees.species.codes[rows])))
    )
    if "H" in values and np.isnan(values["H"]).any():
        feedback.warn(
            f"“{equation.name}” needs heights, so plots with its trees have no {kind}. Give HEIGHT_FIELD."
        )
        return
    if "rho" in values and (is_odd := ~((values["rho"] > 0.05) & (values["rho"] <= 1.5))).any():
        raise InputError(
            f"“{equation.name}” needs a wood density in g/cm³, from 0.05 to 1.5, which "
            f"{trees.table.row_name(rows[is_odd.argmax()])} lacks. Give WOOD_DENSITY, DENSITY_FIELD, or a density "
            "in the SPECIES_TABLE."
        )
    results = equation.formula.evaluate(values)
    check_amounts(trees, rows, results, equation.name, kind == "biomass")
    is_outside = (trees.dbh[rows] < equation.min_dbh) | (trees.dbh[rows] > equation.max_dbh)
    amounts.values[rows], amounts.equations[rows], amounts.is_outside[rows] = (
        results,
        equation.name,
        is_outside,
    )
    feedback.info(f"{kind.capitalize()} of {len(rows):,} trees by “{equation.name}” (species: {species}).")
    if is_outside.any():
        feedback.warn(
            f"{is_outside.sum():,} trees lie outside the range of “{equation.name}”, {equation.min_dbh:g} to "
            f"{equation.max_dbh:g} cm. They are counted, and flagged in outside_range."
        )
