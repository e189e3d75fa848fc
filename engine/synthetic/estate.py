"""A small estate in the synthetic forest, with what a stand inventory needs: plots, their trees, and stands."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from ..geo import shapes
from ..raster.grid import Window
from ..raster.polygons import Polygons
from ..tables.points import locate
from ..tables.table import Table
from .forest import Forest
from .single_trees import tree_table

ESTATE = Window(264, 264, 64, 64)  # cells near the middle: 41 ha
_PLOTS_ACROSS = 8
_MIN_STAND_AREA = 2000  # m²


def estate_tables(forest: Forest, stands: Table) -> list[Table]:
    """A systematic sample of plots, their tree list, and the parts of the forest's stands that lie in the estate."""
    border = shapes.rectangle(forest.grid.bounds_of(ESTATE))
    parts = [shapes.polygonal(stand.Intersection(border)) for stand in stands.geometries()]
    rows = [row for row, part in enumerate(parts) if part.GetArea() >= _MIN_STAND_AREA]
    fields = stands.frame.iloc[rows][["stand_id", "age"]].assign(stand_id=np.arange(len(rows)) + 1)
    fields["age_class"] = np.where(fields.age < 40, "young", "older").astype(object)
    wkb = np.array([bytes(parts[row].ExportToWkb()) for row in rows], object)
    own = Table("synthetic_estate_stands", fields, wkb, forest.grid.crs)
    plots = _plots_in(forest, Polygons(own, forest.grid.crs))
    return [plots, replace(tree_table(forest, plots), name="synthetic_estate_trees"), own]


def _plots_in(forest: Forest, stands: Polygons) -> Table:
    steps = (np.argwhere(np.ones((_PLOTS_ACROSS, _PLOTS_ACROSS)))[:, ::-1] + 0.5) / _PLOTS_ACROSS
    lattice = forest.grid.to_world(ESTATE.origin + steps * ESTATE[2:]).round(2)
    frame = pd.DataFrame([place for place in lattice.tolist() if stands.holding(*place)], columns=["x", "y"])
    frame.insert(0, "plot_id", [f"E{number + 1:02}" for number in range(len(frame))])
    return locate(Table("synthetic_estate_plots", frame), "x", "y", forest.grid.crs)
