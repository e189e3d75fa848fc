import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.morphology import reconstruction

from foreststock.engine.predictors.kernels.drainage import upslope_area


@given(seed=st.integers(0, 999), steps=st.sampled_from([2, 6, 1000]))
def test_filling_equals_scikit_image_and_no_water_is_lost(seed, steps):
    heights = np.random.default_rng(seed).integers(-steps, steps, (21, 26)).astype(np.float32)
    heights[[0, -1]] = heights[:, [0, -1]] = 2000  # a wall,
    heights[0, 9] = -2000  # with one gap
    flooded = np.where(heights == -2000, -2000, 2000.0)
    padded = np.pad(heights, 1, constant_values=np.nan)
    areas = upslope_area(padded, np.full(23, 10.0), np.full(23, 20.0))
    np.testing.assert_array_equal(padded[1:-1, 1:-1], reconstruction(flooded, heights, "erosion"))
    assert areas[1, 10] == pytest.approx(200 * heights.size, rel=1e-5)
