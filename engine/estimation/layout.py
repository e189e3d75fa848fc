"""Where the plots and the stands lie. All attributes of a map share this, so it is worked out once."""

from __future__ import annotations

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from ...common.errors import InputError
from .. import geo
from ..geo import shapes
from ..geo.polygon_array import PolygonArray
from ..inventory.footprints import footprints_of
from ..kriging.space import Space
from ..raster.polygons import Polygons
from ..raster.reader import Raster
from ..tables.table import Table
from .forest import ForestMap
from .locating import stands_at
from .patches import Patches, elongations_of, moments

_PARTS_ACROSS = 12  # of a map without stands; our own choice
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])


class Layout:
    """Without polygons, the map's forest is the only stand."""

    def __init__(self, table: Table, forest: ForestMap, polygons: Polygons | None) -> None:
        if table.wkb is None:
            raise InputError(
                f"“{table.name}” has no geometry. Give the validated plots as a layer, not as a CSV."
            )
        footprints = footprints_of(table)
        for row, polygon in enumerate(footprints.polygons):
            if polygon and not polygon.IsEmpty():  # a crooked stand's centroid can lie in its neighbour
                footprints.centres[row] = polygon.PointOnSurface().GetPoint_2D()
        self.wkb, self.polygons, self.grid = table.wkb, polygons, forest.grid
        self.centres, self.crs, self.plot_areas = footprints.centres, footprints.crs, footprints.areas
        self.points = geo.transform(self.centres, self.crs, self.grid.crs)  # in the map's CRS
        self.stands = stands_at(self.points, polygons.array) if polygons else np.zeros(len(table), np.int64)
        self._occupied = [] if polygons else forest.occupied()
        self._middle = self.grid.to_world(np.array([self.grid.window[2:]]) / 2)
        self._space = Space.around(self._middle, self.grid.crs)
        self._is_counted: np.ndarray | None = None

    def is_counted(self, forest: ForestMap) -> np.ndarray:
        """Whether each plot lies in the forest that a total is for."""
        if self._is_counted is None:
            is_in_forest = forest.is_counted_at(self.centres, self.crs, is_stand=bool(self.polygons))
            self._is_counted = is_in_forest & (self.stands >= 0)
        return self._is_counted

    @cached_property
    def plot_places(self) -> np.ndarray:
        """In metres, as the centres of `parts`."""
        return self._places(self.centres, self.crs)

    @cached_property
    def parts(self) -> tuple[Patches, np.ndarray]:
        """The stands' separate parts, and the stand of each."""
        array = self.polygons.array if self.polygons else self._tiles()
        stands = np.repeat(np.arange(len(array)), np.diff(array.first_rings))
        areas, centres, covariances = moments(array.points, array.ring_starts[:-1])
        rows = np.flatnonzero(areas > 0)  # holes hardly change how far a part reaches
        # In a CRS that is true to scale, the axes at the map's middle serve for all.
        axes = geo.ground_axes(self._middle if self._space.is_plane else centres[rows], self.grid.crs)
        axes = np.broadcast_to(axes, (len(rows), 2, 2))
        areas, covariances = (
            areas[rows] * geo.spanned(axes),
            axes @ covariances[rows] @ axes.transpose(0, 2, 1),
        )
        is_real = areas > 0  # ground that is off the Earth has no area
        rows, areas = rows[is_real], areas[is_real]
        places = self._places(centres[rows], self.grid.crs)
        return Patches(places, areas, elongations_of(areas, covariances[is_real])), stands[rows]

    def _places(self, points: np.ndarray, crs: str) -> np.ndarray:
        places = self._space.places(points, crs)
        return places[:, :2] if self._space.is_plane else places

    def _tiles(self) -> PolygonArray:
        """The ground that the map occupies, as one polygon of many parts."""
        side = int(np.sqrt(sum(window.size for window in self._occupied)) / _PARTS_ACROSS) + 1
        tiles = np.array([tile for window in self._occupied for tile in window.tiles(side, side)])
        rings = self.grid.to_world(tiles[:, None, :2] + tiles[:, None, 2:] * _SQUARE)
        return PolygonArray.of([shapes.polygon_of([[ring] for ring in rings])])


_LAYOUTS: WeakKeyDictionary[Raster, Layout] = WeakKeyDictionary()


def layout_of(table: Table, forest: ForestMap, polygons: Polygons | None) -> Layout:
    """The same one for each attribute of a map, for as long as the map is open."""
    known = _LAYOUTS.get(forest.raster)
    if known is None or known.wkb is not table.wkb or known.polygons is not polygons:
        known = _LAYOUTS[forest.raster] = Layout(table, forest, polygons)
    return known
