"""The plots behind a map: where they lie among the stands, and what they say about its mean."""

from __future__ import annotations

import numpy as np

from ...common.errors import InputError, listing
from ...common.inputs import Design, TableInput
from .. import geo
from ..inventory.footprints import footprints_of
from ..inventory.quantity import OTHER, Quantity
from ..raster.polygons import Polygons
from ..runtime import feedback
from ..tables.points import read_located
from .estimator import Correction, mean_residual, stratified
from .zones import ForestMap


class SamplePlots:
    def __init__(self, source: TableInput, forest: ForestMap, polygons: Polygons | None) -> None:
        self.table = table = read_located(source)
        if table.wkb is None:
            raise InputError(
                f"“{table.name}” has no geometry. Give the validated plots as a layer, not as a CSV."
            )
        footprints = footprints_of(table)
        for row, polygon in enumerate(footprints.polygons):
            if polygon and not polygon.IsEmpty():  # a crooked stand's centroid can lie in its neighbour
                footprints.centres[row] = polygon.PointOnSurface().GetPoint_2D()
        self._is_counted = forest.is_forest_at(footprints.centres, footprints.crs)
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

    def correction(self, settings: Design, strata: np.ndarray, areas: dict[str, float]) -> Correction:
        """`strata` has a label for each stand, and `areas` the forest of each label."""
        table = self.table
        if not {"residual", "observed", "fold"} <= set(table.fields):
            raise InputError(
                f"“{table.name}” holds no held-out residuals. As PLOTS, give the validated plots (VALIDATED) from "
                "Map stock or Train model: a map's errors on its own plots are too small."
            )
        residuals = table.numbers("residual")
        refits = np.zeros(len(table))
        if "fitted" in table.fields:
            refits = table.numbers("fitted") - table.numbers("predicted")
        rows = np.flatnonzero(self._is_counted & ~np.isnan(residuals))
        feedback.info(
            f"{len(rows):,} of the {len(table):,} plots were held out and lie in the counted forest."
        )
        weights, clusters = np.ones(len(table)), np.arange(len(table))
        if settings.weight_field:
            weights = table.numbers(settings.weight_field)
            if len(faulty := rows[~(weights[rows] > 0)]):
                raise table.error(settings.weight_field, faulty[0], "a weight must be a number above 0.")
        if settings.cluster_field:
            clusters = table.labels(settings.cluster_field)
            if len(faulty := rows[clusters[rows] == ""]):
                raise table.error(
                    settings.cluster_field, faulty[0], "the plot has no cluster. Fill in the cell."
                )
        parts = {"the forest": rows}
        if settings.design == "stratified":
            parts = {
                label: rows[strata[self.stands[rows]] == label] for label, area in areas.items() if area > 0
            }
        if thin := [label or "(empty)" for label, part in parts.items() if len(set(clusters[part])) < 2]:
            raise InputError(
                f"A standard error needs two or more {'clusters' if settings.cluster_field else 'plots'} in "
                f"{listing(thin)}. Merge small strata, or check that the plots lie in the forest."
            )
        corrections = [
            mean_residual(residuals[part], refits[part], weights[part], clusters[part])
            for part in parts.values()
        ]
        return stratified(corrections, np.array([areas.get(label, 1.0) for label in parts]))


def check_design(settings: Design, group_field: str) -> None:
    needs = {
        "clustered": ("CLUSTER_FIELD", settings.cluster_field),
        "weights": ("WEIGHT_FIELD", settings.weight_field),
        "stratified": ("GROUP_FIELD, whose groups are the strata", group_field),
    }
    if settings.design == "unknown":
        if settings.cluster_field or settings.weight_field:
            raise InputError(
                "CLUSTER_FIELD and WEIGHT_FIELD describe a sampling design. Choose it in DESIGN."
            )
        return
    for parameter, value in [("PLOTS", settings.plots), needs.get(settings.design, ("", True))]:
        if not value:
            raise InputError(f"The design “{settings.design}” needs {parameter}.")
