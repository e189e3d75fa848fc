"""Maps with known values, clipped as a model's are, and their totals. Neither a model nor QGIS is needed."""

from pathlib import Path

import numpy as np
import pandas as pd
from osgeo import ogr, osr

from foreststock.common.inputs import Design, MapArea, RasterInput, TableInput, TableOutput
from foreststock.common.status import Status
from foreststock.engine.inventory.quantity import Quantity
from foreststock.engine.jobs.standtotals import standtotals
from foreststock.engine.raster.area import Area
from foreststock.engine.raster.grid import Grid
from foreststock.engine.raster.tiles import write_raster
from foreststock.engine.runtime.job import job

from .files import CRS, NORTH, WEST, read_bands

GROUND = 1 / 0.9996**2  # UTM's grid is smaller than the ground on its central meridian
VOLUME = Quantity("volume", "m3_ha")


def shape(wkt):
    return ogr.CreateGeometryFromWkt(wkt)


def write_layer(path, shapes, **columns):
    """A GeoPackage of geometries or WKT, with a field for each column."""
    reference = osr.SpatialReference()
    reference.SetFromUserInput(CRS)
    dataset = ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
    layer = dataset.CreateLayer("shapes", reference)
    columns = {"number": range(len(shapes)), **columns}
    for name, cells in columns.items():
        layer.CreateField(ogr.FieldDefn(name, ogr.OFTString if isinstance(cells[0], str) else ogr.OFTReal))
    layer.StartTransaction()
    for row, geometry in enumerate(shapes):
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetGeometry(shape(geometry) if isinstance(geometry, str) else geometry)
        for name, cells in columns.items():
            feature.SetField(name, cells[row] if isinstance(cells[row], str) else float(cells[row]))
        layer.CreateFeature(feature)
    layer.CommitTransaction()
    return TableInput(str(path))


@job()
def write_map(path, values, pixel=30, status=None, quantity=VOLUME, **area):
    """`area` are the fields of `MapArea`. By default, a cell without a value is unobserved."""
    if status is None:
        status = np.where(np.isnan(values), Status.UNOBSERVED, Status.MAPPED)
    grid = Grid(CRS, (WEST, pixel, 0, NORTH, 0, -pixel), *values.shape[::-1])
    area = Area(MapArea(**area), CRS)

    def compute(window):
        ground, cells = area.ground(grid, window), window.within(grid.window)[1:]
        estimates = np.where(ground.is_wanted & (status[cells] == Status.MAPPED), values[cells], np.nan)
        return np.array([estimates, *area.planes(ground, status[cells][ground.is_wanted])])

    write_raster(str(path), grid, [quantity.as_band(), *area.bands(grid)], compute, compress=True)
    return str(path)


def totals(path, stands=None, mask=None, design=None, **others):
    """The job's result, with its two tables as frames."""
    tables = {name: Path(path).with_name(f"{name}.csv") for name in ("output", "summary")}
    result = standtotals(
        RasterInput(str(path)),
        MapArea(mask_raster=mask),
        design or Design(),
        stands=stands,
        **{name: TableOutput(str(file), "CSV") for name, file in tables.items()},
        **{"unit": "auto", "surveyed_per_area": False, **others},
    )
    return {**result, **{name: pd.read_csv(file) for name, file in tables.items()}}


def status_of(path):
    """A map without the band has only mapped and unobserved cells."""
    bands = read_bands(path)
    is_blank = np.isnan(next(iter(bands.values())))
    return bands.get("status", np.where(is_blank, Status.UNOBSERVED, Status.MAPPED))
