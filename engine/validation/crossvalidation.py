"""Predicts each plot with a model that never saw it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...common.errors import InputError
from ...common.inputs import Training
from .. import feedback
from ..field.table import Table
from ..models.fitting import fit_model
from ..models.sample import Sample


@dataclass
class Validation:
    scheme: str
    predicted: np.ndarray
    importance: np.ndarray


def cross_validate(sample: Sample, table: Table, settings: Training) -> Validation:
    random = np.random.default_rng(settings.seed)
    if settings.fold_field:
        labels, folds = np.unique(table.labels(settings.fold_field)[sample.rows], return_inverse=True)
        if len(labels) < 2:
            raise InputError(
                f"“{settings.fold_field}” puts every plot in one fold; validation needs two or more."
            )
        scheme = f"{len(labels)} folds from “{settings.fold_field}”"
    else:
        folds = random.permutation(len(sample)) % settings.folds
        scheme = f"{folds.max() + 1} random folds"
    predicted = np.empty(len(sample))
    shuffled_error = np.zeros(len(sample.values))
    for fold in range(folds.max() + 1):
        model, test = fit_model(sample.take(folds != fold), settings), sample.take(folds == fold)
        predicted[folds == fold] = model.predict(test.values)
        for index, column in enumerate(sample.values):
            values = np.tile(test.values, 5)
            values[index] = random.choice(column, values.shape[1])
            shuffled_error[index] += np.sum((model.predict(values) - np.tile(test.observed, 5)) ** 2) / 5
        feedback.progress((fold + 1) / (folds.max() + 1))
    importance = np.sqrt(shuffled_error / len(sample)) - np.sqrt(np.mean((predicted - sample.observed) ** 2))
    return Validation(scheme, predicted, importance)
