"""Writes a cloud again, with our classes or heights and all else as it was."""

from __future__ import annotations

import copy
from pathlib import Path
from typing import Any

import laspy
import numpy as np

from ...common.errors import InputError
from .. import geo
from ..runtime import feedback, staging
from ..runtime.threads import prefetched
from .cloud import Cloud
from .files import SUFFIXES, chunks_of
from .store import (
    GROUND,
    GROUND_CLASS,
    HAS_HEIGHT,
    LOW_NOISE_CLASS,
    OUTLIER,
    WATER_CLASS,
    Z_TICKS,
    sort_chunk,
)

_UNCLASSIFIED = 1
_MAX_STORED = 2e9  # LAS keeps coordinates in 32 bits


def check_writable(cloud: Cloud, path: str) -> None:
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"End the name “{path}” with .laz or .las.")
    first = cloud.files[0]
    for file in cloud.files:
        if (file.header.point_format, file.z_unit) != (first.header.point_format, first.z_unit):
            raise InputError(
                f"“{file.path.name}” and “{first.path.name}” differ in point format or unit, and cannot be written as "
                "one file. Run each kind by itself."
            )


def _header_for(cloud: Cloud, as_heights: bool) -> tuple[Any, list[Any]]:
    """The output's header, and its extended variable-length records."""
    header = copy.deepcopy(cloud.files[0].header)
    evlrs = [record for record in header.evlrs or [] if record.user_id != "copc"]  # the output has no octree
    header.vlrs = [record for record in header.vlrs if record.user_id != "copc"]
    header.scales = np.min([file.header.scales for file in cloud.files], axis=0)
    if as_heights:
        header.offsets = _without_z(header.offsets)
    has_crs = any(record.user_id == "LASF_Projection" for record in [*header.vlrs, *evlrs])
    if cloud.settings.cloud_crs and not has_crs:
        stated = geo.spatial_reference(cloud.settings.cloud_crs).ExportToWkt()
        header.vlrs.append(laspy.vlrs.known.WktCoordinateSystemVlr(stated))
        header.global_encoding.wkt = header.version.minor >= 4
    return header, evlrs


def _without_z(offsets: np.ndarray) -> np.ndarray:
    return np.append(offsets[:2], 0.0)


def _reclassified(classification: Any, flags: np.ndarray) -> np.ndarray:
    classes = np.array(classification)
    classes[classes == GROUND_CLASS] = _UNCLASSIFIED
    classes[(flags & GROUND != 0) & (classes != WATER_CLASS)] = GROUND_CLASS
    classes[flags & OUTLIER != 0] = LOW_NOISE_CLASS
    return classes


def write_cloud(cloud: Cloud, path: str, as_heights: bool) -> None:
    """All its files as one. With `as_heights`, points that have no ground under them are left out."""
    header, evlrs = _header_for(cloud, as_heights)
    starts, done = dict(cloud.starts), 0
    with laspy.open(staging.stage(path), "w", header=header, encoding_errors="ignore") as writer:
        for file, chunk in prefetched(chunks_of(cloud.files, all_fields=True)):
            # The store holds a chunk's points by bucket; sorting it again tells where each went.
            records, _, places = sort_chunk(chunk, file)
            cloud.store.read(starts[file], records)
            starts[file] += len(records)
            records = records.take(places)
            if not cloud.is_normalised:
                chunk.classification = _reclassified(chunk.classification, records["flags"])
            if as_heights:
                chunk.offsets = _without_z(chunk.offsets)
                stored = np.round(records["height"] / (Z_TICKS * file.z_unit * chunk.scales[2]))
                chunk.Z = stored.clip(-_MAX_STORED, _MAX_STORED)
                if not cloud.is_normalised:
                    chunk = chunk[records["flags"] & HAS_HEIGHT != 0]
            if (chunk.scales != header.scales).any() or (chunk.offsets != header.offsets).any():
                chunk.change_scaling(header.scales, header.offsets)  # laspy 2.5.0 would shift the points
            writer.write_points(chunk)
            done += len(records)
            feedback.progress(done / cloud.store.size)
        if evlrs:
            writer.write_evlrs(laspy.vlrs.vlrlist.VLRList(evlrs))
