"""GDAL's Python bindings, set up once for the whole engine."""

from __future__ import annotations

from typing import Any

from osgeo import gdal, ogr, osr

_BLOCK_CACHE_BYTES = 256 << 20  # GDAL's default is a share of all memory, which a large raster would fill

for _module in (gdal, ogr, osr):
    _module.UseExceptions()
gdal.SetCacheMax(_BLOCK_CACHE_BYTES)


def memory_dataset() -> Any:
    """For vector layers. GDAL 3.11 renamed the driver."""
    return (ogr.GetDriverByName("MEM") or ogr.GetDriverByName("Memory")).CreateDataSource("")
