from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ...common.errors import InputError, listing
from ...common.inputs import Applying, Candidates, Deliverables, Plots, Sources, Training
from .. import feedback, staging
from ..field.plots import read_plots
from ..field.table import find_name
from ..field.target import read_target
from ..fitting.methods import with_preset
from ..fitting.sample import gather
from ..mapping import mapped_places, write_map
from ..predictors.catalogue import Catalogue, pick
from ..predictors.extraction import extract_at
from ..raster.area import Area
from ..raster.cluster import connected
from ..raster.tiles import check_raster_path
from ..report.inputs import describe_area, describe_plots
from ..training import claim_deliverables, train_and_report


@staging.transaction()
def mapstock(
    plots: Plots,
    sources: Sources,
    candidates: Candidates,
    training: Training,
    applying: Applying,
    deliverables: Deliverables,
    output: str,
    predictors: Sequence[str] = (),
) -> dict[str, Any]:
    check_raster_path(output)
    staging.claim(output)
    claim_deliverables(deliverables)
    training, map_area = with_preset(training), applying.map_area
    if applying.scheduler:
        with connected(applying.scheduler):  # a wrong address should not wait until after training
            feedback.info(f"The scheduler at {applying.scheduler} answers.")
    dropped, footprints = read_plots(plots)
    stated = footprints
    if area_field := training.quantity.area_field:
        stated = replace(footprints, areas=dropped.table.numbers(area_field) * 10_000)
    target, observed = read_target(dropped, training.quantity, stated.areas)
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
    sample = gather(dropped, target, observed, extraction.recipes, extraction.columns, stated, training)
    inputs = [*describe_plots(plots, dropped.table), *catalogue.describe(), *describe_area(map_area)]
    domain = (
        partial(mapped_places, catalogue, catalogue.sources(chosen, {}), map_area, sample.space)
        if sample.space
        else None
    )
    with feedback.step(0.1, 0.5):
        fitted, result = train_and_report(sample, dropped, training, inputs, deliverables, domain)
    with feedback.step(0.5, 1):
        applying = replace(applying, resolution=extraction.recipes.cell_size)
        result["looks"]["output"] = write_map(output, fitted, catalogue, applying)
    return result
