"""Nested cross-validation: each plot is predicted by a pipeline that never saw it.

Importance is the permutation importance of Breiman (2001), on the held-out plots.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ...common.errors import InputError, listing
from ...common.inputs import Training
from ..runtime import feedback
from ..runtime.threads import in_threads
from ..tables.table import Table
from .folds import Plan, Split, check_coordinates
from .outliers import outliers_of
from .pipeline import Pipeline, fit_pipeline
from .sample import Sample
from .scores import score
from .screening import screen_predictors
from .weighting import Weights, validation_weights

_PERMUTED_CASES = 1500  # for each predictor, over all folds; our own choice


class Scoring(NamedTuple):
    """How much each plot counts in the figures, whatever the folds and the method."""

    weights: Weights
    is_outlier: np.ndarray

    @classmethod
    def of(cls, sample: Sample, table: Table, settings: Training) -> Scoring:
        is_outlier = outliers_of(sample, settings)
        if is_outlier.any():
            named = [
                f"{table.row_name(sample.rows[at])} with {sample.observed[at]:.4g}"
                for at in np.flatnonzero(is_outlier)
            ]
            feedback.warn(
                f"Left out of the model and its figures, since “{sample.quantity.name}” is wildly unlike that of "
                f"similar {sample.noun}: {listing(named, 30)}. Check the field sheets. "
                "If the values are right, switch on KEEP_OUTLIERS."
            )
        weights = validation_weights(sample, table, settings.fold_settings)
        return cls(weights, is_outlier)


@dataclass
class FoldResult:
    """For the fold's test plots. The fields are as in `Validation`."""

    predicted: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    plain: np.ndarray
    kriged: np.ndarray
    mse_rises: np.ndarray  # when each predictor is permuted
    training_scores: dict[str, float]
    is_kriged: bool


@dataclass
class Validation:
    """Predictions are shaped (repeat, plot), and NaN for plots that were only trained on."""

    plan: Plan
    weights: Weights
    is_outlier: np.ndarray  # these are predicted, but not scored
    observed: np.ndarray
    predicted: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    plain: np.ndarray  # without kriging
    kriged: np.ndarray  # with it in every fold
    importance: np.ndarray  # the rise in RMSE when each predictor is permuted
    training_scores: dict[str, float]  # the folds' mean scores on their own plots
    kriged_share: float  # of the folds

    @property
    def is_scored(self) -> np.ndarray:
        return self.plan.is_test & ~self.is_outlier

    def tested(self, values: np.ndarray) -> np.ndarray:
        """Values per plot, or per repeat and plot, for each test in turn."""
        return np.broadcast_to(values, self.predicted.shape)[self.is_scored]

    def scores(self, predicted: np.ndarray | None = None) -> dict[str, float]:
        parts = self.observed, self.predicted if predicted is None else predicted, self.weights.values
        return score(*map(self.tested, parts))

    @property
    def is_covered(self) -> np.ndarray:
        return self.tested((self.lower <= self.observed) & (self.observed <= self.upper))

    @property
    def coverage(self) -> float:
        return float(np.average(self.is_covered, weights=self.tested(self.weights.values)))

    def fold_scores(self) -> list[dict[str, float]]:
        is_scored, scores = self.is_scored, []
        for split in self.plan.splits:
            if len(test := split.held_out[is_scored[split.repeat, split.held_out]]):
                scores.append(
                    score(self.observed[test], self.predicted[split.repeat, test], self.weights.values[test])
                )
        return scores


def check_feasible(sample: Sample, settings: Training) -> None:
    if settings.kriging == "yes":
        check_coordinates(sample, "Kriging")
    screened = screen_predictors(sample, settings.screening)
    if not screened.is_passed.any():
        raise InputError(screened.nothing_passed(sample.recipes.names))


def cross_validate(sample: Sample, plan: Plan, scoring: Scoring, settings: Training) -> Validation:
    """Without importance, and without a fit on all plots."""
    tasks = fold_tasks(plan.grouped(sample), plan, settings, None)
    return pool_folds(sample, plan, scoring, list(in_threads(lambda task: task(), tasks)))


def fold_tasks(
    sample: Sample, plan: Plan, settings: Training, importance_on: np.ndarray | None
) -> list[Callable[[], FoldResult]]:
    """One for each of the plan's splits, to be run in any thread. The sample has the plan's groups.

    Importance is measured on the plots that are marked in `importance_on`.
    """
    splits = plan.splits
    tests = sum(len(split.held_out) for split in splits)

    def validate(number: int, split: Split) -> FoldResult:
        training = sample.take(np.delete(np.arange(len(sample)), split.held_out))
        test = sample.take(split.held_out)
        pipeline = fit_pipeline(training, settings)
        plain = pipeline.predict_with(test, None)
        kriged = pipeline.predict_with(test, pipeline.kriging.kriged) if pipeline.kriging else plain
        is_kriged = pipeline.model.kriged is not None
        predicted = kriged if is_kriged else plain
        variances = pipeline.model.kriged.surface.variance(test.places) if pipeline.model.kriged else None
        lower, upper = pipeline.model.bounds(predicted, variances)
        rises = np.zeros(len(sample.values))
        if importance_on is not None and importance_on[split.held_out].any():
            draws = max(_PERMUTED_CASES * len(test) // tests, 1)
            rng = np.random.default_rng([settings.seed, number])
            rises = _mse_rises(pipeline, test.take(importance_on[split.held_out]), draws, rng)
        training_scores = score(pipeline.sample.observed, pipeline.predict(pipeline.sample))
        return FoldResult(predicted, lower, upper, plain, kriged, rises, training_scores, is_kriged)

    return [partial(validate, number, split) for number, split in enumerate(splits)]


def pool_folds(sample: Sample, plan: Plan, scoring: Scoring, folds: Sequence[FoldResult]) -> Validation:
    splits = plan.splits

    def pooled(by_fold: list[np.ndarray]) -> np.ndarray:
        values = np.full(plan.folds.shape, np.nan)
        for split, fold_values in zip(splits, by_fold):
            values[split.repeat, split.held_out] = fold_values
        return values

    plain = pooled([fold.plain for fold in folds])
    mse = np.nanmean((plain - sample.observed)[:, ~scoring.is_outlier] ** 2)
    sizes = [len(split.held_out) for split in splits]
    mse_rises = np.average([fold.mse_rises for fold in folds], axis=0, weights=sizes)
    return Validation(
        plan,
        *scoring,
        sample.observed,
        predicted=pooled([fold.predicted for fold in folds]),
        lower=pooled([fold.lower for fold in folds]),
        upper=pooled([fold.upper for fold in folds]),
        plain=plain,
        kriged=pooled([fold.kriged for fold in folds]),
        importance=np.sqrt(np.maximum(mse + mse_rises, 0)) - np.sqrt(mse),
        training_scores={
            name: float(np.mean([fold.training_scores[name] for fold in folds]))
            for name in folds[0].training_scores
        },
        kriged_share=float(np.mean([fold.is_kriged for fold in folds])),
    )


def _mse_rises(pipeline: Pipeline, test: Sample, draws: int, rng: np.random.Generator) -> np.ndarray:
    """When a predictor takes training plots' values, which also works for a single test plot."""
    training = pipeline.sample
    test = pipeline.preparation.apply(test.take(np.resize(rng.permutation(len(test)), draws)))
    others = pipeline.preparation.apply(training.take(np.resize(rng.permutation(len(training)), draws)))

    def mse(values: np.ndarray) -> float:
        return float(np.mean((pipeline.model.predict(values) - test.observed) ** 2))

    rises, before = np.zeros(len(training.values)), mse(test.values)
    for row, index in enumerate(np.flatnonzero(pipeline.preparation.screened.is_used)):
        values = test.values.copy()
        values[row] = others.values[row]
        rises[index] = mse(values) - before
    return rises
