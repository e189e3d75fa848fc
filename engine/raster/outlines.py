"""What a map records of its mask and its area. A cell's share cannot say on which side of a border a stand lies."""

from __future__ import annotations

import base64
import zlib
from typing import Any, NamedTuple

import numpy as np

from ...common.status import GROUND_BANDS, STATUS_BAND
from ..geo import ogr, shapes
from .geotiff import Band
from .grid import Grid
from .reader import BandInfo, Raster

_MASKED, _CELLS = "FS_MASKED", "CELLS"
# Our own limits.
_MAX_BYTES = 128 * 2**20  # of WKB for one layer: 8 million vertices
_MAX_COORDINATE = 1e10


class Outlines(NamedTuple):
    """Polygons in the map's CRS; none for what was not given."""

    forest: list[Any]
    area: list[Any]
    extent: list[Any]


def status_band(has_mask: bool, outlines: Outlines, grid: Grid) -> Band:
    layers = {name.upper(): _as_wkb(polygons) for name, polygons in outlines._asdict().items()}
    private = {}
    if any(outlines) and max(map(len, layers.values())) <= _MAX_BYTES:
        private = {name: base64.b64encode(zlib.compress(wkb, 1)).decode() for name, wkb in layers.items()}
        private[_CELLS] = " ".join(str(float(number)) for number in grid.transform)
    return Band(STATUS_BAND, metadata={_MASKED: "YES" if has_mask else "NO"}, private=private)


def ground_bands(raster: Raster) -> dict[str, BandInfo]:
    """Those of a map's bands that say what ground counts, by name."""
    return {band.name: band for band in raster.bands[1:] if band.name in GROUND_BANDS}


def copied_band(raster: Raster, band: BandInfo) -> Band:
    """One of `ground_bands`, for another map on the same grid."""
    metadata = {key: value for key, value in band.metadata.items() if key == _MASKED}
    return Band(band.name, metadata=metadata, private=raster.private_metadata(band))


def was_masked(status: BandInfo) -> bool:
    return status.metadata.get(_MASKED) != "NO"  # in 0.1.0, only masked maps had a status


def read_outlines(raster: Raster, status: BandInfo) -> Outlines | None:
    """None if there are none, if they are damaged, or if the map was since moved to other cells."""
    private = raster.private_metadata(status)
    try:
        transform = tuple(map(float, private[_CELLS].split()))
        is_sound = (np.abs(transform) < _MAX_COORDINATE).all()
        if not is_sound or Grid(raster.grid.crs, transform, 1, 1).offset_in(raster.grid) is None:
            return None
        return Outlines(*(_polygons_in(private[name.upper()]) for name in Outlines._fields))
    except (KeyError, ValueError, RuntimeError, zlib.error):
        return None


def _as_wkb(polygons: list[Any]) -> bytes:
    collection = ogr.Geometry(ogr.wkbGeometryCollection)
    for polygon in polygons:
        collection.AddGeometry(shapes.polygonal(polygon))
    return bytes(collection.ExportToWkb(ogr.wkbNDR))


def _polygons_in(text: str) -> list[Any]:
    unpacker = zlib.decompressobj()
    wkb = unpacker.decompress(base64.b64decode(text), _MAX_BYTES + 1)
    collection = ogr.CreateGeometryFromWkb(wkb) if unpacker.eof else None
    if collection is None or collection.GetGeometryType() != ogr.wkbGeometryCollection:
        raise ValueError("the outlines are no collection")
    polygons = [shapes.polygonal(member.Clone()) for member in collection]
    for polygon in polygons:
        is_near = polygon.IsEmpty() or max(map(abs, polygon.GetEnvelope())) < _MAX_COORDINATE
        if not (is_near and np.isfinite(polygon.GetArea())):
            raise ValueError("an outline has impossible coordinates")
    return [shapes.repaired(polygon) for polygon in polygons]
