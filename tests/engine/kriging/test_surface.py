import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pykrige import OrdinaryKriging

from foreststock.engine.kriging import surface
from foreststock.engine.kriging.surface import Surface
from foreststock.engine.kriging.variogram import FAMILIES, Variogram


def flat(points):
    return np.pad(np.asarray(points, float), [(0, 0), (0, 1)])


@given(
    family=st.sampled_from(FAMILIES),
    count=st.sampled_from([3, 40, 300]),
    reach=st.floats(50, 900),
    seed=st.integers(0, 99),
)
def test_kriging_equals_pykrige(family, count, reach, seed):
    random = np.random.default_rng(seed)
    points, cells, values = (
        random.uniform(0, 1000, (count, 2)),
        random.uniform(-99, 1099, (600, 2)),
        random.normal(size=count),
    )
    peer = OrdinaryKriging(*points.T, values, family, {"psill": 0.8, "range": reach, "nugget": 0.1})
    ours = Surface(flat(points), values, Variogram(family, 0.1, 0.8, reach))
    np.testing.assert_allclose(
        [ours.estimate(flat(cells)), ours.variance(flat(cells))], peer.execute("points", *cells.T), atol=1e-5
    )


def test_patches_agree_with_kriging_from_all_points(monkeypatch):
    random = np.random.default_rng(0)
    points, cells = flat(random.uniform(0, 5000, (1800, 2))), flat(random.uniform(0, 5000, (2000, 2)))
    values = np.sin(points[:, 0] / 300) + np.cos(points[:, 1] / 400) + random.normal(0, 0.3, 1800)
    results = []
    for max_global in (2000, 500):
        monkeypatch.setattr(surface, "MAX_GLOBAL", max_global)
        kriging = Surface(points, values, Variogram("exponential", 0.1, 1, 1500))
        results.append([kriging.estimate(cells), kriging.variance(cells)])
    assert 0 < np.abs(np.subtract(*results)).max() < 0.05  # of a surface that spans ±2
