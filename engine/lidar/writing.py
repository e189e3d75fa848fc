"""Writes a cloud again, with our classes or heights and all else as it was."""

from __future__ import annotations

import copy
from pathlib import Path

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


def write_cloud(cloud: Cloud, path: str, as_heights: bool) -> None:
    header = copy.deepcopy(cloud.files[0].header)
    evlrs = [record for record in header.evlrs or [] if record.user_id != "copc"]  # the output has no octree
    header.vlrs = [record for record in header.vlrs if record.user_id != "copc"]
    header.scales = np.min([file.header.scales for file in cloud.files], axis=0)
    if as_heights:
        header.offsets = header.offsets * [1, 1, 0]
    if cloud.settings.cloud_crs and not any(
        record.user_id == "LASF_Projection" for record in [*header.vlrs, *evlrs]
    ):
        stated = geo.spatial_reference(cloud.settings.cloud_crs).ExportToWkt()
        header.vlrs.append(laspy.vlrs.known.WktCoordinateSystemVlr(stated))
        header.global_encoding.wkt = header.version.minor >= 4
    starts, done = dict(cloud.starts), 0
    with laspy.open(staging.stage(path), "w", header=header, encoding_errors="ignore") as writer:
        for file, chunk in prefetched(chunks_of(cloud.files, is_whole=True)):
            records, _, places = sort_chunk(chunk, file)
            cloud.store.read(starts[file], records)
            starts[file] += len(records)
            records = records.take(places)
            if not cloud.is_normalised:
                classes = np.array(chunk.classification)
                classes[classes == GROUND_CLASS] = _UNCLASSIFIED
                classes[(records["flags"] & GROUND != 0) & (classes != WATER_CLASS)] = GROUND_CLASS
                classes[records["flags"] & OUTLIER != 0] = LOW_NOISE_CLASS
                chunk.classification = classes
            if as_heights:
                chunk.offsets = chunk.offsets * [1, 1, 0]
                chunk.Z = np.round(records["height"] / (Z_TICKS * file.z_unit * chunk.scales[2])).clip(
                    -2e9, 2e9
                )
                chunk = chunk if cloud.is_normalised else chunk[records["flags"] & HAS_HEIGHT != 0]
            if (chunk.scales != header.scales).any() or (chunk.offsets != header.offsets).any():
                chunk.change_scaling(header.scales, header.offsets)  # laspy 2.5.0 would shift the points
            writer.write_points(chunk)
            done += len(records)
            feedback.progress(done / cloud.store.size)
        if evlrs:
            writer.write_evlrs(laspy.vlrs.vlrlist.VLRList(evlrs))
