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
_BLOCK, _MAX_BLOCK = 256, 1024  # cells along the side of the file's blocks
_TILE_VALUES = 96 * _BLOCK**2  # in one tile: 25 MB
_MAX_BLOCKS_ACROSS = 4
_CELL_BYTES, _INDEX_BYTES = (
    4,
    8,
)  # of a float32; and of a block's offset and size, which an absent block has too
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
        block = _BLOCK
        # Larger blocks keep the index smaller than the values.
        while whole.size / block**2 * _INDEX_BYTES > cells * _CELL_BYTES / 2 and block < _MAX_BLOCK:
            if block**2 * layers > _TILE_VALUES:
                break
            block *= 2
        tiles = occupied_tiles(whole, occupied, *(tile_shape(layers) if block == _BLOCK else (block, block)))
        return cls(tiles, block, _CELL_BYTES * sum(tile.size for tile in tiles) * bands, True, True)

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
