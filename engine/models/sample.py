"""The plots that a model learns from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...common.errors import InputError
from ...common.inputs import Training
from ..field.plots import Dropped
from ..field.target import Target
from ..predictors.recipe import Recipes
from .encoding import Classes, as_values, find_classes

FEWEST_PLOTS = 10


@dataclass
class Sample:
    target: Target
    recipes: Recipes
    classes: Classes
    rows: np.ndarray  # positions in the user's table
    observed: np.ndarray
    values: np.ndarray  # as from `encoding.as_values`

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: np.ndarray) -> Sample:
        return replace(
            self, rows=self.rows[chosen], observed=self.observed[chosen], values=self.values[:, chosen]
        )


def gather(
    dropped: Dropped,
    target: Target,
    observed: np.ndarray,
    recipes: Recipes,
    columns: Mapping[str, np.ndarray],
    settings: Training,
) -> Sample:
    """`observed` and `columns` have a value for every row of the table."""
    table = dropped.table
    for name, column in columns.items():
        dropped.add(column == "" if column.dtype == object else np.isnan(column), f"no value for “{name}”")
    if settings.fold_field:
        dropped.add(table.labels(settings.fold_field) == "", f"no fold in “{settings.fold_field}”")
    rows = dropped.kept
    if len(rows) < FEWEST_PLOTS:
        count = (
            f"Too few plots: “{table.name}” has {len(rows)} usable, and a model needs {FEWEST_PLOTS} or more."
        )
        raise InputError("\n".join([count, *dropped.lines()]))
    if np.ptp(observed[rows]) == 0:
        raise InputError(
            f"“{target.name}” is {observed[rows[0]]:g} on every plot. Choose a field that varies."
        )
    dropped.announce()
    # In order of name, so that the order in which sources were given changes nothing.
    recipes = replace(recipes, predictors=sorted(recipes.predictors, key=lambda item: item.name))
    kept = {name: columns[name][rows] for name in recipes.names}
    classes = find_classes(kept)
    return Sample(target, recipes, classes, rows, observed[rows], as_values(kept, classes))
