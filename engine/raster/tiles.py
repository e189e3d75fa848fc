"""The tile loop: every raster output is computed and written here."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Generator, Sequence
from functools import partial
from pathlib import Path

from ..runtime import feedback, staging
from ..runtime.threads import in_threads
from . import resume
from .cluster import Cluster
from .geotiff import Band, GeoTiff
from .grid import Grid, Window
from .implied import GeoTiffWithImplied, Implied
from .layout import Layout, check_disk_space, check_grid_size
from .pair import GeoTiffPair
from .statistics import Statistics
from .work import Compute, Supply, Tile, Work

_MAX_WARNINGS = 20  # from the tiles of one raster


@staging.transaction()
def write_raster(
    path: str,
    grid: Grid,
    bands: Sequence[Band],
    work: Work | Compute,
    *,
    layers: int = 0,
    metadata: dict[str, str] | None = None,
    compress: bool = False,
    cluster: Cluster | None = None,
    fingerprint: Callable[[], str] | None = None,
    implied: Implied | None = None,
    last_band_path: str | None = None,
) -> list[Statistics]:
    """Computes the bands tile by tile, here or on a `cluster`, and writes them as a GeoTIFF.

    `layers` is how many values per cell the work reads. With a `fingerprint` of its inputs, a stopped run resumes.
    The last band is left out if it is everywhere what is `implied`, or goes to a file of its own at `last_band_path`.
    """
    check_grid_size(grid)
    if not isinstance(work, Work):
        work = Work(work)
    supply: Supply
    if cluster:
        supply, start = partial(cluster.tiles, staging.scratch_beside(path)), 0.0
    else:
        supply, start = _in_threads(work), work.preparing_share
        with feedback.step(0, start):
            work.prepare(grid.window)
    if fingerprint:
        supply = resume.resumable(supply, path, fingerprint)
    occupied = work.occupied() if work.occupied else [grid.window]
    layout = Layout.of(grid, occupied, len(bands), layers + len(bands), compress)
    check_disk_space(path, grid, layout)
    if layout.is_sparse:
        feedback.info(f"“{Path(path).name}” is mostly empty ground, so it is written as a sparse GeoTIFF.")
    file = GeoTiffWithImplied(path, implied) if implied else GeoTiff(path)
    if last_band_path:
        file = GeoTiffPair(path, last_band_path)
    with contextlib.closing(file), feedback.step(start, 1):
        file.create(grid, bands, metadata or {}, layout)
        with contextlib.closing(supply(layout.tiles)) as tiles:
            statistics = _write_tiles(file, tiles, layout.tiles, len(bands))
        file.finish(statistics)
    if fingerprint:
        resume.forget(path)
    return statistics


def _in_threads(work: Work) -> Supply:
    def supply(windows: list[Window]) -> Generator[Tile, None, None]:
        yield from in_threads(work.tile, windows, report=False)

    return supply


def _write_tiles(
    file: GeoTiff, tiles: Generator[Tile, None, None], windows: list[Window], bands: int
) -> list[Statistics]:
    statistics = [Statistics()] * bands
    heard: set[str] = set()
    for done, (tile, window) in enumerate(zip(tiles, windows), 1):
        file.write(window, tile.values)
        statistics = [so_far + own for so_far, own in zip(statistics, tile.statistics)]
        for text in tile.warnings:
            if len(heard) < _MAX_WARNINGS:
                heard.add(text)
                feedback.warn(text)
            elif text not in heard:
                feedback.warn(f"There are more warnings like these {_MAX_WARNINGS}, which are not shown.")
        feedback.progress(done / len(windows))
    return statistics
