"""The one way to predictors: at plots, on cells, or as a sample of an area."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...common.errors import InputError, listing
from .. import geo
from ..inventory.footprints import Footprints
from ..raster.area import common_bounds
from ..raster.grid import Grid, Window
from ..raster.sampling import sample_cells
from ..raster.sparse import in_all
from ..raster.work import Work
from ..runtime import feedback
from .catalogue import Catalogue
from .conditions import check_conditions, check_season, date_span
from .kinds import KINDS, Kind, kind_of
from .recipe import COLUMN, Predictor, Recipes
from .request import Request
from .source import PlotValues, Source

# Where its own kind cannot give a predictor, a band or field of its name will do, or the DEM for an elevation.
_SUBSTITUTES = ["raster", "field", "terrain"]
_WHOLLY = 0.99  # observed: a scan's share is only estimated


class Slot(NamedTuple):
    """Where a predictor comes from."""

    source: Source
    position: int

    @property
    def predictor(self) -> Predictor:
        return self.source.predictors[self.position]


class PredictorStack:
    def __init__(self, sources: Sequence[Source], order: Sequence[str] = ()) -> None:
        """`order` names the predictors; otherwise they come as the sources give them."""
        self.sources = list(sources)
        slots = [Slot(source, index) for source in sources for index in range(len(source.predictors))]
        if order:
            by_name = {slot.predictor.name: slot for slot in slots}
            self.slots = [by_name[name] for name in order]
        else:
            self.slots = slots
        self._is_one_source = len(sources) == 1 and self.slots == slots
        self.layers = sum(source.layers for source in sources)

    @classmethod
    def open(
        cls,
        catalogue: Catalogue,
        recipes: Recipes,
        band_map: Mapping[str, str] | None = None,
        any_season: bool = False,
    ) -> PredictorStack:
        """Gives exactly these predictors under their conditions, or stops."""
        request = Request(catalogue, recipes, band_map or {})
        wanted: dict[Any, list[Predictor]] = defaultdict(list)
        missing = []
        for predictor in recipes.predictors:
            if kind := _giver(request, predictor):
                wanted[kind.open].append(predictor)
            else:
                missing.append(predictor)
        if missing:
            raise _lacking(request, missing)
        # Polygons come last: they are put into the CRS of the grid, which the others decide.
        for open_sources in sorted(wanted, key=lambda one: one is kind_of("field").open):
            request.opened += open_sources(request, wanted[open_sources])
        for source in request.opened:
            averaged_to = 0.0 if source.depends_on_pixel_size else recipes.cell_size or 0.0
            for trained in dict.fromkeys(
                item.conditions for item in source.predictors if not item.is_classes
            ):
                check_conditions(trained, source.conditions, source.name, averaged_to)
                if not any_season:
                    check_season(trained, source.conditions, source.name)
        return cls(request.opened, recipes.names)

    @property
    def predictors(self) -> list[Predictor]:
        """With the conditions that they are computed under here."""
        return [replace(slot.predictor, conditions=slot.source.conditions) for slot in self.slots]

    @property
    def date(self) -> str:
        return date_span(source.conditions.date for source in self.sources)

    def grid_over(
        self, reference: Grid, limits: Sequence[tuple[str, geo.Bounds, str]], cell_size: float | None
    ) -> Grid:
        """The map's grid: over the ground that the sources share with the limits, as for `common_bounds`."""
        extents = [(source.name, source.bounds, source.crs) for source in self.sources]
        return reference.covering(common_bounds([*limits, *extents], reference.crs), cell_size)

    def prepare(self, grid: Grid, window: Window) -> None:
        part = grid if window == grid.window else grid.part(window)  # a grid remembers its cell size
        for source in self.sources:
            source.prepare(part)

    def planes(self, grid: Grid, window: Window) -> list[np.ndarray]:
        """Each predictor on the cells of a prepared window. Called from several threads."""
        values = {source: source.planes(grid, window) for source in self.sources}
        return [values[source][index] for source, index in self.slots]

    def on_cells(self, grid: Grid, window: Window) -> np.ndarray:
        """The same as one array."""
        if self._is_one_source:
            return self.sources[0].on_cells(grid, window)
        return np.stack(self.planes(grid, window))

    def work(self, grid: Grid) -> Work:
        """For the tile loop."""
        share = max(source.preparing_share for source in self.sources)
        return Work(
            partial(self.on_cells, grid), partial(self.prepare, grid), share, partial(self.occupied, grid)
        )

    def occupied(self, grid: Grid) -> list[Window]:
        """Outside these windows no predictor has a value."""
        return list({window for source in self.sources for window in source.occupied(grid)})

    def wholly_occupied(self, grid: Grid) -> list[Window]:
        """Outside these, some predictor lacks a value."""
        return in_all(grid.window, *(source.occupied(grid) for source in self.sources))

    def at_plots(self, footprints: Footprints, grid: Grid) -> Iterator[tuple[Source, PlotValues]]:
        """Source by source, so that a plot that one does not cover can be named with it. `grid` is the map's."""
        for number, source in enumerate(self.sources):
            with feedback.step(number / len(self.sources), (number + 1) / len(self.sources)):
                measured = source.at_plots(footprints, grid)
            yield source, measured

    def columns_at(self, footprints: Footprints, grid: Grid) -> dict[str, np.ndarray]:
        """Each predictor's numbers or labels, with a gap where a footprint was not wholly observed."""
        columns = {}
        for source, (values, shares) in self.at_plots(footprints, grid):
            columns.update(source.as_columns(np.where(shares >= _WHOLLY, values, np.nan)))
        return {slot.predictor.name: columns[slot.predictor.name] for slot in self.slots}

    def only(self, names: Sequence[str]) -> PredictorStack:
        """Without the sources that give none of these."""
        needed = {slot.source for slot in self.slots if slot.predictor.name in names}
        return PredictorStack([source for source in self.sources if source in needed], names)

    def sample(self, grid: Grid) -> np.ndarray:
        """Cells from all over the grid, shaped (predictor, cell)."""
        self.prepare(grid, grid.window)
        read = partial(self.on_cells, grid)
        return sample_cells(read, grid.window, self.occupied(grid), len(self.slots), self.sources[0].name)


def _giver(request: Request, predictor: Predictor) -> Kind | None:
    names = _SUBSTITUTES if predictor.kind == COLUMN else [predictor.kind, *_SUBSTITUTES]
    return next((kind for kind in map(kind_of, names) if kind.can_give(request, predictor)), None)


def _lacking(request: Request, missing: Sequence[Predictor]) -> InputError:
    kinds = {predictor.kind for predictor in missing}
    parameters = dict.fromkeys(kind_of(name).parameter for name in KINDS if name in kinds)
    if needed := list(filter(None, parameters)):
        advice = f"Give the {' and the '.join(needed)} to compute them from."
    else:
        advice = "Add the raster or polygons, or pair the names in BAND_MAP."
        if COLUMN in kinds:
            advice += " If Extract predictors computed them, train again with its RECIPES."
    catalogue = request.catalogue
    return InputError(
        f"The model needs {listing((request.names[item.name] for item in missing), 30)}, which the sources lack. "
        f"They have: {listing([*catalogue.bands, *catalogue.polygons.fields], 40)}. {advice}"
    )
