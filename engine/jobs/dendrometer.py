from __future__ import annotations

from typing import Any

from ...common.inputs import NO_REPORT, DendrometerSettings, Logger, QualityControl, ReportOutput, TableOutput
from ...common.style import LayerStyle
from ..loggers.dendrometers import analyse_dendrometers, step_table
from ..runtime import feedback, staging
from ..runtime.job import job
from ..tables.table import Table
from ..tables.writing import write_table


@job()
def dendrometer(
    logger: Logger,
    dendrometer_settings: DendrometerSettings,
    quality_control: QualityControl,
    output: TableOutput,
    daily: TableOutput | None = None,
    seasons: TableOutput | None = None,
    report: ReportOutput = NO_REPORT,
) -> dict[str, Any]:
    """Growth and tree water deficit by step, day and year."""
    staging.claim(*(table.path for table in (output, daily, seasons) if table), *report.paths)
    with feedback.step(0, 0.5):
        found = analyse_dendrometers(logger, dendrometer_settings, quality_control)
    with feedback.step(0.5, 0.85, "Writing"):
        write_table(Table("stems", step_table(found)), output, feedback.progress)
        if daily:
            write_table(Table("days", found.days), daily)
        if seasons:
            write_table(Table("seasons", found.seasons), seasons)
    if report:
        from ..report.loggers.dendrometers import write_dendrometer_report  # matplotlib is slow to load

        write_dendrometer_report(report, found)
    titles = {"output": "growth and deficit", "daily": "days", "seasons": "seasons"}
    styles = {name: LayerStyle(f"{found.series.table.name}: {title}") for name, title in titles.items()}
    return {"trees": len(found.trees), "styles": styles}
