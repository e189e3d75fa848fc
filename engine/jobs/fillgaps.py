from __future__ import annotations

from typing import Any

from ...common.inputs import NO_REPORT, Filling, Logger, QualityControl, ReportOutput, TableOutput
from ...common.style import LayerStyle
from ..loggers.filled import Filled, fill_series
from ..loggers.filled_tables import cleaned_table, filled_table, summary_table
from ..loggers.series import read_series
from ..runtime import feedback, staging
from ..runtime.job import job
from ..tables.writing import write_table


@job()
def fillgaps(
    logger: Logger,
    filling: Filling,
    quality_control: QualityControl,
    output: TableOutput,
    cleaned: TableOutput | None = None,
    summary: TableOutput | None = None,
    report: ReportOutput = NO_REPORT,
) -> dict[str, Any]:
    """Checks a logger table's readings, fills its gaps, and gives each filled value an interval."""
    staging.claim(*(table.path for table in (output, cleaned, summary) if table), *report.paths)
    with feedback.step(0, 0.08, "Reading the table"):
        logged = read_series(logger)
    with feedback.step(0.08, 0.8):
        filled = fill_series(logged, filling, quality_control)
    with feedback.step(0.8, 0.9, "Writing the results"):
        results = write_filled(filled, output, logger.station_field)
        for name, table, make in [("cleaned", cleaned, cleaned_table), ("summary", summary, summary_table)]:
            if table:
                write_table(make(filled), table)
                results["styles"][name] = LayerStyle(f"{logged.table.name}, {name}")
    if report:
        from ..report.loggers.gaps import write_gaps_report  # matplotlib is slow to load

        write_gaps_report(report, filled)
    return results


def write_filled(filled: Filled, output: TableOutput, station_field: str = "") -> dict[str, Any]:
    write_table(filled_table(filled, station_field), output, feedback.progress)
    return {"filled": filled.count, "styles": {"output": LayerStyle(f"{filled.logged.table.name}, filled")}}
