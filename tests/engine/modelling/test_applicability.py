import numpy as np
from scipy.spatial.distance import cdist

from foreststock.engine.modelling.applicability import Applicability


def test_the_area_of_applicability_follows_its_definition():
    random = np.random.default_rng(0)
    known, new, folds = random.normal(size=(3, 80)), random.normal(0, 2, (3, 500)), np.arange(80) % 4
    importance = np.array([5.0, 1.0, 0.0])
    train, cells = (
        (values.T - known.mean(axis=1)) / known.std(axis=1) * importance for values in (known, new)
    )
    index = (cdist(train, train) + 1e9 * (folds[:, None] == folds)).min(axis=1)
    low, high = np.quantile(index, [0.25, 0.75])
    expected = cdist(cells, train).min(axis=1) <= min(high + 1.5 * (high - low), index.max())
    assert 0.2 < expected.mean() < 0.8
    np.testing.assert_array_equal(Applicability.fit(known, importance, folds).holds(new), expected)
