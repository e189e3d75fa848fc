"""Tests forecasts of a stem's change forward in time, and ranks its drivers by SHAP."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import ttest_1samp

from ...common.inputs import GrowthSettings, QualityControl
from ...common.packages import HOW_TO_INSTALL
from ..modelling.shapley import shap_values
from ..runtime import feedback
from ..runtime.threads import in_threads
from .growth_models import BASELINES, DRIVERLESS, Forecaster, Training, ended_by, forward_folds, trial_fold
from .quality import Quality
from .scores import Errors, is_clear_of_zero, naive_mae, score
from .series import Series
from .stems import StemCases, check_stem, stem_cases

MODEL_NAMES = {
    "network": "the LSTM network",
    "linear": "the linear model",
    "trend": "a steady trend",
    "persistence": "persistence",
}
# All are our own choice.
_EXPLAINED, BACKGROUND = 200, 20  # cases for SHAP
_STRETCHES, _SIGNIFICANCE = 10, 0.05  # of the test of a gain; cases overlap, but long stretches hardly do


class Effects(NamedTuple):
    values: np.ndarray  # of SHAP, shaped (driver, case)
    cases: np.ndarray


@dataclass
class Growth:
    logged: Series
    settings: GrowthSettings
    control: QualityControl
    checked: Series  # as quality control saw it
    quality: Quality
    cases: StemCases
    folds: list[np.ndarray]
    model: str  # the user's choice, or the best in all folds
    fold_models: list[str]  # which give `predicted`
    forecasts: pd.DataFrame  # time, observed, predicted, each model, and the name of the fold's
    errors: dict[str, Errors]  # of `predicted` and each model
    effects: Effects | None  # of `model`


def model_growth(
    logged: Series,
    settings: GrowthSettings,
    control: QualityControl,
    explain: bool,
    others: Sequence[str] = (),
) -> Growth:
    """The stem is the first field. `others` are models that are only tested, on the same folds."""
    checked, quality = check_stem(logged, control)
    cases = stem_cases(checked, quality, settings)
    folds, candidates = forward_folds(cases), _candidates(settings)
    names = list(dict.fromkeys([*candidates[::-1], *others]))
    trial = trial_fold(cases, folds[0][0]) if settings.model == "auto" else folds[0][:0]
    with feedback.step(0, 0.7 if explain else 1, "Training and validating"):
        values = _forecast(cases, [fold for fold in (trial, *folds) if len(fold)], names, settings)
    observed, tested = cases.bases + cases.changes, np.concatenate(folds)
    losses = pd.DataFrame({name: (values[name] - observed) ** 2 for name in candidates})
    model, fold_models = settings.model, [settings.model] * len(folds)
    if model == "auto":
        model, fold_models = _best(losses, tested), _choose_forward(cases, losses, trial, folds)
    predicted = {
        "predicted": np.concatenate([values[name][fold] for name, fold in zip(fold_models, folds)]),
        **{name: values[name][tested] for name in names},
    }
    # MASE is scaled by the record that a fold's model learnt from.
    lengths = list(map(len, folds))
    naive = np.repeat([naive_mae(cases.increments[: cases.starts[fold[0]] + 1]) for fold in folds], lengths)
    has_mape = is_clear_of_zero(observed)
    errors = {name: score(observed[tested], own, naive, has_mape) for name, own in predicted.items()}
    feedback.info("RMSE: " + ", ".join(f"{name} {own.rmse:.4g}" for name, own in errors.items()) + ".")
    _warn_of_doubts(model, losses.iloc[tested])
    times = logged.times(cases.starts[tested] + cases.ahead)
    forecasts = pd.DataFrame(
        {"time": times, "observed": observed[tested], **predicted, "model": np.repeat(fold_models, lengths)}
    )
    effects = None
    if explain and model not in DRIVERLESS:
        with feedback.step(0.7, 0.85, f"Ranking the drivers by {MODEL_NAMES[model]}"):
            final = Training(cases, len(logged.values)).fit(model, settings)
        with feedback.step(0.85, 1):
            effects = _driver_effects(final, cases, settings.seed)
    return Growth(
        logged,
        settings,
        control,
        checked,
        quality,
        cases,
        folds,
        model,
        fold_models,
        forecasts,
        errors,
        effects,
    )


def ranked_drivers(cases: StemCases, effects: Effects | None) -> pd.DataFrame:
    """Without effects, no driver has a value."""
    sizes = np.abs(effects.values).mean(axis=1) if effects else np.nan
    ranking = pd.DataFrame({"driver": cases.names, "mean_abs_shap": sizes})
    return ranking.sort_values("mean_abs_shap", ascending=False)


def _candidates(settings: GrowthSettings) -> list[str]:
    """The simplest come first, and so win a tie."""
    simple = list(BASELINES)[::-1]
    if settings.model == "auto" and find_spec("torch") is None:
        feedback.warn(
            "PyTorch is missing, so the linear model was tested and the network was not. "
            f"{HOW_TO_INSTALL} with TORCH=true."
        )
        return simple
    return simple if settings.model == "linear" else [*simple, "network"]


def _forecast(
    cases: StemCases, folds: list[np.ndarray], names: list[str], settings: GrowthSettings
) -> dict[str, np.ndarray]:
    """Each model's value for each case of the folds, from the cases before its fold."""
    trainings = [Training(cases, cases.starts[fold[0]]) for fold in folds]
    changes = {name: np.full(len(cases.starts), np.nan) for name in names}
    changes["persistence"] = cases.persistence
    # The baselines come last, since they are over at once and would leave threads idle behind a network.
    learnt = [name for name in sorted(names, key=BASELINES.__contains__) if name != "persistence"]
    tasks = [(name, training, fold) for name in learnt for training, fold in zip(trainings, folds)]

    def forecast(task: tuple[str, Training, np.ndarray]) -> np.ndarray:
        name, training, fold = task
        return training.fit(name, settings)(cases.windows[fold])

    for (name, _, fold), own in zip(tasks, list(in_threads(forecast, tasks))):
        changes[name][fold] = own
    least = -np.inf if settings.response == "size" else 0
    return {name: np.maximum(cases.bases + own, least) for name, own in changes.items()}


def _best(losses: pd.DataFrame, rows: np.ndarray) -> str:
    return str(losses.iloc[rows].mean().idxmin())


def _choose_forward(
    cases: StemCases, losses: pd.DataFrame, trial: np.ndarray, folds: list[np.ndarray]
) -> list[str]:
    """Each fold gets the model that was best before it began: a winner of the same cases would be flattered."""
    chosen = [_best(losses, trial) if len(trial) else "linear"]
    for fold in folds[1:]:
        earlier = ended_by(cases, cases.starts[fold[0]])[folds[0][0] :]
        chosen.append(_best(losses, earlier) if len(earlier) else chosen[-1])
    return chosen


def _warn_of_doubts(model: str, losses: pd.DataFrame) -> None:
    baseline = str(losses[list(DRIVERLESS)].mean().idxmin())
    gains = (losses[baseline] - losses[model]).to_numpy()
    if model in DRIVERLESS:
        feedback.warn(
            f"No model beats {MODEL_NAMES[model]}, so no driver explains anything here, and none is ranked."
        )
    elif gains.mean() <= 0:
        feedback.warn(
            f"{MODEL_NAMES[baseline].capitalize()} beats {MODEL_NAMES[model]}. Do not rely on the ranking of the drivers."
        )
    else:
        stretches = [own.mean() for own in np.array_split(gains, _STRETCHES)]
        if ttest_1samp(stretches, 0, alternative="greater").pvalue > _SIGNIFICANCE:
            feedback.warn(
                f"The gain of {MODEL_NAMES[model]} over {MODEL_NAMES[baseline]} may be chance. Do not rely on the "
                "ranking of the drivers."
            )


def _driver_effects(forecast: Forecaster, cases: StemCases, seed: int) -> Effects:
    # A driver's whole window is swapped at once, so SHAP sees a case as the rows that its drivers come from.
    drivers = np.arange(len(cases.names))
    shuffled = np.random.default_rng(seed).permutation(len(cases.starts))
    rows = np.tile(shuffled, (len(drivers), 1))

    def forecast_mixed(mixed: np.ndarray) -> np.ndarray:
        return forecast(cases.windows[mixed, :, drivers[:, None]].transpose(1, 2, 0))

    effects, _ = shap_values(forecast_mixed, rows[:, :_EXPLAINED], rows[:, -BACKGROUND:], seed)
    return Effects(effects, shuffled[:_EXPLAINED])
