from __future__ import annotations

from typing import Any

from ...common.inputs import Columns, Deliverables, Training
from ..modelling.presets import with_preset
from ..modelling.table_sample import read_samples
from ..report.inputs import describe_table
from ..runtime.job import job
from .deliverables import claim_deliverables, train_and_report


@job()
def train(columns: Columns, training: Training, deliverables: Deliverables) -> dict[str, Any]:
    """Fits and validates a model on a table that already holds its predictors."""
    claim_deliverables(deliverables)
    training = with_preset(training)
    samples, plots = read_samples(columns, training)
    inputs = [describe_table(columns.input, plots.table)]
    _, result = train_and_report(samples, plots, training, inputs, deliverables)
    return result
