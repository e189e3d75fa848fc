"""From predictors to the features that learners see."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ...common.errors import InputError
from ..field.table import Table
from ..predictors.fields import class_labels, predictor_numbers
from ..predictors.recipe import Predictor

MOST_CLASSES = 200

Classes = Mapping[str, Sequence[str]]  # the labels known for each categorical predictor


def table_columns(
    table: Table, predictors: Sequence[Predictor], fields: Sequence[str]
) -> dict[str, np.ndarray]:
    return {
        predictor.name: (class_labels if predictor.is_classes else predictor_numbers)(table, field)
        for predictor, field in zip(predictors, fields)
    }


def find_classes(columns: Mapping[str, np.ndarray]) -> dict[str, list[str]]:
    classes = {name: sorted(set(column) - {""}) for name, column in columns.items() if column.dtype == object}
    for name, labels in classes.items():
        if len(labels) > MOST_CLASSES:
            raise InputError(
                f"“{name}” has {len(labels):,} classes; the limit is {MOST_CLASSES}. "
                "Leave it out if it is an id, or merge its classes."
            )
    return classes


def as_values(columns: Mapping[str, np.ndarray], classes: Classes) -> np.ndarray:
    """Shaped (predictor, case). A class is its position in `classes`, and NaN if it is not there."""
    rows = []
    for name, column in columns.items():
        positions = {label: position for position, label in enumerate(classes.get(name, []))}
        rows.append([positions.get(label, np.nan) for label in column] if name in classes else column)
    return np.array(rows, dtype=float)


def feature_counts(names: Sequence[str], classes: Classes) -> list[int]:
    return [len(classes[name]) if name in classes else 1 for name in names]


def as_features(values: np.ndarray, names: Sequence[str], classes: Classes) -> np.ndarray:
    """Each categorical predictor becomes a 0/1 feature per class, so that its codes imply no order."""
    if not any(name in classes for name in names):
        return values
    rows = [
        row == np.arange(len(classes[name]))[:, None] if name in classes else row[None]
        for name, row in zip(names, values)
    ]
    return np.concatenate(rows, dtype=values.dtype)
