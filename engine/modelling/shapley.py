"""SHAP values (Lundberg and Lee 2017) of any model, from random orders of the predictors.

This is the `shap` package's permutation method. With whole tables in one call, it needs no compiling per
model, and none of that package's dependencies.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..runtime.threads import in_threads

_MAX_BATCH_VALUES = 2_000_000


def shap_values(
    predict: Callable[[np.ndarray], np.ndarray], cases: np.ndarray, background: np.ndarray, seed: int
) -> tuple[np.ndarray, float]:
    """Effects shaped like `cases` (predictor, case), and the base to which a case's add up to its prediction.

    From each background case, predictors take the case's values one by one, in a random order and its reverse.
    """
    count, starts = background.shape
    batches = np.array_split(np.arange(starts), min(count**2 * starts // _MAX_BATCH_VALUES + 1, starts))

    def explain(case: int) -> np.ndarray:
        rng, effects = np.random.default_rng([seed, case]), np.zeros(count)
        orders = rng.permuted(np.tile(np.arange(count), (starts, 1)), axis=1).T
        for turns in (orders, count - 1 - orders):
            for batch in batches:
                has_turned = turns[:, batch, None] < np.arange(count + 1)
                mixed = np.where(has_turned, cases[:, case, None, None], background[:, batch, None])
                steps = np.diff(predict(mixed.reshape(count, -1)).reshape(len(batch), -1), axis=1)
                effects += steps[np.arange(len(batch)), turns[:, batch]].sum(axis=1)
        return effects / (2 * starts)

    return np.array(list(in_threads(explain, range(cases.shape[1])))).T, float(predict(background).mean())
