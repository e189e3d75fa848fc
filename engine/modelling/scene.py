"""A map's sources as a whole: whether they are those of training, and whether they look as the plots did."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...common.errors import InputError
from ...common.inputs import MapOptions
from .. import geo
from ..inventory.footprints import Footprints
from ..predictors.area_sample import AreaSample
from ..predictors.area_sampling import sample_area
from ..predictors.catalogue import Catalogue
from ..predictors.conditions import SAME_SIZE
from ..predictors.recipe import COLUMN, Predictor
from ..predictors.stack import PredictorStack
from ..raster.area import Area
from ..raster.tiles import check_grid_size
from . import shift
from .encoding import feature_names
from .model import Model

_MEASURED_KINDS = ("band", "series", "raster", COLUMN)
_COMPUTED_KINDS = ("index", "component", "texture")
# The rest are our own choices.
_PROBES = _PLACES = 64
# In the predictor's standard deviations. A table's values were perhaps averaged over the plot, and a cell's not.
_SAME_VALUE, _SAME_AS_PLOTS = 0.02, 0.25

_OTHER_GROUND = (
    "The likely cause is ground that is not forest, or a kind of stand without plots. Give a forest mask "
    "(MASK_POLYGONS or MASK_RASTER), or an AREA."
)
_REMEDY = (
    "Or train with plots on this ground and these sources. To map it all the same, switch on EXTRAPOLATE."
)


class Scene:
    def __init__(self, model: Model, catalogue: Catalogue, settings: MapOptions) -> None:
        self._model, self.catalogue = model, catalogue
        self.stack = PredictorStack.open(catalogue, model.recipes, settings.band_map, settings.extrapolate)
        reference = catalogue.reference(self.stack.sources)
        cell_size = model.recipes.cell_size
        if cell_size and 1 / SAME_SIZE < cell_size / reference.cell_size < SAME_SIZE:
            cell_size = None
        self.area = Area(settings.map_area, reference.crs)
        self.grid = self.stack.grid_over(reference, self.area.limits, settings.resolution or cell_size)
        check_grid_size(self.grid)
        self._trained_grid = reference.covering(self.grid.bounds, cell_size)
        self._measured = _measured(model.recipes.predictors)

    @cached_property
    def is_as_trained(self) -> bool | None:
        """Whether the sources give the values that they gave in training. None if the model records none."""
        known, grid = self._model.recipes.area_sample, self._trained_grid
        predictors = self._model.recipes.predictors
        telling = [*self._measured, *(item for item in predictors if item.kind == "lidar")] or predictors
        names = [item.name for item in telling if known and item.name in known.columns]
        if not known or not names:
            return None
        points = geo.transform(known.points, known.crs, grid.crs)
        # The map's own ground if that will do, since other ground may have to be unpacked.
        is_mapped = grid.window.holds(grid.to_cells(points))
        chosen = np.flatnonzero(is_mapped if is_mapped.any() else np.isfinite(points).all(axis=1))[:_PROBES]
        if not len(chosen):
            return False
        found = self.stack.only(names).columns_at(
            Footprints.around(points[chosen], grid.crs, known.area), grid
        )
        differences = np.concatenate(
            [_differences(known.columns[name], chosen, found[name]) for name in names]
        )
        if not len(differences):
            return False
        return bool(
            np.median(differences) < _SAME_AS_PLOTS if known.is_plots else differences.max() < _SAME_VALUE
        )

    def check_not_shifted(self) -> None:
        cells, area = self._cells, self.grid.window.size * self.grid.cell_size**2
        if cells and shift.is_shifted(self._plots, cells.columns, area) and not self.is_as_trained:
            raise self.unlike_error("These sources are unlike the plots' throughout.")

    def unlike_error(self, finding: str) -> InputError:
        cause = _OTHER_GROUND
        if self._cells and not self.is_as_trained:
            cause = shift.likely_cause(self._plots, self._cells.columns, self._measured)
        return InputError(f"{finding} {cause} {_REMEDY}")

    @cached_property
    def _plots(self) -> dict[str, np.ndarray]:
        """The measured predictors at the plots, as far as the model holds them."""
        if not (support := self._model.applicability):
            return {}
        features = feature_names(self._model.recipes.predictors, self._model.classes)
        values = {item.name: support.plot_values[features.index(item.name)] for item in self._measured}
        return {name: row for name, row in values.items() if np.ptp(row) > 0}

    @cached_property
    def _cells(self) -> AreaSample | None:
        """The same on some of the map's cells."""
        if not self._plots:
            return None
        return sample_area(self.stack.only(list(self._plots)), self.catalogue, self.area, self.grid, _PLACES)


def _measured(predictors: Sequence[Predictor]) -> list[Predictor]:
    """Those that show most directly what a sensor of images saw."""
    numeric = [item for item in predictors if not (item.is_classes or item.is_angle)]
    return [item for item in numeric if item.kind in _MEASURED_KINDS] or [
        item for item in numeric if item.kind in _COMPUTED_KINDS
    ]


def _differences(known: np.ndarray, chosen: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Where both have a value."""
    if known.dtype == object or found.dtype == object:
        return (known[chosen] != found)[found != ""].astype(float)
    differences = np.abs(known[chosen] - found) / (np.nanstd(known) or 1)
    return differences[~np.isnan(differences)]
