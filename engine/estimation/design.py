"""The plots behind a map: where they lie among the stands, and what they say about its mean."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...common.errors import InputError, listing
from ...common.inputs import Design
from ...common.units import HECTARE
from .. import geo
from ..geo import sites
from ..inventory.footprints import footprints_of
from ..inventory.plots import design_weights
from ..inventory.quantity import OTHER, Quantity
from ..inventory.visits import (
    CLUSTER_COLUMN,
    OUTLIER_COLUMN,
    PLOT_COLUMN,
    WEIGHT_COLUMN,
    joined,
    visits_by_place,
)
from ..kriging.space import Space
from ..raster.polygons import Polygons
from ..runtime import feedback
from ..tables.table import Table
from .clusters import clusters_by_place
from .estimator import Correction, mean_residual, stratified
from .forest import ForestMap


class Corrections(NamedTuple):
    main: Correction
    with_outliers: Correction | None
    outliers: list[str]  # the plots that `main` leaves out
    notes: list[str]  # on how the plots were counted


class SamplePlots:
    def __init__(self, table: Table, forest: ForestMap, polygons: Polygons | None) -> None:
        self.table = table
        if table.wkb is None:
            raise InputError(
                f"“{table.name}” has no geometry. Give the validated plots as a layer, not as a CSV."
            )
        footprints = footprints_of(table)
        for row, polygon in enumerate(footprints.polygons):
            if polygon and not polygon.IsEmpty():  # a crooked stand's centroid can lie in its neighbour
                footprints.centres[row] = polygon.PointOnSurface().GetPoint_2D()
        self._centres, self._crs = footprints.centres, footprints.crs
        self._is_counted = forest.is_counted_at(footprints.centres, footprints.crs, is_stand=bool(polygons))
        self.stands = np.full(len(table), -1)
        if polygons:
            for row, (x, y) in enumerate(
                geo.transform(footprints.centres, footprints.crs, forest.grid.crs).tolist()
            ):
                holding = polygons.holding(x, y)
                self.stands[row] = min(
                    holding, key=lambda stand: polygons.geometries[stand].GetArea(), default=-1
                )
            self._is_counted &= self.stands >= 0

    def check_quantity(self, mapped: Quantity, recorded: Quantity | None) -> None:
        """Residuals say something only about the map of their own model. `recorded` is what the map itself says."""
        table, own = self.table, Quantity.of_table(self.table)
        if own and recorded:
            plotted, is_same = own.label, (own.name, own.unit) == (recorded.name, recorded.unit)
        elif own:
            plotted, is_same = own.label, own.unit in (mapped.unit, OTHER)
        else:  # validated plots of 0.1.0 tell their target only by its values
            targets = self._fields_like_observed() if recorded else []
            plotted, is_same = listing(targets), not targets or mapped.name in targets
        if not is_same:
            raise InputError(
                f"“{table.name}” holds the residuals of {plotted}, but the map holds {mapped.label}. Give the "
                "validated plots of this map's model, or total the map that these plots belong to."
            )
        if own and recorded and own.model and recorded.model and own.model != recorded.model:
            raise InputError(
                f"“{table.name}” was validated with another model than the map's. Give the validated plots "
                "(VALIDATED) of the run that trained this map's model. For a map without kriged residuals, "
                "train with KRIGING off."
            )

    def _fields_like_observed(self) -> list[str]:
        numbers = self.table.frame.select_dtypes("number").astype(float)
        if "observed" not in numbers:
            return []
        observed = numbers.pop("observed")
        return [name for name in numbers if np.allclose(numbers[name], observed)]

    def corrections(
        self, settings: Design, strata: np.ndarray | None, hectares: dict[str, float]
    ) -> Corrections:
        """`strata` has a label for each stand, and `hectares` the forest of each label; without strata, of one."""
        table = self.table
        if not {"residual", "observed", "fold"} <= set(table.fields):
            raise InputError(
                f"“{table.name}” holds no held-out residuals. As PLOTS, give the validated plots (VALIDATED) from "
                "Map stock or Train model: a map's errors on its own plots are too small."
            )
        rows = np.flatnonzero(self._is_counted & ~np.isnan(table.numbers("residual")))
        feedback.info(
            f"{len(rows):,} of the {len(table):,} plots were held out and lie in the counted forest."
        )
        areas = {label: area for label, area in hectares.items() if area > 0}
        plot_strata = np.full(len(table), next(iter(areas))) if strata is None else strata[self.stands]
        rows = rows[np.isin(plot_strata[rows], list(areas))]
        is_outlier = np.zeros(len(rows), bool)
        if OUTLIER_COLUMN in table.fields and table.holds_numbers(OUTLIER_COLUMN):
            is_outlier = table.numbers(OUTLIER_COLUMN)[rows] == 1
        main, notes = self._correction(settings, rows[~is_outlier], plot_strata, areas)
        with_outliers = self._correction(settings, rows, plot_strata, areas)[0] if is_outlier.any() else None
        return Corrections(main, with_outliers, [table.row_name(row) for row in rows[is_outlier]], notes)

    def _correction(
        self, settings: Design, rows: np.ndarray, strata: np.ndarray, areas: dict[str, float]
    ) -> tuple[Correction, list[str]]:
        table, notes = self.table, []
        parts = {label: strata[rows] == label for label in areas}
        _check_counts(parts, np.arange(len(rows)), "plots")
        places = Space.around(self._centres[rows], self._crs).places(self._centres[rows], self._crs)
        plots = (
            self._grouping(PLOT_COLUMN, rows, "plot")
            if PLOT_COLUMN in table.fields
            else visits_by_place(places)
        )
        visits = np.bincount(plots)
        if len(visits) < len(rows):
            notes.append(
                f"The {len(rows):,} rows are visits of {len(visits):,} plots, and each plot counts once."
            )
        weights = np.ones(len(rows))
        if field := self._field(settings, "weights"):
            weights = design_weights(table, field, rows)
            notes.append(f"The plots are weighted by “{field}”.")
        weights = weights / visits[plots]
        if field := self._field(settings, "clustered"):
            clusters = joined(plots, self._grouping(field, rows, "cluster"))
            notes.append(f"The standard error is that of the {clusters.max() + 1:,} clusters of “{field}”.")
        else:
            shares = np.zeros(len(rows))
            for label, part in parts.items():
                shares[part] = areas[label] * HECTARE * weights[part] / weights[part].sum()
            clusters = _hidden_clusters(plots, places, shares)
            if clusters.max() < plots.max():
                notes.append(
                    f"The {len(visits):,} plots lie in {clusters.max() + 1:,} tight clusters, so the standard error "
                    "is that of a cluster sample. To name the clusters yourself, set CLUSTER_FIELD."
                )
        _check_counts(parts, clusters, "clusters" if clusters.max() < plots.max() else "plots")
        residuals, refits = table.numbers("residual")[rows], np.zeros(len(rows))
        if "fitted" in table.fields:
            refits = (table.numbers("fitted") - table.numbers("predicted"))[rows]
        corrections = [
            mean_residual(residuals[part], refits[part], weights[part], clusters[part])
            for part in parts.values()
        ]
        return stratified(corrections, np.array(list(areas.values()))), notes

    def _field(self, settings: Design, design: str) -> str:
        """The field that a design needs: the one that the user names, or else the one that training recorded."""
        parameter, named, recorded = {
            "clustered": ("CLUSTER_FIELD", settings.cluster_field, CLUSTER_COLUMN),
            "weights": ("WEIGHT_FIELD", settings.weight_field, WEIGHT_COLUMN),
        }[design]
        field = named or (recorded if recorded in self.table.fields else "")
        if settings.design == design and not field:
            raise InputError(f"The design “{design}” needs {parameter}.")
        return field

    def _grouping(self, field: str, rows: np.ndarray, noun: str) -> np.ndarray:
        labels = self.table.labels(field)[rows]
        if len(faulty := rows[labels == ""]):
            raise self.table.error(field, faulty[0], f"the row has no {noun}. Fill in the cell.")
        return np.unique(labels, return_inverse=True)[1]


def _hidden_clusters(plots: np.ndarray, places: np.ndarray, square_metres: np.ndarray) -> np.ndarray:
    """For each row. A plot has the place of its first visit."""
    distinct = joined(plots, sites(places))
    first = np.unique(distinct, return_index=True)[1]
    return clusters_by_place(places[first], np.bincount(distinct, square_metres))[distinct]


def _check_counts(parts: dict[str, np.ndarray], grouping: np.ndarray, noun: str) -> None:
    if thin := [label or "(empty)" for label, part in parts.items() if len(set(grouping[part])) < 2]:
        raise InputError(
            f"A standard error needs two or more {noun} in {listing(thin)}. Merge small strata, or check that "
            "the plots lie in the forest."
        )


def check_design(settings: Design, group_field: str) -> None:
    if settings.design == "unknown":
        if settings.cluster_field or settings.weight_field:
            raise InputError(
                "CLUSTER_FIELD and WEIGHT_FIELD describe a sampling design. Choose it in DESIGN."
            )
    elif not settings.plots:
        raise InputError(f"The design “{settings.design}” needs PLOTS.")
    elif settings.design == "stratified" and not group_field:
        raise InputError("The design “stratified” needs GROUP_FIELD, whose groups are the strata.")
