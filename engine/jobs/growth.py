from __future__ import annotations

from typing import Any

from ...common.inputs import NO_REPORT, GrowthSettings, Logger, QualityControl, ReportOutput, TableOutput
from ...common.style import LayerStyle
from ..loggers.growth import Growth, model_growth, ranked_drivers
from ..loggers.series import read_series
from ..report.loggers.growth import write_growth_report
from ..runtime import feedback, staging
from ..runtime.job import job
from ..tables.table import Table
from ..tables.writing import write_table


@job()
def growth(
    logger: Logger,
    target: str,
    growth_settings: GrowthSettings,
    quality_control: QualityControl,
    output: TableOutput,
    importance: TableOutput | None = None,
    report: ReportOutput = NO_REPORT,
) -> dict[str, Any]:
    """Tests forecasts of a stem's change forward in time, and ranks its drivers."""
    staging.claim(output.path, importance.path if importance else None, *report.paths)
    logged = read_series(logger, first_field=target)
    with feedback.step(0, 0.95):
        modelled = model_growth(logged, growth_settings, quality_control, explain=bool(importance or report))
    results = write_growth(modelled, output, importance, "output")
    if report:
        write_growth_report(report, modelled)
    return results


def write_growth(
    modelled: Growth, forecasts: TableOutput | None, importance: TableOutput | None, forecasts_name: str
) -> dict[str, Any]:
    """`forecasts_name` is that output's name in the job."""
    if forecasts:
        write_table(Table("growth", modelled.forecasts), forecasts)
    if importance:
        write_table(Table("drivers", ranked_drivers(modelled.cases, modelled.effects)), importance)
    stem = modelled.logged.fields[0]
    return {
        "rmse": modelled.errors["predicted"].rmse,
        "model_used": modelled.model,
        "network_rmse": modelled.errors["network"].rmse if "network" in modelled.errors else None,
        "persistence_rmse": modelled.errors["persistence"].rmse,
        "linear_rmse": modelled.errors["linear"].rmse,
        "styles": {
            forecasts_name: LayerStyle(f"{stem}: forecasts"),
            "importance": LayerStyle(f"Drivers of {stem}"),
        },
    }
