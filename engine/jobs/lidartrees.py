from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ...common.errors import InputError, listing
from ...common.inputs import Clouds, LayerStyle, TableInput, TableOutput, TreeSearch
from .. import geo
from ..inventory.footprints import footprints_of
from ..lidar.cloud import Cloud
from ..lidar.crowns import PIECE, find_trees
from ..runtime import feedback, staging
from ..runtime.job import job
from ..runtime.threads import in_threads
from ..tables.points import locate, read_located
from ..tables.table import Table
from ..tables.writing import write_table

_MAX_TREES = 3_000_000


@job()
def lidartrees(
    clouds: Clouds,
    search: TreeSearch,
    tops: TableOutput,
    crowns: TableOutput | None = None,
    edited_tops: TableInput | None = None,
) -> dict[str, Any]:
    staging.claim(tops.path, crowns.path if crowns else None)
    cloud = Cloud(clouds)
    grid = cloud.grid(search.resolution)
    edited = read_located(edited_tops) if edited_tops else None
    places = (
        geo.transform(footprints_of(edited).centres, edited.crs, cloud.crs) if edited else np.empty((0, 2))
    )
    cells = np.floor(np.nan_to_num(grid.to_cells(places), nan=-1e9)).astype(np.int64) if edited else None
    with feedback.step(0, 0.3):
        cloud.prepare()
    pieces = [
        piece
        for piece in grid.window.tiles(PIECE, PIECE)
        if len(cloud.store.runs_in(np.multiply(grid.bounds_of(piece), cloud.unit)))
    ]
    stands, count = [], 0
    with feedback.step(0.3, 0.8, "Finding trees"):
        for stand in in_threads(
            lambda piece: find_trees(cloud, grid, piece, search, cells, bool(crowns)), pieces
        ):
            stands.append(stand)
            if (count := count + len(stand.heights)) > _MAX_TREES:
                raise InputError(
                    f"There are more trees than the limit of {_MAX_TREES:,}. Run fewer tiles at a time."
                )
    found, heights, areas, widths, given = (
        np.concatenate([getattr(stand, name) for stand in stands])
        for name in ("places", "heights", "areas", "widths", "given")
    )
    if not count:
        raise InputError(f"No tree was found in “{cloud.name}”. Check MIN_TREE_HEIGHT, and any EDITED_TOPS.")
    if edited and len(lost := np.setdiff1d(np.arange(len(edited)), given)):
        feedback.warn(
            f"{len(lost):,} tops lie outside the cloud: {listing(map(edited.row_name, lost[:100]))}."
        )
    x, y = (places[given] if edited else found).T
    sizes = {"height_m": heights.round(2), "crown_m": widths.round(2), "crown_m2": areas.round(2)}
    frame = pd.DataFrame({"tree_id": (given if edited else np.arange(count)) + 1, "x": x, "y": y, **sizes})
    feedback.info(
        f"{count:,} trees, on average {heights.mean():.1f} m tall with crowns {widths.mean():.1f} m wide."
    )
    write_table(locate(Table("tops", frame), "x", "y", cloud.crs), tops)
    if crowns:
        outlines = np.array([outline for stand in stands for outline in stand.crowns], object)
        write_table(Table("crowns", frame, outlines, cloud.crs), crowns)
    return {
        "styles": {
            "tops": LayerStyle(f"{cloud.name}: tree tops"),
            "crowns": LayerStyle(f"{cloud.name}: crowns"),
        }
    }
