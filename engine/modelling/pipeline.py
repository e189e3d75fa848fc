"""All that is learnt from training plots, and so repeated in each fold of validation.

That is outliers, filling, screening, tuning, the learners, their weights, kriging and intervals.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...common.inputs import Training
from ..learners.folds import inner_folds
from ..learners.registry import members_of
from .ensemble import stacking_weights
from .intervals import Intervals
from .model import KrigedResiduals, Member, Model
from .outliers import outliers_of
from .preparation import Preparation
from .residuals import ResidualKriging, krige_residuals
from .sample import Sample
from .tuning import Tuned, tune
from .vegetation import lowest_cover


@dataclass
class Pipeline:
    model: Model
    preparation: Preparation
    tuned: list[Tuned]  # also the learners that got no weight
    weights: np.ndarray
    inner_rmse: np.ndarray
    kriging: ResidualKriging | None  # even where the model does without it
    sample: Sample  # without its outliers

    def predict(self, sample: Sample) -> np.ndarray:
        return self.predict_with(sample, self.model.kriged)

    def predict_with(self, sample: Sample, kriged: KrigedResiduals | None) -> np.ndarray:
        """As the model would with those kriged residuals, or with none."""
        model = replace(self.model, kriged=kriged)
        return model.predict(self.preparation.apply(sample).values, sample.places)


def fit_pipeline(sample: Sample, settings: Training) -> Pipeline:
    sample = sample.take(~outliers_of(sample, settings))
    if np.unique(sample.groups, return_counts=True)[1].max() > len(sample) / 2:
        sample = replace(sample, groups=sample.visits)  # too few would be left to train on
    preparation = Preparation.fit(sample, settings.screening)
    cases = preparation.cases(sample, settings.seed)
    tuned = [
        tune(name, cases, settings.tuning, defaults) for name, defaults in members_of(settings.method).items()
    ]
    folds = inner_folds(sample.groups, settings.seed)
    by_learner = _out_of_fold(sample, folds, tuned, settings)
    errors = (by_learner - sample.observed) * np.sqrt(cases.weights)
    weights = stacking_weights(errors)
    out_of_fold = weights @ by_learner
    members = [
        Member(one.method, float(weight), one.fit(cases)) for one, weight in zip(tuned, weights) if weight > 0
    ]
    kept = preparation.apply(sample)
    model = Model(
        sample.quantity, kept.recipes, kept.classes, settings.method, members, sample.never_negative
    )
    if model.is_of_stock:
        model.min_cover = lowest_cover(kept.values, kept.recipes.predictors)
    model.intervals = Intervals.fit(sample.observed, out_of_fold)
    kriging = None
    if settings.kriging != "no":
        kriging = krige_residuals(sample, out_of_fold, folds, settings.variogram)
    if kriging and (kriging.helps or settings.kriging == "yes"):
        model.kriged = kriging.kriged
    return Pipeline(model, preparation, tuned, weights, np.sqrt(np.mean(errors**2, axis=1)), kriging, sample)


def _out_of_fold(sample: Sample, folds: np.ndarray, tuned: list[Tuned], settings: Training) -> np.ndarray:
    """Shaped (learner, plot). Residuals on a learner's own plots would be about half their true size."""
    predicted = np.empty((len(tuned), len(sample)))
    for fold in np.unique(folds):
        training, test = sample.take(folds != fold), sample.take(folds == fold)
        preparation = Preparation.fit(training, settings.screening)
        cases, features = preparation.cases(training, settings.seed), preparation.cases(test).features
        predicted[:, folds == fold] = [one.fit(cases, is_trial=True).predict(features) for one in tuned]
    return predicted.clip(0) if sample.never_negative else predicted
