import itertools
import math

import numpy as np

from foreststock.engine.modelling.shapley import shap_values


def test_shap_values_approach_the_exact_ones():
    def model(values):
        return values[0] * values[1] * np.tanh(values[2]) + 2 * values[3]

    random = np.random.default_rng(0)
    cases, background = random.normal(size=(4, 5)), random.normal(0.5, 1, (4, 2000))
    effects, base = shap_values(model, cases, background, 0)
    exact = np.zeros((4, 5))
    for order, case in itertools.product(itertools.permutations(range(4)), range(5)):
        mixed = background.copy()
        for index in order:
            before, mixed[index] = model(mixed).mean(), cases[index, case]
            exact[index, case] += (model(mixed).mean() - before) / math.factorial(4)
    np.testing.assert_allclose(effects, exact, atol=0.03)
    np.testing.assert_allclose(effects.sum(axis=0) + base, model(cases))
