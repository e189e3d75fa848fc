from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ...common.errors import InputError, listing
from ...common.inputs import Extent, RasterInput
from ...common.style import LayerStyle
from ..predictors.conditions import Conditions
from ..predictors.kinds.raster import band_sources
from ..predictors.recipe import Predictor
from ..predictors.stack import PredictorStack
from ..predictors.writing import write_predictors
from ..raster.area import common_bounds, extent_limit
from ..raster.reader import Raster
from ..runtime import staging
from ..runtime.job import job


@job()
def stack(
    rasters: Sequence[RasterInput],
    output: str,
    class_rasters: Sequence[RasterInput] = (),
    names: Sequence[str] = (),
    template: RasterInput | None = None,
    resolution: float | None = None,
    extent: Extent | None = None,
) -> dict[str, Any]:
    """Brings rasters' bands onto one grid, each with a name."""
    staging.claim(output)
    opened = [Raster(source) for source in [*rasters, *class_rasters]]
    own = [(raster, band) for raster in opened for band in raster.bands]
    repeats = Counter(band.name.casefold() for _, band in own)
    usual = [
        band.name if repeats[band.name.casefold()] == 1 else f"{raster.name}_{band.name}"
        for raster, band in own
    ]
    if names and len(names) != len(own):
        raise InputError(f"NAMES has {len(names)} names for {len(own)} bands: {listing(usual, 40)}.")
    final = dict(zip(own, names or usual))
    sources = []
    for raster in opened:
        is_classes = raster in opened[len(rasters) :]
        pairs = [
            (band, Predictor(final[raster, band], "", "raster", is_classes or band.is_classes))
            for band in raster.bands
        ]
        sources += band_sources(raster, pairs, Conditions.of_raster(raster))
    leaders = [Raster(template)] if template else opened
    reference = min(leaders[: len(rasters)], key=lambda raster: round(raster.grid.cell_size, 1)).grid
    limits = [
        *extent_limit(extent, reference.crs),
        *((item.name, item.grid.bounds, item.grid.crs) for item in leaders),
    ]
    grid = reference.covering(common_bounds(limits, reference.crs), resolution)
    tagged = [raster.metadata for raster in opened if "SENSOR" in raster.metadata]
    write_predictors(
        output,
        grid,
        PredictorStack(sources, list(final.values())),
        units={name: band.unit for (_, band), name in final.items()},
        metadata=tagged[0] if len(tagged) == 1 else None,
    )
    return {"styles": {"output": LayerStyle("Stack", is_grey=True)}}
