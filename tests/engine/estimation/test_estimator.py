import numpy as np
import pytest
from scipy import stats

from foreststock.engine.estimation.estimator import mean_residual


def test_refitting_and_a_dominant_residual_widen_the_interval():
    residuals, ones = np.resize([-1.0, 1.0], 100), np.ones(100)
    assert mean_residual(residuals, residuals / 2, ones, np.arange(100)).variance == pytest.approx(1.25 / 99)
    residuals[0] = 30
    freedom = mean_residual(residuals, 0 * ones, ones, np.arange(100)).degrees_of_freedom
    assert freedom == pytest.approx(200 / (stats.kurtosis(residuals) + 2))
