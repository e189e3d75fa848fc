from __future__ import annotations

from typing import Any

from ...common.inputs import Columns, Training
from .. import staging
from ..models.table_sample import read_sample
from ..report.inputs import describe_table
from ..training import train_and_report


@staging.transaction()
def train(columns: Columns, training: Training, model: str, report: str | None = None) -> dict[str, Any]:
    staging.claim(model, report)
    sample, dropped = read_sample(columns, training)
    return train_and_report(
        sample, dropped, training, [describe_table(columns.input, dropped.table)], model, report
    )[1]
