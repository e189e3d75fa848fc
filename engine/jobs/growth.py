from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ...common.inputs import Growing, Logger, Look, TableOutput
from .. import feedback, staging
from ..compute import in_threads
from ..field.table import Table
from ..field.writing import write_table
from ..models.shapley import shap_values
from ..report.sensors import write_growth_report
from ..sensors.series import read_series
from ..sensors.stems import fit_models, forward_folds, stem_cases

_EXPLAINED, _BACKGROUND = 200, 20


@staging.transaction()
def growth(
    logger: Logger,
    target: str,
    growing: Growing,
    output: TableOutput,
    importance: TableOutput | None = None,
    report: str | None = None,
) -> dict[str, Any]:
    staging.claim(output.path, importance.path if importance else None, report)
    series = read_series(logger, also=target).unrolled()
    cases = stem_cases(series, growing)
    folds = forward_folds(cases)
    with feedback.step(0, 0.75, "Training and validating"):
        ends = [*(cases.starts[fold[0]] for fold in folds), len(series.values)]
        *fitted, final = in_threads(lambda end: fit_models(cases, end, growing), ends)
    tested = np.concatenate(folds)
    changes = {
        name: np.concatenate([models[name](cases.windows[fold]) for models, fold in zip(fitted, folds)])
        for name in final
    }
    errors = {
        name: float(np.sqrt(np.mean((values - cases.changes[tested]) ** 2)))
        for name, values in changes.items()
    }
    feedback.info("RMSE: " + ", ".join(f"{name} {error:.4g}" for name, error in errors.items()) + ".")
    if errors["lstm"] >= min(errors["persistence"], errors["trend"]):
        feedback.warn(
            "The network does not beat persistence or a steady trend. Do not rely on its ranking of the drivers."
        )
    starts, sizes = cases.starts[tested], series.values[:, 0]
    forecasts = pd.DataFrame(
        {"time": series.times(starts + cases.ahead), "observed": sizes[starts + cases.ahead]}
    )
    for name, values in changes.items():
        forecasts["predicted" if name == "lstm" else name] = sizes[starts] + values
    write_table(Table("growth", forecasts), output)
    if importance or report:
        # A driver's whole window is swapped at once, so SHAP sees a case as the rows that its drivers come from.
        drivers = np.arange(len(cases.names))
        rows = np.tile(np.random.default_rng(growing.seed).permutation(len(cases.starts)), (len(drivers), 1))
        with feedback.step(0.75, 0.95, "Ranking the drivers"):
            effects, _ = shap_values(
                lambda mixed: final["lstm"](cases.windows[mixed, :, drivers[:, None]].transpose(1, 2, 0)),
                rows[:, :_EXPLAINED],
                rows[:, -_BACKGROUND:],
                growing.seed,
            )
    if importance:
        ranking = pd.DataFrame({"driver": cases.names, "mean_abs_shap": np.abs(effects).mean(axis=1)})
        write_table(Table("drivers", ranking.sort_values("mean_abs_shap", ascending=False)), importance)
    if report:
        write_growth_report(report, series, cases, forecasts, effects, rows[0, :_EXPLAINED], growing)
    looks = {
        "output": Look(f"{series.fields[0]}: forecasts"),
        "importance": Look(f"Drivers of {series.fields[0]}"),
    }
    figures = {
        "rmse": errors["lstm"],
        "persistence_rmse": errors["persistence"],
        "linear_rmse": errors["linear"],
    }
    return {**figures, "looks": looks}
