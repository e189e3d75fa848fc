import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from foreststock.engine.imagery.composite import _median


@given(looks=st.integers(1, 40), cells=st.integers(1, 700), seed=st.integers(0, 999))
def test_the_median_is_that_of_pandas(looks, cells, seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=(looks, cells)).round(1).astype(np.float32)
    values[random.random(values.shape) < random.random(cells)] = np.nan
    np.testing.assert_allclose(_median(values), pd.DataFrame(values).median(), atol=1e-6)
