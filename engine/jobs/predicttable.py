from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...common.errors import listing
from ...common.inputs import ADD_RESIDUALS, LayerStyle, TableInput, TableOutput
from ...common.units import HECTARE
from ..inventory.plots import Plots
from ..modelling.encoding import model_values
from ..modelling.file import load_model
from ..runtime import feedback, staging
from ..runtime.job import job
from ..tables.points import read_located
from ..tables.writing import write_table


@job()
def predicttable(
    model: str,
    input: TableInput,
    output: TableOutput,
    band_map: Mapping[str, str] | None = None,
    area_field: str = "",
    add_residuals: bool = ADD_RESIDUALS,
    x_field: str = "",
    y_field: str = "",
    plots_crs: str = "",
) -> dict[str, Any]:
    """Adds a model's estimate, its interval and its applicability to each row of a table."""
    staging.claim(output.path)
    fitted = load_model(model)
    table = read_located(input, x_field, y_field, plots_crs)
    values = model_values(table, fitted.recipes, fitted.classes, band_map or {})
    plots = Plots.of_table(table, area_field)
    footprints = plots.footprints
    places = None
    if fitted.kriged and add_residuals and footprints.crs:
        places = fitted.kriged.space.places(footprints.centres, footprints.crs)
    elif fitted.kriged and add_residuals:
        feedback.warn(
            f"“{table.name}” has no coordinates, so the model's kriged residuals are not added and its "
            "intervals are wider. Give X_FIELD, Y_FIELD and PLOTS_CRS."
        )
    predicted = fitted.predict(values, places)
    if len(blank := np.flatnonzero(np.isnan(predicted))):
        feedback.warn(
            f"{len(blank):,} rows get no prediction, for a missing predictor or place, or a class that no plot "
            f"had: {listing(map(table.row_name, blank[:12]))}."
        )
    lower, upper = fitted.bounds(predicted, places is not None)
    columns = {"predicted": predicted, "lower": lower, "upper": upper, "applicable": fitted.applies(values)}
    if fitted.quantity.per_stand or area_field:
        columns["predicted_total"] = predicted * plots.areas / HECTARE / fitted.quantity.hectares
    write_table(table.with_columns(columns, "_input"), output)
    return {"styles": {"output": LayerStyle(f"{table.name}: predicted {fitted.quantity.label}")}}
