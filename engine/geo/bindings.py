"""GDAL's Python bindings, set up once for the whole engine."""

from __future__ import annotations

from typing import Any

from osgeo import gdal, ogr, osr

_BLOCK_CACHE_BYTES = 256 << 20  # GDAL's default is a share of all memory, which a large raster would fill

for _module in (gdal, ogr, osr):
    _module.UseExceptions()
gdal.SetCacheMax(_BLOCK_CACHE_BYTES)
gdal.SetConfigOption("CPL_VSIL_GZIP_WRITE_PROPERTIES", "NO")  # it would write a file beside the user's .gz
# GDAL 3.6 would make up the rest of a truncated JPEG.
gdal.SetConfigOption("GDAL_ERROR_ON_LIBJPEG_WARNING", "TRUE")


def memory_dataset() -> Any:
    """For vector layers. GDAL 3.11 renamed the driver."""
    return (ogr.GetDriverByName("MEM") or ogr.GetDriverByName("Memory")).CreateDataSource("")
