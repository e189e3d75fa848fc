"""Each tree's volume and biomass."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ...common.errors import InputError, listing
from ...common.field_choices import MAX_WOOD_DENSITY, MIN_WOOD_DENSITY
from ...common.field_inputs import Equations
from ..runtime import feedback
from .equations import KINDS, Equation, EquationCatalogue, Species, known_species
from .plausibility import check_amounts
from .tree_list import Trees, measured


@dataclass
class Amounts:
    values: np.ndarray  # m³ or kg; NaN where there is no equation
    equations: np.ndarray
    is_outside: np.ndarray  # of its equation's range of diameters


def tree_amounts(trees: Trees, heights: np.ndarray, settings: Equations) -> dict[str, Amounts]:
    catalogue = EquationCatalogue(settings)
    species = [catalogue.species(name) for name in trees.species.names]
    rows = trees.counted_with_dbh
    present = np.unique(trees.species.codes[rows]).tolist()
    _check_known(trees, {code: species[code] for code in present}, settings)

    def by_tree(of_species: list[float], otherwise: float | None) -> np.ndarray:
        values = np.array(of_species)[trees.species.codes]
        return np.where(np.isnan(values), otherwise or np.nan, values)

    own_density = measured(trees.table, settings.density_field)
    species_density = by_tree([one.density for one in species], settings.wood_density)
    variables = {
        "D": trees.dbh,
        "H": heights,
        "rho": np.where(np.isnan(own_density), species_density, own_density),
        "f": by_tree([one.form_factor for one in species], settings.form_factor),
    }
    results = {}
    for kind in KINDS:
        size = len(trees.dbh)
        amounts = results[kind] = Amounts(
            np.full(size, np.nan), np.full(size, "", object), np.zeros(size, bool)
        )
        species_by_equation = defaultdict(list)
        for code in present:
            species_by_equation[species[code].equations[kind]].append(code)
        for equation, codes in species_by_equation.items():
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


def _check_densities(densities: np.ndarray, equation: Equation, trees: Trees, rows: np.ndarray) -> None:
    is_plausible = (densities >= MIN_WOOD_DENSITY) & (densities <= MAX_WOOD_DENSITY)
    if not is_plausible.all():
        raise InputError(
            f"“{equation.name}” needs a wood density in g/cm³, from {MIN_WOOD_DENSITY} to {MAX_WOOD_DENSITY}, which "
            f"{trees.table.row_name(rows[is_plausible.argmin()])} lacks. Give WOOD_DENSITY, DENSITY_FIELD, or a density "
            "in the SPECIES_TABLE."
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
    if "rho" in values:
        _check_densities(values["rho"], equation, trees, rows)
    results = equation.formula.evaluate(values)
    check_amounts(trees, rows, results, equation.name, kind == "biomass")
    is_outside = (trees.dbh[rows] < equation.min_dbh) | (trees.dbh[rows] > equation.max_dbh)
    amounts.values[rows] = results
    amounts.equations[rows] = equation.name
    amounts.is_outside[rows] = is_outside
    feedback.info(f"{kind.capitalize()} of {len(rows):,} trees by “{equation.name}” (species: {species}).")
    if is_outside.any():
        feedback.warn(
            f"{is_outside.sum():,} trees lie outside the range of “{equation.name}”, {equation.min_dbh:g} to "
            f"{equation.max_dbh:g} cm. They are counted, and flagged in outside_range."
        )
