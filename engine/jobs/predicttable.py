from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...common.errors import InputError, listing
from ...common.inputs import Look, TableInput, TableOutput
from .. import feedback, staging
from ..field.plots import locate
from ..field.reading import read_table
from ..field.table import find_name
from ..field.writing import write_table
from ..models.encoding import as_values, table_columns
from ..models.file import load_model
from ..models.table_sample import plot_areas
from ..predictors.catalogue import renamed


@staging.transaction()
def predicttable(
    model: str,
    input: TableInput,
    output: TableOutput,
    band_map: Mapping[str, str] | None = None,
    area_field: str = "",
) -> dict[str, Any]:
    staging.claim(output.path)
    fitted = load_model(model)
    table = locate(read_table(input), input.x_field, input.y_field, "")
    predictors = fitted.recipes.predictors
    fields = list(renamed(predictors, band_map or {}).values())
    if missing := [name for name in fields if not find_name(name, table.fields)]:
        raise InputError(
            f"The model needs {listing(missing, 30)}, which “{table.name}” lacks. It has: "
            f"{listing(table.fields, 40)}. Run Extract predictors first, or pair the names in BAND_MAP."
        )
    predicted = fitted.predict(as_values(table_columns(table, predictors, fields), fitted.classes))
    if len(blank := np.flatnonzero(np.isnan(predicted))):
        feedback.warn(
            f"{len(blank):,} rows get no prediction, for a missing predictor or a class that no plot had: "
            f"{listing(map(table.row_name, blank[:12]))}."
        )
    columns = {"predicted": predicted}
    if fitted.target.per_stand or area_field:
        hectares = table.numbers(area_field) if area_field else plot_areas(table) / 10_000
        columns["predicted_total"] = predicted * hectares / fitted.target.hectares
    write_table(table.with_columns(columns, "_input"), output)
    return {"looks": {"output": Look(f"{table.name}: predicted {fitted.target.label}")}}
