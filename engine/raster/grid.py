"""Grids of cells, and windows on them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .. import geo

# Our own tolerances.
_ROUNDING = 1e-6  # of a cell: rounding in files' georeferencing
_MAX_MISALIGNMENT = 100 * _ROUNDING  # between grids whose cells coincide
_MAX_SCALE_ERROR = 0.02  # of a CRS that is true to scale
_SAME_CELL_SIZE = 0.002  # relative: ground size varies a little across a scene


class Window(NamedTuple):
    col: int
    row: int
    width: int
    height: int

    @classmethod
    def around(cls, bounds: geo.Bounds, margin: float = 0.0) -> Window:
        """The cells touched by bounds that are given in columns and rows."""
        if not all(map(math.isfinite, bounds)):
            return cls(0, 0, 0, 0)
        left, top, right, bottom = bounds
        col, row = math.floor(left - margin), math.floor(top - margin)
        return cls(col, row, math.floor(right + margin) + 1 - col, math.floor(bottom + margin) + 1 - row)

    @property
    def origin(self) -> tuple[int, int]:
        return self.col, self.row

    @property
    def size(self) -> int:
        return self.width * self.height

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    def holds(self, cells: np.ndarray) -> np.ndarray:
        """For cells given as column and row."""
        end = self.col + self.width, self.row + self.height
        return np.asarray(((cells >= self.origin) & (cells < end)).all(axis=1))

    def moved(self, cols: int, rows: int) -> Window:
        return self._replace(col=self.col + cols, row=self.row + rows)

    def grown(self, halo: int) -> Window:
        return Window(self.col - halo, self.row - halo, self.width + 2 * halo, self.height + 2 * halo)

    def overlap(self, other: Window) -> Window:
        col, row = max(self.col, other.col), max(self.row, other.row)
        right = min(self.col + self.width, other.col + other.width)
        bottom = min(self.row + self.height, other.row + other.height)
        return Window(col, row, max(right - col, 0), max(bottom - row, 0))

    def joined(self, other: Window) -> Window:
        """The box around both."""
        col, row = min(self.col, other.col), min(self.row, other.row)
        right = max(self.col + self.width, other.col + other.width)
        bottom = max(self.row + self.height, other.row + other.height)
        return Window(col, row, right - col, bottom - row)

    def within(self, outer: Window) -> tuple[slice, slice, slice]:
        """This window's part of an array of bands that covers `outer`."""
        row, col = self.row - outer.row, self.col - outer.col
        return slice(None), slice(row, row + self.height), slice(col, col + self.width)

    def tiles(self, width: int, height: int) -> list[Window]:
        return [
            Window(col, row, width, height).overlap(self)
            for row in range(self.row, self.row + self.height, height)
            for col in range(self.col, self.col + self.width, width)
        ]


@dataclass(frozen=True)
class Grid:
    crs: str
    transform: tuple[float, ...]  # in GDAL's order
    width: int
    height: int

    @property
    def window(self) -> Window:
        return Window(0, 0, self.width, self.height)

    @cached_property
    def axes(self) -> np.ndarray:
        """Turns a step in columns and rows into one in x and y."""
        _, x_per_col, x_per_row, _, y_per_col, y_per_row = self.transform
        return np.array([[x_per_col, x_per_row], [y_per_col, y_per_row]], dtype=float)

    @property
    def origin(self) -> tuple[float, float]:
        """The outer corner of the first cell."""
        x, _, _, y, _, _ = self.transform
        return x, y

    @cached_property
    def _inverse_axes(self) -> np.ndarray:
        return np.linalg.inv(self.axes)

    def to_world(self, cells: np.ndarray) -> np.ndarray:
        return _apply(self.axes, cells) + self.origin

    def to_cells(self, points: np.ndarray) -> np.ndarray:
        return _apply(self._inverse_axes, points - self.origin)

    def bounds_of(self, window: Window) -> geo.Bounds:
        corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * (window.width, window.height) + window.origin
        return geo.bounds_of(self.to_world(corners))

    @property
    def bounds(self) -> geo.Bounds:
        return self.bounds_of(self.window)

    @cached_property
    def cell_metres(self) -> float:
        """The side of a square with the ground area of the central cell."""
        centre = self.to_world(np.array([[self.width / 2, self.height / 2]]))
        return math.sqrt(abs(np.linalg.det(geo.ground_axes(centre, self.crs)[0] @ self.axes)))

    @cached_property
    def _nominal_size(self) -> float:
        return math.sqrt(abs(np.linalg.det(self.axes))) * geo.spatial_reference(self.crs).GetLinearUnits()

    @cached_property
    def is_true_to_scale(self) -> bool:
        """Whether the CRS's lengths are those on the ground, or near enough."""
        if geo.spatial_reference(self.crs).IsGeographic():
            return False
        error = abs(self._nominal_size / self.cell_metres - 1)
        # NaN is off the Earth, where the CRS's lengths are all there is.
        return math.isnan(error) or error <= _MAX_SCALE_ERROR

    @property
    def cell_size(self) -> float:
        """`cell_metres` as users know it: a 30 m grid is 30, not 30.012."""
        return round(self._nominal_size if self.is_true_to_scale else self.cell_metres, 9)

    def part(self, window: Window) -> Grid:
        x, y = self.to_world(np.array(window.origin)).tolist()
        _, x_per_col, x_per_row, _, y_per_col, y_per_row = self.transform
        return Grid(self.crs, (x, x_per_col, x_per_row, y, y_per_col, y_per_row), window.width, window.height)

    def window_over(self, bounds: geo.Bounds) -> Window:
        west, south, east, north = bounds
        corners = np.stack(np.meshgrid((west, east), (south, north)), axis=-1)
        return Window.around(geo.bounds_of(self.to_cells(corners)), -_ROUNDING)

    def offset_in(self, other: Grid) -> tuple[int, int] | None:
        """Where this grid starts on the other, if their cells coincide."""
        if not geo.same_crs(self.crs, other.crs):
            return None
        corners = np.array([[0, 0], [self.width, 0], [0, self.height]])
        shifts = other.to_cells(self.to_world(corners)) - corners
        col, row = np.round(shifts[0]).astype(np.int64).tolist()
        return (col, row) if np.abs(shifts - (col, row)).max() < _MAX_MISALIGNMENT else None

    def covering(self, bounds: geo.Bounds, cell_size: float | None = None) -> Grid:
        """A north-up grid over the bounds, in step with this one."""
        scale = cell_size / self.cell_size if cell_size else 1.0
        if abs(scale - 1) < _SAME_CELL_SIZE:
            scale = 1.0
        across, down = (np.hypot(*self.axes) * scale).round(12).tolist()
        left, _, _, top = self.bounds
        west, south, east, north = bounds
        first_col = math.floor((west - left) / across + _ROUNDING)
        first_row = math.floor((top - north) / down + _ROUNDING)
        width = math.ceil((east - left) / across - _ROUNDING) - first_col
        height = math.ceil((top - south) / down - _ROUNDING) - first_row
        transform = (left + first_col * across, across, 0.0, top - first_row * down, 0.0, -down)
        return Grid(self.crs, transform, max(width, 1), max(height, 1))


def _apply(matrix: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    # Not `@`: BLAS rounds differently for different array sizes, and tiles must agree to the bit.
    return vectors[..., :1] * matrix[:, 0] + vectors[..., 1:] * matrix[:, 1]
