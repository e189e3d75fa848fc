"""Fits a model to a sample."""

from __future__ import annotations

from sklearn.ensemble import RandomForestRegressor

from ...common.inputs import Training
from ..compute import THREADS
from .encoding import as_features
from .model import Model
from .sample import Sample
from .trees import Trees


def fit_model(sample: Sample, settings: Training) -> Model:
    forest = RandomForestRegressor(
        settings.trees,
        max_features=1 / 3,
        max_depth=settings.max_depth,
        min_samples_leaf=settings.min_leaf,
        random_state=settings.seed,
        n_jobs=THREADS if len(sample) > 1000 else 1,
    ).fit(as_features(sample.values, sample.recipes.predictors, sample.classes).T, sample.observed)
    learner = Trees.from_sklearn(forest.estimators_, 1 / settings.trees)
    return Model(sample.target, sample.recipes, sample.classes, settings.method, learner)
