"""The errors of one attribute's figures, from its validated plots."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...common.errors import listing
from ...common.inputs import Design
from ..inventory.quantity import Quantity
from ..raster.polygons import Polygons
from ..runtime import feedback
from ..tables.table import Table
from .design import SamplePlots
from .estimator import Correction
from .figures import Figures, estimable_hectares
from .forest import ForestMap

_ASSISTED = ("estimate", "standard_error", "lower", "upper")


class Errors(NamedTuple):
    stands: pd.DataFrame  # further columns for the rows of `Figures.stands`
    overview: pd.DataFrame  # and for those of `Figures.overview`
    total: dict[str, float]  # the model-assisted total, if a design is stated
    notes: list[str]  # how the errors came about, or why there are none


def errors_of(
    validated: Table,
    design: Design,
    forest: ForestMap,
    polygons: Polygons | None,
    groups: np.ndarray | None,
    figures: Figures,
    target: Quantity,
) -> Errors:
    plots = SamplePlots(validated, forest, polygons)
    stands, overview = pd.DataFrame(index=figures.stands.index), pd.DataFrame(index=figures.overview.index)
    if polygons:
        stands["in_training"] = np.isin(np.arange(len(stands)), plots.stands)
    if design.design == "unknown":
        return Errors(stands, overview, {}, [])
    plots.check_quantity(target, Quantity.of_band(forest.raster, forest.band))
    total, notes = _assisted(plots, design, groups, figures.overview, target)
    overview.loc[overview.index[-1], list(total)] = list(total.values())
    return Errors(stands, overview, total, notes)


def _assisted(
    plots: SamplePlots, design: Design, groups: np.ndarray | None, overview: pd.DataFrame, target: Quantity
) -> tuple[dict[str, float], list[str]]:
    """The model-assisted total, and what the log and the report say about it."""
    total = overview.total_expanded.iloc[-1]
    if np.isnan(total):
        note = "There is no model-assisted estimate, since there is no total for it to correct."
        feedback.info(note)
        return dict.fromkeys(_ASSISTED, np.nan), [note]
    *of_groups, hectares = estimable_hectares(overview)
    if design.design == "stratified":
        found = plots.corrections(design, groups, dict(zip(overview.group, of_groups)))
    else:
        found = plots.corrections(design, None, {"the forest": hectares})

    def corrected(correction: Correction) -> dict[str, float]:
        size = hectares / target.hectares
        estimate, margin = total + size * correction.shift, size * correction.margin
        return dict(
            zip(_ASSISTED, [estimate, size * correction.variance**0.5, estimate - margin, estimate + margin])
        )

    notes = found.notes
    for note in notes:
        feedback.info(note)
    if found.with_outliers:
        other = corrected(found.with_outliers)
        feedback.warn(
            f"The estimate leaves out the plots that are marked as outliers: {listing(found.outliers)}. With them it "
            f"is {other['estimate']:,.0f} {target.total_label}, with a standard error of "
            f"{other['standard_error']:,.0f}. If their values are right, quote that."
        )
    return corrected(found.main), notes
