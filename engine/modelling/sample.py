"""The plots that a model learns from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...common.errors import InputError, listing
from ...common.inputs import Training
from ..geo import sites
from ..inventory.footprints import MIN_STAND_AREA, typical_area
from ..inventory.plots import Plots
from ..inventory.quantity import Quantity
from ..inventory.visits import joined, visits_by_id, visits_by_place, visits_by_predictors
from ..kriging.space import Space
from ..predictors.area_sample import AreaSample, gaps_in
from ..predictors.recipe import Recipes
from ..runtime import feedback
from .encoding import Classes, as_values, find_classes

MIN_PLOTS = 10
_MAX_MISSING = 0.5  # of a plot's predictors, or of a predictor's plots


@dataclass
class Sample:
    quantity: Quantity
    recipes: Recipes
    classes: Classes
    never_negative: bool
    space: Space | None  # None if the plots have no coordinates
    values: np.ndarray  # as from `encoding.as_values`
    rows: np.ndarray  # positions in the user's table
    observed: np.ndarray
    centres: np.ndarray  # in the space's CRS
    places: np.ndarray
    areas: np.ndarray  # m²; NaN where unknown
    weights: np.ndarray
    visits: np.ndarray  # a number that the rows of one plot share
    groups: np.ndarray  # plots of one group are never split between training and testing

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: np.ndarray) -> Sample:
        per_plot = ("rows", "observed", "centres", "places", "areas", "weights", "visits", "groups")
        return replace(
            self, values=self.values[:, chosen], **{name: getattr(self, name)[chosen] for name in per_plot}
        )

    def keep(self, is_kept: np.ndarray) -> Sample:
        """With only some of its predictors."""
        predictors = [item for item, kept in zip(self.recipes.predictors, is_kept) if kept]
        recipes = replace(self.recipes, predictors=predictors)
        classes = {name: labels for name, labels in self.classes.items() if name in recipes.names}
        return replace(self, recipes=recipes, classes=classes, values=self.values[is_kept])

    @property
    def mapped_area(self) -> AreaSample | None:
        """A sample of the ground to be mapped, where that is known."""
        known = self.recipes.area_sample
        return known if known and not known.is_plots else None

    @property
    def is_stands(self) -> bool:
        return self.quantity.per_stand or typical_area(self.areas) > MIN_STAND_AREA

    @property
    def noun(self) -> str:
        return "stands" if self.is_stands else "plots"

    @property
    def is_weighted(self) -> bool:
        return bool((self.weights != 1).any())


def gather(
    plots: Plots,
    quantity: Quantity,
    observed: np.ndarray,
    recipes: Recipes,
    columns: Mapping[str, np.ndarray],
    settings: Training,
) -> Sample:
    """`observed` and `columns` cover every row of the table."""
    table, footprints = plots.table, plots.footprints
    # In order of name, so that the order in which sources were given changes nothing.
    recipes = replace(recipes, predictors=sorted(recipes.predictors, key=lambda item: item.name))
    quantity = replace(quantity, date=recipes.date)
    gaps = np.array([gaps_in(columns[name]) for name in recipes.names])
    plots.leave_out(gaps.mean(axis=0) > _MAX_MISSING, "most predictors have no value")
    for name in filter(None, [settings.fold_settings.fold_field, settings.fold_settings.cluster_field]):
        plots.leave_out(table.labels(name) == "", f"no value in “{name}”")
    if footprints.crs:
        plots.leave_out(np.isnan(footprints.centres[:, 0]), "no coordinates")
    rows = plots.kept
    if len(rows) < MIN_PLOTS:
        count = (
            f"Too few plots: “{table.name}” has {len(rows)} usable, and a model needs {MIN_PLOTS} or more."
        )
        raise InputError("\n".join([count, *plots.left_out_lines()]))
    if np.ptp(observed[rows]) == 0:
        raise InputError(
            f"“{quantity.name}” is {observed[rows[0]]:g} on every plot. Choose a field that varies."
        )
    plots.log_left_out()
    kept = {name: columns[name][rows] for name in recipes.names}
    classes = find_classes(kept)
    space, places = _placed(footprints.centres[rows], footprints.crs)
    values = as_values(kept, classes)
    visits = _visits(plots, values, places if space else None, settings.fold_settings.plot_id_field)
    sample = Sample(
        quantity,
        recipes,
        classes,
        never_negative=bool(observed[rows].min() >= 0),
        space=space,
        values=values,
        rows=rows,
        observed=observed[rows],
        centres=footprints.centres[rows],
        places=places,
        areas=plots.areas[rows],
        weights=np.ones(len(rows)),
        visits=visits,
        groups=visits,
    )
    if settings.weighting == "area" or (settings.weighting == "auto" and sample.is_stands):
        sample.weights = _area_weights(sample, plots)
    return _without_sparse_predictors(sample)


def _visits(plots: Plots, values: np.ndarray, places: np.ndarray | None, id_field: str) -> np.ndarray:
    visits = joined(visits_by_id(plots.table, plots.kept, id_field, places), visits_by_predictors(values))
    if places is not None:
        # Numbered by their places, so that the order of the rows does not change the folds.
        order = np.argsort(sites(places), kind="stable")
        visits[order] = joined(visits[order], visits_by_place(places)[order])
    count = len(np.unique(visits))
    if count < len(visits):
        feedback.info(
            f"The {len(visits):,} rows are visits of {count:,} plots, going by their ids, places or predictors. "
            "A plot's visits are held out together."
        )
    if id_field and count < MIN_PLOTS:
        raise InputError(
            f"By “{id_field}”, “{plots.table.name}” has {count} plots, and a model needs {MIN_PLOTS} or more. "
            "Check that PLOT_ID_FIELD tells every plot apart."
        )
    return visits


def _placed(centres: np.ndarray, crs: str) -> tuple[Space | None, np.ndarray]:
    if crs:
        space = Space.around(centres, crs)
        places = space.places(centres, crs)
        if np.isfinite(places).all() and sites(places).max() + 1 >= MIN_PLOTS:
            return space, places
        feedback.warn(
            f"The plots' coordinates are not used: some are impossible, or fewer than {MIN_PLOTS} differ."
        )
    return None, np.zeros((len(centres), 3))


def _area_weights(sample: Sample, plots: Plots) -> np.ndarray:
    if len(unknown := sample.rows[~(sample.areas > 0)]):
        raise InputError(
            f"Weighting by area needs the area of {listing(map(plots.table.row_name, unknown[:13]))}. "
            "Give polygons or AREA_FIELD, or set WEIGHTING to equal."
        )
    return sample.areas / sample.areas.mean()


def _without_sparse_predictors(sample: Sample) -> Sample:
    names, shares = np.array(sample.recipes.names), np.isnan(sample.values).mean(axis=1)
    is_kept = shares <= _MAX_MISSING
    if not is_kept.all():
        feedback.warn(f"Left out, since most plots have no value: {listing(names[~is_kept])}.")
    if (patchy := is_kept & (shares > 0)).any():
        feedback.warn(
            f"Some plots have no value for {listing(names[patchy])}. They get the training plots' median or "
            "commonest class; map cells without a value stay blank."
        )
    return sample.keep(is_kept)
