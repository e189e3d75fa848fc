"""Chooses a method's unset settings by cross-validation within the training plots."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from ...common.inputs import Tuning
from ..learners.cases import Cases
from ..learners.folds import inner_folds
from ..learners.learner import Learner
from ..learners.methods import METHODS, filled
from ..learners.smooth import usual_gamma
from .pigeons import fly

_MAX_PLOTS = {"svr": 800, "pio_svr": 400}  # a support vector fit grows with the square of the plots


@dataclass
class Tuned:
    method: str
    tuning: Tuning
    search: str = "none"
    searched: list[str] = field(default_factory=list)
    convergence: list[float] = field(default_factory=list)

    def build(self, cases: Cases, is_trial: bool = False) -> Learner:
        method, trees = METHODS[self.method], self.tuning.trees or 0
        fewer = {"trees": min(trees, max(trees // 5, 50))} if is_trial and method.is_forest else {}
        return method.build(cases, replace(self.tuning, **fewer))  # type: ignore[arg-type]


def tune(name: str, cases: Cases, asked: Tuning) -> Tuned:
    method = METHODS[name]
    usual = filled(asked, method.defaults)
    space = {key: np.array(values) for key, values in method.space.items() if getattr(asked, key) is None}
    search = asked.search if asked.search != "auto" else "grid" if method.needs_search else "none"
    if search == "none" or not space:
        return Tuned(name, usual)
    if "gamma" in space:
        space["gamma"] = space["gamma"] * usual_gamma(cases, usual.normalisation)
    cases = cases.at_most(_MAX_PLOTS.get(name, 10_000))
    folds = inner_folds(cases.groups, cases.seed)
    splits = [(cases.take(folds != fold), cases.take(folds == fold)) for fold in np.unique(folds)]

    def settings(values: tuple[Any, ...]) -> Tuning:
        return replace(usual, **dict(zip(space, values)))

    @cache
    def error(values: tuple[Any, ...]) -> float:
        trial = Tuned(name, settings(values))
        misses = [trial.build(train, True).predict(test.features) - test.observed for train, test in splits]
        return float(
            np.mean([np.sqrt(np.mean(test.weights * miss**2)) for miss, (_, test) in zip(misses, splits)])
        )

    if name == "pio_svr":
        best, history = fly(
            lambda at: error(_within(space, at)), len(space), asked.pigeons, asked.iterations, cases.seed
        )
        return Tuned(name, settings(_within(space, best)), "pigeon-inspired", list(space), history)
    if search == "grid":
        candidates = list(itertools.product(*(values.tolist() for values in space.values())))
    else:
        draws = np.random.default_rng(cases.seed).random((asked.iterations, len(space)))
        candidates = [_within(space, draw) for draw in draws]
    return Tuned(name, settings(min(candidates, key=error)), search, list(space))


def _within(space: Mapping[str, np.ndarray], position: np.ndarray) -> tuple[Any, ...]:
    """From the unit cube to settings, evenly in their logarithms. Two digits spare refitting near twins."""
    exact = [low * (high / low) ** share for (low, *_, high), share in zip(space.values(), position)]
    return tuple(
        round(float(value)) if values.dtype.kind == "i" else float(f"{value:.2g}")
        for value, values in zip(exact, space.values())
    )
