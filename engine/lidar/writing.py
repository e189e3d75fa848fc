"""Writes a cloud again, with our classes or heights and all else as it was."""

from __future__ import annotations

import copy
from pathlib import Path
from typing import Any

import laspy
import lazrs
import numpy as np

from ...common.errors import InputError
from .. import geo
from ..runtime import feedback, staging
from ..runtime.threads import prefetched
from .classes import GROUND_CLASS, LOW_NOISE_CLASS, UNCLASSIFIED_CLASS
from .cloud import Cloud
from .crs import same_unit, with_vertical_unit
from .files import SUFFIXES, CloudFile
from .points import DUPLICATE, GIVEN_GROUND, GROUND, HAS_HEIGHT, OUTLIER, Z_TICKS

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
    first = cloud.files[0]
    dropped = {"copc"} if first.is_as_stated else {"copc", "LASF_Projection", "liblas"}  # it has no octree
    evlrs = [record for record in header.evlrs or [] if record.user_id not in dropped]
    header.vlrs = [record for record in header.vlrs if record.user_id not in dropped]
    header.scales = np.min([file.header.scales for file in cloud.files], axis=0)
    if as_heights:
        header.offsets = _without_z(header.offsets)
    if not first.is_as_stated:  # the next tool must read it as we were told to
        reference = geo.spatial_reference(first.crs)
        is_implied = same_unit(first.z_unit, reference.GetLinearUnits())
        stated = reference.ExportToWkt() if is_implied else with_vertical_unit(first.crs, first.z_unit)
        header.vlrs.append(laspy.vlrs.known.WktCoordinateSystemVlr(stated))
        header.global_encoding.wkt = header.version.minor >= 4
    return header, evlrs


def _without_z(offsets: np.ndarray) -> np.ndarray:
    return np.append(offsets[:2], 0.0)


def _reclassified(classification: Any, flags: np.ndarray) -> np.ndarray:
    classes = np.array(classification)
    is_other_ground = (flags & GIVEN_GROUND != 0) & (classes != GROUND_CLASS)  # such as water and roads
    classes[classes == GROUND_CLASS] = UNCLASSIFIED_CLASS
    classes[(flags & GROUND != 0) & ~is_other_ground] = GROUND_CLASS
    classes[flags & OUTLIER != 0] = LOW_NOISE_CLASS
    return classes


def write_cloud(cloud: Cloud, path: str, as_heights: bool) -> None:
    """All its files as one, each point once. With `as_heights`, those with no ground under them are left out."""
    if cloud.originals is None:
        raise RuntimeError("Only a cloud that is opened to be rewritten can be")
    header, evlrs = _header_for(cloud, as_heights)
    chunks = (
        (_changed(cloud, header, as_heights, file, chunk, records), len(records))
        for file, chunk, records in cloud.originals.chunks(cloud.store)
    )
    staged, done = staging.stage(path), 0
    is_laz = staged.suffix.lower() == ".laz"
    try:
        # The file is ours to close, since laspy leaves it open after an error.
        with staged.open("wb") as stream:
            writer = laspy.LasWriter(stream, header, is_laz, closefd=False, encoding_errors="ignore")
            for chunk, count in prefetched(chunks):
                writer.write_points(chunk)
                done += count
                feedback.progress(done / cloud.store.size)
            if evlrs:
                writer.write_evlrs(laspy.vlrs.vlrlist.VLRList(evlrs))
            writer.close()
    except (OSError, lazrs.LazrsError) as error:
        raise InputError(
            f"Could not write “{staged.name}” in the folder “{Path(path).resolve().parent}” ({error}). "
            "Free some space there, or choose another disk."
        ) from error


def _changed(
    cloud: Cloud, header: Any, as_heights: bool, file: CloudFile, chunk: Any, records: np.ndarray
) -> Any:
    flags = np.ascontiguousarray(records["flags"])
    is_kept = flags & DUPLICATE == 0
    if not cloud.is_normalised:
        chunk.classification = _reclassified(chunk.classification, flags)
    if as_heights:
        chunk.offsets = _without_z(chunk.offsets)
        stored = np.round(records["height"] / (Z_TICKS * file.z_unit * chunk.scales[2]))
        chunk.Z = stored.clip(-_MAX_STORED, _MAX_STORED)
        if not cloud.is_normalised:
            is_kept &= flags & HAS_HEIGHT != 0
    if not is_kept.all():
        chunk = chunk[is_kept]
    if len(chunk) and ((chunk.scales != header.scales).any() or (chunk.offsets != header.offsets).any()):
        chunk.change_scaling(header.scales, header.offsets)  # laspy 2.5.0 would shift the points
    return chunk
