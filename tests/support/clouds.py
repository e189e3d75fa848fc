"""Small point clouds with known answers. Places are metres east and south of the rasters' north-west corner."""

import laspy
import numpy as np
from osgeo import osr

from .files import CRS, NORTH, WEST

US_FOOT = 1200 / 3937
# Of `orchard`.
TREES_HA, TOP, CROWN_RADIUS, PULSES = 625, 18, 1.6, 8


def reference(crs):
    result = osr.SpatialReference()
    result.SetFromUserInput(crs)
    result.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return result


def write_las(path, x, y, z, crs=CRS, point_format=6, records=(), scale=0.001, **fields):
    """In the CRS's own coordinates."""
    header = laspy.LasHeader(version="1.4" if point_format >= 6 else "1.2", point_format=point_format)
    header.scales, header.offsets = np.full(3, scale), np.floor([np.min(x), np.min(y), 0])
    if crs:
        header.vlrs.append(laspy.vlrs.known.WktCoordinateSystemVlr(reference(crs).ExportToWkt()))
    header.vlrs.extend(records)
    cloud = laspy.LasData(header)
    cloud.x, cloud.y, cloud.z = np.asarray(x), np.asarray(y), np.asarray(z)
    for name, values in fields.items():
        cloud[name] = np.asarray(values).astype(np.uint16 if name == "intensity" else np.uint8)
    cloud.write(str(path))
    return str(path)


def make_cloud(path, east, south, z, crs=CRS, unit=1.0, **settings):
    return write_las(
        path, (WEST + np.array(east)) / unit, (NORTH - np.array(south)) / unit, z, crs, **settings
    )


def geo_keys(keys):
    """A record of GeoTIFF keys, from their values by id."""
    rows = [[1, 1, 0, len(keys)], *([key, 0, 1, value] for key, value in keys.items())]
    return laspy.VLR("LASF_Projection", 34735, record_data=np.array(rows, "<u2").tobytes())


def orchard(width=40, depth=None, seed=0):
    """East, south, height and class of pulses on pointed crowns 4 m apart, which cover half the ground."""
    size = np.array([[width], [depth or width]])
    east, south = (
        np.random.default_rng(seed).uniform(0.005, size - 0.005, (2, int(size.prod() * PULSES))).round(3)
    )
    away = np.hypot(east % 4 - 2, south % 4 - 2)
    is_crown = away < CROWN_RADIUS
    return east, south, np.where(is_crown, TOP - 3 * away, 0), np.where(is_crown, 5, 2)
