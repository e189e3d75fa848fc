import numpy as np
import pytest

from foreststock.engine.modelling.intervals import Intervals


def test_intervals_cover_their_share_and_widen_with_the_errors():
    random = np.random.default_rng(0)
    predicted = random.uniform(10, 400, 40_000)
    observed = predicted * random.gamma(16, 1 / 16, len(predicted))
    below, above = Intervals.fit(observed[:2000], predicted[:2000]).widths(predicted)
    lower, upper = predicted - below, predicted + above
    is_covered = (lower <= observed) & (observed <= upper)
    for part in (predicted < 130, predicted > 280):
        assert is_covered[part].mean() == pytest.approx(0.9, abs=0.03)
    assert (upper - lower)[predicted > 280].mean() > 3 * (upper - lower)[predicted < 130].mean()
