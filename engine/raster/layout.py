"""How a raster output is cut into tiles to compute and blocks to store, and whether it can be made at all."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from dataclasses import dataclass

from ...common.errors import InputError
from ..runtime import staging
from .grid import Grid, Window
from .sparse import cells_in, is_sparse, occupied_tiles

MAX_CELLS = 10**10  # that are occupied
MAX_SPAN = 10**12  # cells of the bounding box: 1,000 km by 1,000 km at 1 m
_BLOCK = 256  # cells along the side of the file's blocks
_SPARSE_BLOCKS = (128, 256, 512, 1024)
_TILE_VALUES = 96 * _BLOCK**2  # in one tile: 25 MB
_MAX_BLOCKS_ACROSS = 4
_CELL_BYTES = 4
_INDEX_BYTES = 12  # a block's offset and size in a BigTIFF, which an absent block has too
# Our own choices, for a sparse file: what it may take uncompressed, against the same cells together; and what the
# index of a compressed one may take, against its cells.
_MAX_BLOAT, _MAX_INDEX_SHARE = 1.85, 0.25
_CLASSIC_BYTES = 2 * 10**9  # GDAL's own margin below a classic TIFF's 4 GB


@dataclass(frozen=True)
class Layout:
    tiles: list[Window]
    block: int
    size: int  # bytes before compression
    is_compressed: bool
    # Most programs without GDAL cannot read a file that lacks blocks, so only a mostly empty one does.
    is_sparse: bool

    @classmethod
    def of(cls, grid: Grid, occupied: Sequence[Window], bands: int, layers: int, compress: bool) -> Layout:
        """`layers` is how many values per cell the work holds."""
        check_grid_size(grid, occupied)
        whole, cells = grid.window, cells_in(grid.window, occupied)
        if not is_sparse(whole, occupied):
            tiles = occupied_tiles(whole, occupied, *tile_shape(layers))
            return cls(
                tiles, _BLOCK, _CELL_BYTES * whole.size * bands, compress or cells < whole.size / 2, False
            )
        # A tile holds whole blocks, so large ones must fit in memory.
        sides = [side for side in _SPARSE_BLOCKS if side <= _BLOCK or side**2 * layers <= 4 * _TILE_VALUES]
        indexes = {side: _INDEX_BYTES * whole.size // side**2 for side in sides}
        sizes = {
            side: indexes[side] + _CELL_BYTES * side**2 * len(occupied_tiles(whole, occupied, side, side))
            for side in sides
        }
        block = min(sides, key=sizes.__getitem__)
        compress = compress or sizes[block] > _MAX_BLOAT * _CELL_BYTES * max(cells, _BLOCK**2)
        if compress:  # the empty part of a block then takes next to nothing
            fitting = (side for side in sides[1:] if indexes[side] <= _MAX_INDEX_SHARE * _CELL_BYTES * cells)
            block = next(fitting, sides[-1])
        tiles = occupied_tiles(whole, occupied, *(tile_shape(layers) if block <= _BLOCK else (block, block)))
        return cls(tiles, block, sizes[block] * bands, compress, True)

    @property
    def is_big(self) -> bool:
        return self.size > _CLASSIC_BYTES


def tile_shape(layers: int) -> tuple[int, int]:
    """Width and height of tiles for work that holds so many values per cell."""
    return _BLOCK * min(max(_TILE_VALUES // _BLOCK**2 // layers, 1), _MAX_BLOCKS_ACROSS), _BLOCK


def check_grid_size(grid: Grid, occupied: Sequence[Window] = ()) -> None:
    is_too_wide = grid.window.size > MAX_SPAN
    if is_too_wide or cells_in(grid.window, occupied) > MAX_CELLS:
        raise InputError(
            f"The output would be {grid.width:,} × {grid.height:,} cells; the limit is {MAX_CELLS:,} with data, "
            f"and {MAX_SPAN:,} in all. Choose a coarser cell size or a smaller area."
        )


def check_disk_space(path: str, grid: Grid, layout: Layout) -> None:
    """A compressed file's size cannot be known."""
    if not layout.is_compressed and layout.size > shutil.disk_usage(staging.stage(path).parent).free:
        raise InputError(
            f"“{path}” would take {layout.size / 1e9:,.1f} GB for {grid.width:,} × {grid.height:,} cells, which is "
            "more than its disk has free. Choose another disk, a coarser cell size or a smaller area."
        )
