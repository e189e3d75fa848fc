"""The job behind Tree tops and crowns."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ...common.cloud_inputs import Clouds, TreeSearch
from ...common.errors import InputError, listing
from ...common.inputs import TableInput, TableOutput
from ...common.style import LayerStyle
from .. import geo
from ..inventory.footprints import footprints_of
from ..lidar.cloud import Cloud
from ..lidar.crowns import PIECE, Trees, find_trees
from ..raster.grid import Grid
from ..raster.sparse import whole_tiles
from ..runtime import feedback, staging
from ..runtime.job import job
from ..runtime.threads import in_threads
from ..tables.points import locate, read_located
from ..tables.table import Table
from ..tables.writing import write_table

_MAX_TREES = 3_000_000
_OFF_THE_GRID = -1e9  # the column and row of a top that has no place in the cloud's CRS


@job()
def lidartrees(
    clouds: Clouds,
    search: TreeSearch,
    tops: TableOutput,
    crowns: TableOutput | None = None,
    edited_tops: TableInput | None = None,
) -> dict[str, Any]:
    """Writes a point for each tree and, if asked, its crown. Edited tops keep their places, and their order as ids."""
    staging.claim(tops.path, crowns.path if crowns else None)
    cloud = Cloud(clouds)
    grid = cloud.grid(search.resolution)
    edited = read_located(edited_tops) if edited_tops else None
    cells = None
    if edited:
        edited_places = geo.transform(footprints_of(edited).centres, edited.crs, cloud.crs)
        cells = np.floor(np.nan_to_num(grid.to_cells(edited_places), nan=_OFF_THE_GRID)).astype(np.int64)
    with feedback.step(0, 0.3):
        cloud.prepare()
    with feedback.step(0.3, 0.8, "Finding trees"):
        trees = _find_all(cloud, grid, search, cells, with_outlines=bool(crowns))
    if not len(trees.heights):
        raise InputError(f"No tree was found in “{cloud.name}”. Check MIN_TREE_HEIGHT, and any EDITED_TOPS.")
    if edited:
        _warn_of_lost_tops(edited, trees)
        numbers, places = trees.top_numbers, edited_places[trees.top_numbers]
    else:
        numbers, places = np.arange(len(trees.heights)), trees.places
    x, y = places.T
    sizes = {
        "height_m": trees.heights.round(2),
        "crown_m": trees.widths.round(2),
        "crown_m2": trees.areas.round(2),
    }
    frame = pd.DataFrame({"tree_id": numbers + 1, "x": x, "y": y, **sizes})
    feedback.info(
        f"{len(frame):,} trees, on average {trees.heights.mean():.1f} m tall "
        f"with crowns {trees.widths.mean():.1f} m wide."
    )
    write_table(locate(Table("tops", frame), "x", "y", cloud.crs), tops)
    if crowns:
        write_table(Table("crowns", frame, np.array(trees.outlines, object), cloud.crs), crowns)
    return {
        "styles": {
            "tops": LayerStyle(f"{cloud.name}: tree tops"),
            "crowns": LayerStyle(f"{cloud.name}: crowns"),
        }
    }


def _find_all(
    cloud: Cloud, grid: Grid, search: TreeSearch, tops: np.ndarray | None, with_outlines: bool
) -> Trees:
    pieces = [piece.overlap(grid.window) for piece in whole_tiles(grid.window, cloud.occupied(grid), PIECE)]
    found, count = [], 0
    for trees in in_threads(
        lambda piece: find_trees(cloud, grid, piece, search, tops, with_outlines), pieces
    ):
        found.append(trees)
        count += len(trees.heights)
        if count > _MAX_TREES:
            raise InputError(
                f"There are more trees than the limit of {_MAX_TREES:,}. Run fewer tiles at a time."
            )
    return Trees(
        places=np.concatenate([trees.places for trees in found]),
        heights=np.concatenate([trees.heights for trees in found]),
        areas=np.concatenate([trees.areas for trees in found]),
        outlines=[outline for trees in found for outline in trees.outlines],
        top_numbers=np.concatenate([trees.top_numbers for trees in found]),
    )


def _warn_of_lost_tops(edited: Table, trees: Trees) -> None:
    lost = np.setdiff1d(np.arange(len(edited)), trees.top_numbers)
    if len(lost):
        feedback.warn(f"{len(lost):,} tops lie outside the cloud: {listing(map(edited.row_name, lost))}.")
