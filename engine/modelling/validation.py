"""Predicts each plot with a model that never saw it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...common.errors import InputError
from ...common.inputs import Training
from ..runtime.threads import in_threads
from .folds import Plan, require_coordinates
from .pipeline import Fit, fit_model
from .sample import Sample
from .scores import score
from .screening import screen_predictors

_SHUFFLED_CASES = 1500  # for each predictor, over all folds


@dataclass
class Validation:
    """Predictions are shaped (repeat, plot), and NaN for plots that were only trained on."""

    plan: Plan
    observed: np.ndarray
    predicted: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    plain: np.ndarray  # without kriging
    kriged: np.ndarray  # with it in every fold
    importance: np.ndarray  # the rise in RMSE when each predictor is shuffled
    training: dict[str, float]  # the folds' mean scores on their own plots
    kriged_share: float  # of the folds

    def tested(self, values: np.ndarray) -> np.ndarray:
        """Values per plot, or per repeat and plot, for each test in turn."""
        return np.broadcast_to(values, self.predicted.shape)[self.plan.is_test]

    def scores(self, predicted: np.ndarray | None = None) -> dict[str, float]:
        return score(
            self.tested(self.observed), self.tested(self.predicted if predicted is None else predicted)
        )

    @property
    def is_covered(self) -> np.ndarray:
        return self.tested((self.lower <= self.observed) & (self.observed <= self.upper))

    def fold_scores(self) -> list[dict[str, float]]:
        tests = [(repeat, test[self.plan.is_test[repeat, test]]) for repeat, test in self.plan.splits]
        return [score(self.observed[test], self.predicted[repeat, test]) for repeat, test in tests]


def check_feasible(sample: Sample, settings: Training) -> None:
    if settings.kriging == "yes":
        require_coordinates(sample, "Kriging")
    screened = screen_predictors(sample, settings.screening)
    if not screened.is_passed.any():
        raise InputError(screened.nothing_passed(sample.recipes.names))


def cross_validate(
    sample: Sample, plan: Plan, settings: Training, is_final: bool = True
) -> tuple[Validation, Any]:
    """If `is_final`, it also measures importance, and returns the `Fit` on all plots, made beside the folds'."""
    sample = replace(sample, groups=plan.groups)
    splits = plan.splits
    held_out = sum(len(test) for _, test in splits)

    def work(number: int) -> Any:
        if number < 0:
            return fit_model(sample, settings)
        chosen = splits[number][1]
        training, test = sample.take(np.delete(np.arange(len(sample)), chosen)), sample.take(chosen)
        fit = fit_model(training, settings)
        plain = fit.predict(test, kriged=False)
        kriged = fit.predict(test, kriged=True) if fit.kriging else plain
        predicted = kriged if fit.model.kriged else plain
        draws = max(_SHUFFLED_CASES * len(test) // held_out, 1)
        rises = (
            _shuffling(fit, training, test, draws, np.random.default_rng([settings.seed, number]))
            if is_final
            else 0
        )
        own = score(training.observed, fit.predict(training))
        return (
            [predicted, *fit.model.bounds(predicted, True), plain, kriged],
            rises,
            own,
            bool(fit.model.kriged),
        )

    results = list(in_threads(work, range(-1 if is_final else 0, len(splits))))
    final = results.pop(0) if is_final else None
    columns, rises, own_scores, is_kriged = zip(*results)
    planes = np.full((5, *plan.rounds.shape), np.nan)
    for (repeat, test), values in zip(splits, columns):
        planes[:, repeat, test] = values
    mse = np.nanmean((planes[3] - sample.observed) ** 2)
    rise = np.average(rises, axis=0, weights=[len(test) for _, test in splits])
    importance = np.sqrt(np.maximum(mse + rise, 0)) - np.sqrt(mse)
    training = {name: float(np.mean([scores[name] for scores in own_scores])) for name in own_scores[0]}
    predicted, lower, upper, plain, kriged = planes
    share = float(np.mean(is_kriged))
    return Validation(
        plan, sample.observed, predicted, lower, upper, plain, kriged, importance, training, share
    ), final


def _shuffling(fit: Fit, training: Sample, test: Sample, draws: int, rng: np.random.Generator) -> np.ndarray:
    """The rise in squared error when a predictor takes other plots' values, which also works for one test plot."""
    test = fit.preparation.apply(test.take(np.resize(rng.permutation(len(test)), draws)))
    others = fit.preparation.apply(training.take(np.resize(rng.permutation(len(training)), draws)))

    def error(values: np.ndarray) -> float:
        return float(np.mean((fit.model.predict(values) - test.observed) ** 2))

    rises, before = np.zeros(len(training.values)), error(test.values)
    for row, index in enumerate(np.flatnonzero(fit.preparation.screened.is_used)):
        values = test.values.copy()
        values[row] = others.values[row]
        rises[index] = error(values) - before
    return rises
