"""The predictors at places spread over the ground to be mapped. See docs/model-format.md."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import geo

_DIGITS = 7  # as in float32, from which the values come


@dataclass(frozen=True, eq=False)
class AreaSample:
    """Training compares its plots with it, and a model knows its own sources again by it."""

    crs: str
    points: np.ndarray  # in an order of which any first part is spread over the whole ground
    area: float | None  # m² of the circle around each; None for its cell
    columns: dict[str, np.ndarray]  # numbers, or labels of classes
    is_plots: bool = False  # for a model of a table, whose area nobody sampled

    def __len__(self) -> int:
        return len(self.points)

    def as_data(self, names: Sequence[str]) -> dict[str, Any]:
        """With the columns of those predictors."""
        columns = {name: _as_list(self.columns[name]) for name in names if name in self.columns}
        return {**vars(self), "points": self.points.tolist(), "columns": columns}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> AreaSample:
        """Raises one of Python's usual errors if it is malformed."""
        geo.check_is_wkt(data["crs"])
        points, area = np.array(data["points"], float), data["area"]
        columns = {name: _as_column(cells) for name, cells in data["columns"].items()}
        is_sound = (
            points.shape[1:] == (2,) and np.isfinite(points).all() and (area is None or 0 < area < 1e12)
        )
        if not is_sound or any(column.shape != (len(points),) for column in columns.values()):
            raise ValueError("the sample of the area is malformed")
        return cls(data["crs"], points, area, columns, bool(data["is_plots"]))


def gaps_in(column: np.ndarray) -> np.ndarray:
    return column == "" if column.dtype == object else np.isnan(column)


def as_stored(column: np.ndarray) -> np.ndarray:
    """As it would come back from a file, so that a job gives the same in one step as in three."""
    return _as_column(_as_list(column))


def _as_list(column: np.ndarray) -> list[Any]:
    if column.dtype == object:
        return column.tolist()
    return [float(f"{value:.{_DIGITS}g}") if math.isfinite(value) else None for value in column.tolist()]


def _as_column(cells: list[Any]) -> np.ndarray:
    return np.array(cells, object if all(isinstance(cell, str) for cell in cells) else float)
