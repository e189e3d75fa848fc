"""Writes predictors as a raster, by the same sources that compute them for models."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ...common.errors import InputError
from ..raster.grid import Grid, Window
from ..raster.tiles import Band, Supply, write_raster
from .source import Source


def write_predictors(
    path: str,
    grid: Grid,
    sources: Sequence[Source],
    *,
    order: Sequence[str] = (),
    units: Mapping[str, str] | None = None,
    metadata: dict[str, str] | None = None,
    supply: Supply | None = None,
) -> None:
    predictors = [predictor for source in sources for predictor in source.predictors]
    names = [predictor.name for predictor in predictors]
    if twins := [name for name in names if [other.casefold() for other in names].count(name.casefold()) > 1]:
        raise InputError(f"Two output bands would both be called “{twins[0]}”. Give each its own name.")
    places = [names.index(name) for name in order or names]
    bands = [
        Band(names[place], (units or {}).get(names[place], ""), predictors[place].is_classes)
        for place in places
    ]

    def compute(window: Window) -> np.ndarray:
        parts = [source.on_cells(grid, window) for source in sources]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)[places]

    write_raster(
        path,
        grid,
        bands,
        compute,
        layers=sum(source.layers for source in sources),
        metadata=metadata,
        supply=supply,
    )
