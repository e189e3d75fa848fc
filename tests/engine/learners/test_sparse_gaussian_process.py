import numpy as np
import pytest

from foreststock.engine.learners import gaussian_process, sparse_gaussian_process
from foreststock.engine.learners.cases import Cases
from foreststock.engine.learners.learner import NoSettings


@pytest.mark.parametrize(("plots", "noise"), [(12, 20), (300, 20), (300, 2), (1500, 20)])
def test_fewer_plots_give_nearly_the_whole_processs_estimates(plots, noise):
    random = np.random.default_rng(0)
    known, new = random.normal(size=(6, plots)), random.normal(size=(6, 2000))
    observed = 300 + 60 * np.sin(known[0]) + 20 * known[1] * known[2] + random.normal(0, noise, plots)
    cases = Cases(known, observed, np.ones(plots), np.arange(plots), 0)
    whole, sparse = (
        module.fit(cases, NoSettings()) for module in (gaussian_process, sparse_gaussian_process)
    )
    truth = 300 + 60 * np.sin(new[0]) + 20 * new[1] * new[2]
    errors = [np.hypot(np.std(one.predict(new) - truth), noise) for one in (sparse, whole)]
    assert errors[0] == pytest.approx(errors[1], rel=0.03)
    assert plots < 100 or len(sparse.weights) < plots / 2
