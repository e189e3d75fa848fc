"""A theme's tiles over the wanted ground, as one raster."""

from __future__ import annotations

from functools import partial

import numpy as np

from ...common.inputs import RasterInput
from ...common.style import LayerStyle
from .. import geo
from ..raster.geotiff import CREDIT_TAG, ORIGIN_TAG
from ..raster.grid import Grid, Window
from ..raster.reader import Raster
from ..raster.sparse import blank_outside, cells_in
from ..raster.tiles import write_raster
from ..raster.warp import warp
from ..raster.work import Work
from ..runtime import feedback
from .downloads import Downloads
from .ground import Wanted
from .items import Asset, Item
from .themes import Theme

# Our own choices.
_MIN_TOLD_GAP = 0.005  # of the ground
_RIM = 32  # pixels beyond it: in the far north they are narrow, and the image's last cells reach over many


class Mosaic:
    def __init__(self, theme: Theme, items: list[Item], year: float, downloads: Downloads) -> None:
        """Of a yearly theme, the nearest year is taken; of two, the later."""
        self.theme, self._downloads = theme, downloads
        self._year = min((item.time.year for item in items), key=lambda own: (abs(own - year), -own))
        self._title = f"{theme.name} {self._year}" if theme.is_yearly else theme.name
        self._items = sorted(
            (item for item in items if item.time.year == self._year or not theme.is_yearly),
            key=lambda item: item.name,
        )
        remedy = f"To do without it, leave {theme.output.upper()} out."
        self._tiles = [
            [item.asset(key, fill, remedy) for key, fill in theme.assets.items()] for item in self._items
        ]
        if theme.is_yearly and abs(self._year - year) > 1:
            feedback.warn(
                f"{theme.name} is of {self._year}, the nearest year that there is. It does not show what was felled "
                "or has grown between then and the imagery."
            )

    @property
    def assets(self) -> list[Asset]:
        return [asset for tile in self._tiles for asset in tile]

    def parts(self, wanted: Wanted) -> list[tuple[Asset, list[Window]]]:
        files = map(self._downloads.file, self.assets)
        return [(file.asset, file.blocks(wanted.pixels(file.grid, _RIM))) for file in files]

    def write(self, path: str, wanted: Wanted, image: Grid) -> LayerStyle:
        theme = self.theme
        tiles = [
            [Raster(RasterInput(self._downloads.path(asset)), guesses_fill=False) for asset in tile]
            for tile in self._tiles
        ]
        if theme.cell_size:
            grid = image.covering(image.bounds, min(theme.cell_size, image.cell_size))
        else:  # towards the poles, the DEM's tiles have fewer columns
            finest = min((tile[0].grid for tile in tiles), key=lambda own: abs(own.transform[1]))
            grid = finest.covering(geo.transform_bounds(image.bounds, image.crs, finest.crs))
        occupied, is_classes = wanted.cells(grid), np.array([band.is_classes for band in theme.bands])

        def read(tile: list[Raster], window: Window) -> np.ndarray:
            stored = np.concatenate([raster.read(window, raster.bands) for raster in tile])
            return theme.convert(stored).astype(np.float32)

        def compute(window: Window) -> np.ndarray:
            values = np.full((len(theme.bands), *window.shape), np.nan, np.float32)
            for tile in tiles:
                own = warp(partial(read, tile), tile[0].grid, is_classes, grid, window)
                np.copyto(values, own, where=np.isnan(values))
            return blank_outside(values, window, occupied)

        metadata = {
            "SCENES": " ".join(item.name for item in self._items),
            ORIGIN_TAG: f"from {self._title}",
            CREDIT_TAG: theme.credit.format(year=self._year),
        }
        if theme.is_yearly:
            metadata["DATES"] = f"{self._year}-01-01 {self._year}-12-31"
        work = Work(compute, occupied=lambda: occupied)
        statistics = write_raster(
            path, grid, theme.bands, work, metadata=metadata, compress=bool(is_classes.all())
        )
        if (gap := 1 - statistics[0].count / cells_in(grid.window, occupied)) > _MIN_TOLD_GAP:
            feedback.warn(f"{self._title} is blank on {gap:.0%} of the ground. {theme.gap}")
        return theme.style(self._title)
