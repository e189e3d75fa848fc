from __future__ import annotations

from typing import Any

from ...common.inputs import Columns, Deliverables, Training
from .. import staging
from ..fitting.methods import with_preset
from ..fitting.table_sample import read_sample
from ..report.inputs import describe_table
from ..training import claim_deliverables, train_and_report


@staging.transaction()
def train(columns: Columns, training: Training, deliverables: Deliverables) -> dict[str, Any]:
    claim_deliverables(deliverables)
    training = with_preset(training)
    sample, dropped = read_sample(columns, training)
    inputs = [describe_table(columns.input, dropped.table)]
    return train_and_report(sample, dropped, training, inputs, deliverables)[1]
