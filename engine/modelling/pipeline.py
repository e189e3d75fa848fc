"""The whole fit: filling, screening, tuning, learners, their weights, kriging and intervals."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...common.inputs import Training
from ..learners.folds import inner_folds
from ..learners.methods import ENSEMBLE, filled
from ..runtime.solvers import non_negative_least_squares
from .intervals import Intervals
from .model import Member, Model
from .preparation import Preparation
from .residuals import ResidualKriging, krige_residuals
from .sample import Sample
from .tuning import Tuned, tune

_PULL_TO_EQUAL = 80.0  # in plots: weights from a few dozen residuals are mostly noise
_MIN_WEIGHT = 0.03  # a member with less is not worth its time in mapping


@dataclass
class Fit:
    model: Model
    preparation: Preparation
    tuned: list[Tuned]
    weights: np.ndarray
    inner_rmse: np.ndarray
    kriging: ResidualKriging | None  # even where the model does without it

    def predict(self, sample: Sample, kriged: bool | None = None) -> np.ndarray:
        """As the model does; or, with `kriged`, as it would with or without kriging."""
        model = self.model
        if kriged is not None:
            model = replace(model, kriged=self.kriging.kriged if kriged and self.kriging else None)
        return model.predict(self.preparation.apply(sample).values, sample.places)


def fit_model(sample: Sample, settings: Training) -> Fit:
    preparation = Preparation.fit(sample, settings.screening)
    cases = preparation.cases(sample, settings.seed)
    methods = ENSEMBLE if settings.method == "auto" else {settings.method: {}}
    tuned = [tune(name, cases, filled(settings.tuning, own)) for name, own in methods.items()]
    folds = inner_folds(sample.groups, settings.seed)
    unseen = _out_of_fold(sample, folds, tuned, settings)
    errors = (unseen - sample.observed) * np.sqrt(cases.weights)
    weights = _blend(errors)
    members = [
        Member(one.method, float(weight), one.build(cases)) for one, weight in zip(tuned, weights) if weight
    ]
    kept = preparation.apply(sample)
    model = Model(
        sample.quantity, kept.recipes, kept.classes, settings.method, members, sample.never_negative
    )
    model.intervals = Intervals.fit(sample.observed, weights @ unseen)
    kriging = None
    if settings.kriging != "no":
        kriging = krige_residuals(sample, weights @ unseen, folds, settings.variogram)
    if kriging and (kriging.helps or settings.kriging == "yes"):
        model.kriged = kriging.kriged
    return Fit(model, preparation, tuned, weights, np.sqrt(np.mean(errors**2, axis=1)), kriging)


def _out_of_fold(sample: Sample, folds: np.ndarray, tuned: list[Tuned], settings: Training) -> np.ndarray:
    """Shaped (learner, plot). Residuals on a learner's own plots would be about half their true size."""
    predicted = np.empty((len(tuned), len(sample)))
    for fold in np.unique(folds):
        training, test = sample.take(folds != fold), sample.take(folds == fold)
        preparation = Preparation.fit(training, settings.screening)
        cases, features = preparation.cases(training, settings.seed), preparation.cases(test, 0).features
        predicted[:, folds == fold] = [one.build(cases, is_trial=True).predict(features) for one in tuned]
    return predicted.clip(0) if sample.never_negative else predicted


def _blend(errors: np.ndarray) -> np.ndarray:
    """Weights that are not negative, sum to 1 and leave the least squared error."""
    count, plots = errors.shape
    least = np.sqrt(np.mean(errors**2, axis=1).min())
    typical = least + 1e-6 * np.abs(errors).max() + 1e-30
    rows = np.vstack([errors.T / typical, np.sqrt(_PULL_TO_EQUAL) * np.eye(count), np.ones(count)])
    weights = non_negative_least_squares(rows, np.append(np.zeros(plots + count), 1.0))
    weights[weights < _MIN_WEIGHT * weights.sum()] = 0
    return weights / weights.sum()
