"""GDAL, set up once; coordinate systems; and true distances on the ground."""

from .bindings import gdal, memory_dataset, ogr, osr
from .coordinates import Bounds, bounds_of, describe_bounds, sites, transform, transform_bounds
from .crs import check_is_wkt, crs_name, same_crs, spatial_reference, wkt_of
from .ellipsoid import geocentric, ground_axes, latitudes, short_step, spanned
from .operations import Operations, operations_in_force, using_operations

__all__ = [
    "Bounds",
    "Operations",
    "bounds_of",
    "check_is_wkt",
    "crs_name",
    "describe_bounds",
    "gdal",
    "geocentric",
    "ground_axes",
    "latitudes",
    "memory_dataset",
    "ogr",
    "operations_in_force",
    "osr",
    "same_crs",
    "short_step",
    "sites",
    "spanned",
    "spatial_reference",
    "transform",
    "transform_bounds",
    "using_operations",
    "wkt_of",
]
