"""LAS, LAZ and COPC files: their CRS, their units and their points."""

from __future__ import annotations

import contextlib
import struct
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import laspy
import lazrs
import numpy as np

from ...common.errors import InputError
from ...common.inputs import Clouds
from ...common.units import factor
from .. import geo
from ..geo import osr
from ..runtime import staging

SUFFIXES = (".las", ".laz")
_CHUNK_POINTS, _FIRST_POINTS = 1_000_000, 100
_PROJECTED_KEY, _LINEAR_UNIT_KEY, _VERTICAL_KEY, _VERTICAL_UNIT_KEY = 3072, 3076, 4096, 4099  # of GeoTIFF
_UNITS = {9001: 1.0, 9002: factor("feet", "m"), 9003: factor("us_feet", "m")}  # in metres, by EPSG code
_CHOSEN_UNITS = {"metres": 1.0, "feet": factor("feet", "m")}
_SAME_UNIT = 0.01  # metres: it tells a foot from a metre, and not one kind of foot from another
_MAX_COORDINATE = 1e8  # metres: more than twice around the Earth
_READ_ERRORS = (laspy.LaspyException, lazrs.LazrsError, ValueError, struct.error, OverflowError, EOFError)


class CloudFile:
    """`unit` and `z_unit` are the metres in a unit of its coordinates. `bounds` are in metres."""

    def __init__(self, path: Path, crs: str, z_unit: str) -> None:
        self.path = path
        with self._opened() as reader:
            self.header = header = reader.header
        own, z_metres = _stated_crs(header)
        if not (crs or own):
            raise InputError(f"“{path.name}” has no CRS that can be read. Give it in CLOUD_CRS.")
        reference = geo.spatial_reference(crs or own).Clone()
        if reference.IsCompound():
            z_metres = reference.GetTargetLinearUnits("VERT_CS")
            reference.StripVertical()
        if reference.IsGeographic() or reference.IsGeocentric():
            raise InputError(f"“{path.name}” is not in a projected CRS. Reproject it, or set CLOUD_CRS.")
        self.crs, self.unit = geo.wkt_of(reference), reference.GetLinearUnits()
        self.z_unit = _CHOSEN_UNITS.get(z_unit) or z_metres or self.unit
        self.bounds = np.append(header.mins[:2], header.maxs[:2]) * self.unit
        if not np.abs(self.bounds).max() < _MAX_COORDINATE:
            raise self.damaged("its header has impossible bounds")

    def damaged(self, cause: object) -> InputError:
        return InputError(f"“{self.path}” is truncated or damaged ({cause}). Copy or download it again.")

    @contextlib.contextmanager
    def _opened(self, fields: Any = None, backend: Any = None) -> Iterator[Any]:
        selection = fields or laspy.DecompressionSelection.all()
        try:
            with laspy.open(self.path, laz_backend=backend, decompression_selection=selection) as reader:
                yield reader
        except _READ_ERRORS as error:
            raise self.damaged(error) from error

    @cached_property
    def has_intensity(self) -> bool:
        """Its first few points mostly tell."""
        with self._opened(backend=laspy.LazBackend.Lazrs) as reader:  # the parallel one unpacks whole chunks
            if reader.read_points(_FIRST_POINTS).intensity.any():
                return True
        return any(chunk.intensity.any() for chunk in self.chunks())

    def chunks(self, all_fields: bool = False) -> Iterator[Any]:
        """Unless `all_fields`, LAZ 1.4 skips what we do not use, such as colours and times."""
        kinds = laspy.DecompressionSelection
        used = kinds.base() | kinds.Z | kinds.CLASSIFICATION | kinds.FLAGS | kinds.INTENSITY
        left = self.header.point_count
        with self._opened(None if all_fields else used) as reader:
            while left:
                chunk = reader.read_points(_CHUNK_POINTS)
                if len(chunk) < min(left, _CHUNK_POINTS):
                    raise self.damaged("it has fewer points than its header says")
                left -= len(chunk)
                yield chunk


def chunks_of(files: list[CloudFile], all_fields: bool = False) -> Iterator[tuple[CloudFile, Any]]:
    return ((file, chunk) for file in files for chunk in file.chunks(all_fields))


def _stated_crs(header: Any) -> tuple[str, float | None]:
    """The CRS, and the metres in a unit of height where GeoTIFF keys give that."""
    records = [*header.vlrs, *(header.evlrs or [])]
    reference = osr.SpatialReference()
    texts = [
        record.string for record in records if isinstance(record, laspy.vlrs.known.WktCoordinateSystemVlr)
    ]
    for text in texts:
        with contextlib.suppress(RuntimeError):
            if not reference.ImportFromWkt(text):
                return geo.wkt_of(reference), None
    keys = {key.id: key.value_offset for record in records for key in getattr(record, "geo_keys", [])}
    z_metres = _UNITS.get(keys.get(_VERTICAL_UNIT_KEY, 0))
    with contextlib.suppress(RuntimeError, KeyError):
        reference.ImportFromEPSG(keys[_VERTICAL_KEY])
        z_metres = z_metres or reference.GetTargetLinearUnits("VERT_CS")
    try:
        reference.ImportFromEPSG(keys[_PROJECTED_KEY])
    except (RuntimeError, KeyError):
        return "", z_metres
    unit = _UNITS.get(keys.get(_LINEAR_UNIT_KEY, 0))
    if unit and abs(unit - reference.GetLinearUnits()) > _SAME_UNIT:
        reference.SetLinearUnitsAndUpdateParameters("metre" if unit == 1 else "foot", unit)
    return geo.wkt_of(reference), z_metres


def _files_at(text: str) -> list[Path]:
    """The file itself, or a folder's clouds."""
    path = Path(text).resolve()
    found = [file for file in path.glob("*") if file.suffix.lower() in SUFFIXES] if path.is_dir() else [path]
    if not found or not path.exists():
        raise InputError(f"There is no LAS or LAZ file at “{text}”.")
    return found


def open_files(settings: Clouds) -> list[CloudFile]:
    """Those that have points. They must share one CRS."""
    crs_of = {path: "" for text in settings.point_clouds for path in _files_at(text)}
    crs_of.update({path: crs for text, crs in settings.point_cloud_layers for path in _files_at(text)})
    # QGIS leaves a COPC copy beside each file that it loads.
    copies = {path.with_suffix(".copc.laz") for path in crs_of}
    paths = sorted(set(crs_of) - copies)
    if not paths:
        raise InputError("Give POINT_CLOUDS or POINT_CLOUD_LAYERS.")
    staging.protect(*map(str, paths))
    opened = (CloudFile(path, settings.cloud_crs or crs_of[path], settings.z_unit) for path in paths)
    files = [file for file in opened if file.header.point_count]
    if not files:
        raise InputError(f"“{paths[0].name}” has no points.")
    for file in files:
        if not geo.same_crs(file.crs, files[0].crs):
            raise InputError(
                f"“{file.path.name}” is in {geo.crs_name(file.crs)} and “{files[0].path.name}” in "
                f"{geo.crs_name(files[0].crs)}. Reproject one or, if they are the same, set CLOUD_CRS."
            )
    return files
