from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...common.errors import InputError, listing
from ...common.inputs import Candidates, Deliverables, MapOptions, PlotsInput, Sources, Training
from ..inventory.plots import Plots
from ..inventory.targets import read_targets
from ..modelling.gathering import gather
from ..modelling.mapping import write_map
from ..modelling.presets import with_preset
from ..modelling.scene import Scene
from ..predictors.area_sampling import mappable
from ..predictors.candidates import candidates_of
from ..predictors.catalogue import Catalogue
from ..predictors.extraction import extract_at, ground_to_map, with_area_sample
from ..predictors.recipe import pick
from ..raster.cluster import connected
from ..raster.layout import check_grid_size
from ..report.inputs import describe_area, describe_plots
from ..runtime import feedback, staging
from ..runtime.job import job
from ..tables.table import find_name
from .deliverables import claim_deliverables, train_and_report


@job()
def mapstock(
    plots_input: PlotsInput,
    sources: Sources,
    candidates: Candidates,
    training: Training,
    map_options: MapOptions,
    deliverables: Deliverables,
    output: str,
    predictors: Sequence[str] = (),
) -> dict[str, Any]:
    """Goes from plots and sources to a validated model and its map."""
    staging.claim(output)
    claim_deliverables(deliverables)
    training, map_area = with_preset(training), map_options.map_area
    if map_options.scheduler:
        with connected(map_options.scheduler):  # a wrong address should not wait until after training
            feedback.info(f"The scheduler at {map_options.scheduler} answers.")
    plots = Plots.read(plots_input, training.target_input.area_field)
    targets = read_targets(plots, training.target_input)
    catalogue = Catalogue(sources)
    if predictors:  # any height metric may be named
        candidates = replace(candidates, metrics=replace(candidates.metrics, all_heights=True))
    chosen = candidates_of(catalogue, candidates)
    names = [predictor.name for predictor in chosen]
    if unmappable := [
        name for name in predictors if not find_name(name, names) and find_name(name, plots.table.fields)
    ]:
        raise InputError(
            f"{listing(unmappable)} cannot be mapped: only the plots have it, and no raster or polygon field. "
            "Leave it out of PREDICTORS, or use Extract predictors, Train model and Predict table."
        )
    if predictors:
        wanted = pick(predictors, chosen, "PREDICTORS")
        chosen = [predictor for predictor in chosen if predictor in wanted]
    with feedback.step(0, 0.05, "Extracting predictors"):
        extraction = extract_at(plots, catalogue, chosen, candidates, plots_input.min_observed)
    area, grid = ground_to_map(extraction, catalogue, map_area)
    check_grid_size(grid, mappable(extraction.stack, area, grid))
    with feedback.step(0.05, 0.1, "Sampling the area"):
        recipes = with_area_sample(extraction, catalogue, plots, area, grid)
    samples = gather(plots, targets, recipes, extraction.columns, training)
    inputs = [*describe_plots(plots_input, plots.table), *catalogue.describe(), *describe_area(map_area)]
    with feedback.step(0.1, 0.5):
        fitted, result = train_and_report(samples, plots, training, inputs, deliverables)
    with feedback.step(0.5, 1):
        map_options = replace(map_options, resolution=recipes.cell_size)
        result["styles"]["output"] = write_map(
            output, fitted, Scene(fitted, catalogue, map_options), map_options
        )
    return result
