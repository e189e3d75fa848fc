from __future__ import annotations

from typing import Any

from ...common.inputs import Candidates, Look, Plots, Sources, TableOutput
from .. import feedback, staging
from ..field.plots import read_plots
from ..field.writing import write_table
from ..predictors.catalogue import Catalogue
from ..predictors.extraction import extract_at, extracted_table
from ..predictors.storage import save_recipes


@staging.transaction()
def extract(
    plots: Plots,
    sources: Sources,
    candidates: Candidates,
    output: TableOutput,
    recipes: str | None = None,
    dropped: TableOutput | None = None,
) -> dict[str, Any]:
    staging.claim(output.path, recipes, dropped.path if dropped else None)
    left_out, footprints = read_plots(plots)
    catalogue = Catalogue(sources)
    predictors = catalogue.candidates(candidates)
    with feedback.step(0, 0.9, "Extracting predictors"):
        extraction = extract_at(left_out, footprints, catalogue, predictors, candidates, plots.min_observed)
    left_out.announce()
    feedback.info(f"Extracted {len(predictors)} predictors at {len(left_out.kept):,} plots.")
    write_table(extracted_table(left_out, footprints, extraction), output)
    if recipes:
        save_recipes(extraction.recipes, recipes)
    if dropped:
        write_table(left_out.as_table(), dropped)
    return {"looks": {"output": Look(f"{left_out.table.name} with predictors")}}
