from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...common.errors import InputError, listing
from ...common.inputs import Candidates, MapArea, Plots, Sources, Training
from .. import feedback, staging
from ..field.plots import read_plots
from ..field.table import find_name
from ..field.target import read_target
from ..mapping import write_map
from ..models.sample import gather
from ..predictors.catalogue import Catalogue, pick
from ..predictors.extraction import extract_at
from ..raster.area import Area
from ..raster.tiles import check_raster_path
from ..report.inputs import describe_area, describe_plots
from ..training import train_and_report


@staging.transaction()
def mapstock(
    plots: Plots,
    sources: Sources,
    candidates: Candidates,
    training: Training,
    map_area: MapArea,
    output: str,
    predictors: Sequence[str] = (),
    model: str | None = None,
    report: str | None = None,
) -> dict[str, Any]:
    check_raster_path(output)
    staging.claim(output, model, report)
    dropped, footprints = read_plots(plots)
    target, observed = read_target(dropped, training, footprints.areas)
    catalogue = Catalogue(sources)
    Area(map_area, catalogue.reference().crs)  # a bad mask should not wait until after training
    chosen = catalogue.candidates(candidates)
    names = [predictor.name for predictor in chosen]
    if unmappable := [
        name for name in predictors if not find_name(name, names) and find_name(name, dropped.table.fields)
    ]:
        raise InputError(
            f"{listing(unmappable)} cannot be mapped: only the plots have it, and no raster or polygon field. "
            "Leave it out of PREDICTORS, or use Extract predictors, Train model and Predict table."
        )
    if predictors:
        wanted = pick(predictors, chosen, "PREDICTORS")
        chosen = [predictor for predictor in chosen if predictor in wanted]
    with feedback.step(0, 0.1, "Extracting predictors"):
        extraction = extract_at(dropped, footprints, catalogue, chosen, candidates, plots.min_observed)
    sample = gather(dropped, target, observed, extraction.recipes, extraction.columns, training)
    inputs = [*describe_plots(plots, dropped.table), *catalogue.describe(), *describe_area(map_area)]
    with feedback.step(0.1, 0.5):
        fitted, figures = train_and_report(sample, dropped, training, inputs, model, report)
    with feedback.step(0.5, 1, "Mapping"):
        look = write_map(output, fitted, catalogue, {}, map_area, extraction.recipes.cell_size)
    return {**figures, "looks": {"output": look}}
