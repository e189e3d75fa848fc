"""Our resampler against `gdal.Warp`, from a file to memory, with all cores for both."""

from functools import partial

import numpy as np
from measure import header, row, seconds
from osgeo import osr
from support.files import make_raster
from support.warping import gdal_warp

from foreststock.common.inputs import RasterInput
from foreststock.engine import geo
from foreststock.engine.raster.grid import Grid
from foreststock.engine.raster.reader import Raster
from foreststock.engine.raster.warp import warp
from foreststock.engine.runtime.threads import THREADS, in_threads


def ours(raster, grid):
    read, is_classes = partial(raster.read, bands=raster.bands), np.zeros(len(raster.bands), bool)
    for _ in in_threads(partial(warp, read, raster.grid, is_classes, grid), grid.window.tiles(1024, 256)):
        pass


def gdals(raster, grid, method):
    gdal_warp(raster.path, grid, method, warpOptions=[f"NUM_THREADS={THREADS}"])


def in_next_zone(grid):
    reference = osr.SpatialReference()
    reference.ImportFromEPSG(32632)
    crs = geo.wkt_of(reference)
    west, _, _, north = bounds = geo.transform_bounds(grid.bounds, grid.crs, crs)
    return Grid(crs, (west, 10, 0, north, 0, -10), 1, 1).covering(bounds)


def main(folder):
    header("From 4 Mpx of 10 m", "Bands", "gdal.Warp (s)", "Forest Stock (s)", "Ratio")
    for count in (1, 10):
        values = np.random.default_rng(0).random((count, 2000, 2000), np.float32)
        raster = Raster(RasterInput(make_raster(folder / f"{count}.tif", values, nodata=np.nan)))
        own = raster.grid
        for name, grid, method in [
            ("To 25 m", own.covering(own.bounds, 25), "average"),
            ("To 7 m", own.covering(own.bounds, 7), "bilinear"),
            ("To another CRS", in_next_zone(own), "bilinear"),
        ]:
            peer, mine = (
                min(seconds(work) for _ in range(3))
                for work in (partial(gdals, raster, grid, method), partial(ours, raster, grid))
            )
            row(name, count, peer, mine, f"{peer / mine:.1f}×")
