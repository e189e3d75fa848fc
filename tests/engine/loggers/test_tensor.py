import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.sensor_trials import PUBLISHED, hangzhou, mape_and_rmse

from foreststock.engine.loggers import tensor


@given(
    seed=st.integers(0, 99), rows=st.integers(3, 30), cols=st.integers(3, 30), threshold=st.floats(0.01, 9)
)
def test_shrinking_equals_a_full_svd(seed, rows, cols, threshold):
    matrix = np.random.default_rng(seed).normal(size=(rows, cols))
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    values[1] *= values[1] > threshold
    values[2:] = (values[2:] - threshold).clip(0)
    np.testing.assert_allclose(
        tensor.shrink_singular_values(matrix, 2, threshold), left * values @ right, atol=1e-8
    )


# One of each pattern. The benchmarks run them all.
@pytest.mark.parametrize(
    ("pattern", "rate", "mape", "rmse"), list({row[0]: row for row in PUBLISHED}.values())
)
@pytest.mark.once
def test_lrtc_tnn_reaches_its_published_figures(data, pattern, rate, mape, rmse):
    truth, gappy = hangzhou(data, pattern, rate)
    assert (np.array(mape_and_rmse(truth, gappy, tensor.complete(gappy))) < [1.02 * mape, 1.02 * rmse]).all()
