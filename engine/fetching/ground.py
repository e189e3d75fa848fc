"""The ground to fetch: around the plots, the area's polygons or the extent."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...common.errors import InputError
from ...common.fetch_inputs import FetchArea
from ...common.inputs import PlotsInput
from .. import geo
from ..geo import shapes
from ..inventory.plot_dates import obvious_dates
from ..inventory.plots import Plots
from ..raster.grid import Grid, Window
from ..raster.sparse import is_sparse, occupied_tiles, windows_over
from ..runtime import feedback
from ..tables.table import Table

DEGREES = "EPSG:4326"
# Our own choices.
_MAX_SIDE = 1_000_000  # metres: the ground must fit one UTM zone without much distortion
_PLANNING_CELL = 10.0  # metres
_RIM = 3  # pixels beyond the wanted ground, which interpolation may reach
_SAMPLE = 128**2  # places at which clear looks are counted
_ZONE_DEGREES = 6


class _Boxes(NamedTuple):
    bounds: np.ndarray  # shaped (box, 4)
    crs: str
    margin: float = 0.0  # metres

    def moved_to(self, crs: str) -> np.ndarray:
        """With the margin, if that is a CRS in metres. Sides bend, so their middles are moved too."""
        shares = np.stack(np.meshgrid([0, 0.5, 1], [0, 0.5, 1]), axis=-1).reshape(-1, 2)
        lows, highs = self.bounds[:, None, :2], self.bounds[:, None, 2:]
        points = geo.transform(lows + shares * (highs - lows), self.crs, crs)
        return np.hstack([points.min(axis=1) - self.margin, points.max(axis=1) + self.margin])


class Wanted:
    """The ground as boxes in a CRS in metres: one around all, unless that would be mostly empty."""

    def __init__(self, boxes: np.ndarray, crs: str) -> None:
        self.crs, self.bounds = crs, geo.bounds_of(boxes)
        west, south, east, north = self.bounds
        cols, rows = (int(np.ceil(side / _PLANNING_CELL)) for side in (east - west, north - south))
        grid = Grid(crs, (west, _PLANNING_CELL, 0, north, 0, -_PLANNING_CELL), cols, rows)
        tiles = occupied_tiles(grid.window, windows_over(grid, boxes))
        self.is_scattered = is_sparse(grid.window, tiles)
        self._boxes = {crs: np.array([*map(grid.bounds_of, tiles)] if self.is_scattered else [self.bounds])}

    @property
    def area(self) -> float:
        """In m²."""
        return float(self._sides().prod(axis=1).sum())

    def _sides(self) -> np.ndarray:
        return np.diff(self._boxes[self.crs].reshape(-1, 2, 2), axis=1)[:, 0]

    def boxes_in(self, crs: str) -> np.ndarray:
        if crs not in self._boxes:
            self._boxes[crs] = np.array(
                [geo.transform_bounds(box, self.crs, crs) for box in self._boxes[self.crs]]
            )
        return self._boxes[crs]

    def cells(self, grid: Grid) -> list[Window]:
        """Of an output that covers the ground."""
        return windows_over(grid, self.boxes_in(grid.crs)) if self.is_scattered else [grid.window]

    def pixels(self, grid: Grid, rim: int = _RIM) -> list[Window]:
        """Those of a source that an output's cells may take values from."""
        return [window for window in windows_over(grid, self.boxes_in(grid.crs), rim) if window.size]

    def sample(self) -> np.ndarray:
        """Places that are spread evenly over it."""
        step, places = np.sqrt(self.area / _SAMPLE), []
        for box, sides in zip(self._boxes[self.crs], self._sides()):
            counts = np.maximum(np.round(sides / step), 1)
            shares = np.meshgrid(*((np.arange(count) + 0.5) / count for count in counts))
            places.append(box[:2] + np.stack(shares, axis=-1).reshape(-1, 2) * sides)
        return np.concatenate(places)


class Ground:
    def __init__(self, settings: FetchArea) -> None:
        self._plots: list[tuple[Table, _Boxes]] = []  # and the area too, if it is points
        self._areas: list[_Boxes] = []
        for source in filter(None, [settings.plots, settings.area]):
            place = (settings.x_field, settings.y_field, settings.plots_crs)
            is_placed = source is settings.plots or not settings.plots
            plots = Plots.read(PlotsInput(source, *place) if is_placed else PlotsInput(source))
            boxes = _Boxes(_envelopes(plots), plots.footprints.crs, settings.margin)
            if source is settings.area and any(plots.footprints.polygons):
                self._areas.append(boxes)
            else:
                self._plots.append((plots.table.take(plots.kept), boxes))
        if settings.extent:
            if not settings.extent.crs:
                raise InputError("EXTENT has no CRS. Add it, as in 24.2,24.4,61.8,61.9 [EPSG:4326].")
            self._areas.append(_Boxes(np.array([settings.extent.bounds]), settings.extent.crs))
        if not (self._plots or self._areas):
            raise InputError("Say where: give the plots (PLOTS), an area (AREA) or an extent (EXTENT).")
        self.plot_dates = obvious_dates(self._plots[0][0])[1] if self._plots else np.array([], object)
        self.longitude, self.latitude = self._centre()
        zone = int((self.longitude + 180) // _ZONE_DEGREES) % (360 // _ZONE_DEGREES) + 1
        self.in_own_zone = self.wanted_in(f"EPSG:{326 if self.latitude >= 0 else 327}{zone:02}")
        self.degrees = geo.transform_bounds(self.in_own_zone.bounds, self.in_own_zone.crs, DEGREES)
        if self.degrees[2] - self.degrees[0] > 180:
            raise InputError(
                "The ground reaches across 180° of longitude. Fetch each side of it apart, with EXTENT."
            )
        feedback.info(f"The ground to fetch is {self.in_own_zone.area / 1e6:,.1f} km².")

    def wanted_in(self, crs: str) -> Wanted:
        """Where no area is given, all the ground between the plots is wanted too."""
        parts = [boxes for _, boxes in self._plots] + self._areas
        boxes = np.concatenate([part.moved_to(crs) for part in parts])
        west, south, east, north = geo.bounds_of(boxes)
        if not (np.isfinite(boxes).all() and max(east - west, north - south) <= _MAX_SIDE):
            raise InputError(
                f"The ground spans over {_MAX_SIDE / 1000:,.0f} km, which is the limit. {self.farthest_plot()}"
                "Check the coordinates and their CRS, or fetch each site apart."
            )
        around_all = np.array([[west, south, max(east, west + 1), max(north, south + 1)]])
        return Wanted(boxes if self._areas else around_all, crs)

    def farthest_plot(self) -> str:
        """A sentence for when the ground is too large: one mistyped coordinate is the usual cause."""
        if not self._plots:
            return ""
        table, boxes = self._plots[0]
        places = geo.geocentric(boxes.bounds[:, :2], boxes.crs)
        distances = np.nan_to_num(np.linalg.norm(places - np.nanmedian(places, axis=0), axis=1), nan=np.inf)
        row = int(distances.argmax())
        distance = f"{distances[row] / 1000:,.0f} km from the middle"
        return f"Of “{table.name}”, {table.row_name(row)} lies farthest out, {distance}. "

    def _centre(self) -> tuple[float, float]:
        boxes = [*self._areas, *(boxes for _, boxes in self._plots)][0]
        centres = geo.transform((boxes.bounds[:, :2] + boxes.bounds[:, 2:]) / 2, boxes.crs, DEGREES)
        centres = centres[(np.abs(centres) <= (360, 90)).all(axis=1)]
        if not len(centres):
            raise InputError("The ground's coordinates are impossible in their CRS. Set the right CRS.")
        longitudes, latitudes = np.sort(centres, axis=0).T
        return float(longitudes[len(centres) // 2]), float(latitudes[len(centres) // 2])


def _envelopes(plots: Plots) -> np.ndarray:
    footprints = plots.footprints.take(plots.kept)
    if not len(footprints.centres):
        raise InputError(
            f"“{plots.table.name}” has no row with coordinates. Choose a layer that is not empty."
        )
    pairs = zip(footprints.polygons, footprints.centres)
    return np.array(
        [shapes.envelope(polygon) if polygon else (*centre, *centre) for polygon, centre in pairs]
    )
