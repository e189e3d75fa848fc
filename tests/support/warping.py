"""GDAL's resampler, as the peer of ours."""

from osgeo import gdal


def gdal_warp(path, grid, method, **options):
    """A dataset in memory on the grid."""
    return gdal.Warp(
        "",
        path,
        format="MEM",
        dstSRS=grid.crs,
        outputBounds=grid.bounds,
        width=grid.width,
        height=grid.height,
        resampleAlg=method,
        **options,
    )
