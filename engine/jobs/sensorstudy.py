from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...common.inputs import (
    NO_REPORT,
    Filling,
    GrowthSettings,
    Logger,
    QualityControl,
    ReportOutput,
    TableOutput,
)
from ..loggers.filled import fill_series
from ..loggers.growth import model_growth
from ..loggers.series import Series, named_fields, read_series
from ..loggers.variants import FILL_ABLATIONS, FILL_RIVALS, GROWTH_ABLATIONS, GROWTH_RIVALS
from ..report.loggers.study import write_study_report
from ..runtime import feedback, staging
from ..runtime.job import job
from .fillgaps import write_filled
from .growth import write_growth


@job()
def sensorstudy(
    logger: Logger,
    target: str,
    growth_settings: GrowthSettings,
    quality_control: QualityControl,
    output: TableOutput,
    ablations: bool = True,
    rivals: bool = True,
    forecasts: TableOutput | None = None,
    importance: TableOutput | None = None,
    report: ReportOutput = NO_REPORT,
) -> dict[str, Any]:
    """The study “L²” (Forests 16(6), 895, 2025) on one tree's record."""
    staging.claim(*(table.path for table in (output, forecasts, importance) if table), *report.paths)
    logged = read_series(logger, first_field=target)
    other_fills: list[str] = []
    other_models: list[str] = []
    if rivals:
        other_fills += FILL_RIVALS
        other_models += GROWTH_RIVALS
    if ablations:
        other_fills += FILL_ABLATIONS
        other_models += GROWTH_ABLATIONS
    # The study models growth on its filled table. A fill is made from the values after the gap too, so it would show
    # a forecast its future. Growth needs no fills, then, and comes first, since it is what a record may be unfit for.
    with feedback.step(0, 0.5):
        published = replace(growth_settings, model="network")
        modelled = model_growth(logged, published, quality_control, bool(importance or report), other_models)
    with feedback.step(0.5, 0.97):
        filling = Filling("l2", seed=growth_settings.seed)
        filled = fill_series(
            _as_for_filling(logged, logger),
            filling,
            quality_control,
            other_fills if report else (),
        )
    of_gaps, of_growth = (
        write_filled(filled, output),
        write_growth(modelled, forecasts, importance, "forecasts"),
    )
    if report:
        write_study_report(report, filled, modelled, ablations, rivals)
    return {**of_gaps, **of_growth, "styles": {**of_gaps["styles"], **of_growth["styles"]}}


def _as_for_filling(logged: Series, logger: Logger) -> Series:
    """With the channels in the order that `fillgaps` has them, since L² convolves across them."""
    order = named_fields(logged.table, logger.channels) or logged.table.fields
    return logged.in_order(
        [name for name in dict.fromkeys([*order, *logged.fields]) if name in logged.fields]
    )
