"""Clusters and visits, told from the plots' places on a square of 3 km."""

import numpy as np
import pytest

from foreststock.engine.estimation.clusters import clusters_by_place
from foreststock.engine.estimation.estimator import mean_residual
from foreststock.engine.inventory.visits import visits_by_place

SIDE = 3000
SUBPLOTS = 36.6 * np.array(
    [[0, 0], [0, 1], [0.866, -0.5], [-0.866, -0.5]]
)  # as in the United States' inventory


def found(places, areas=None):
    return clusters_by_place(places, np.full(len(places), SIDE**2 / len(places)) if areas is None else areas)


def grid(random, across):
    return (np.argwhere(np.ones((across, across))) + random.random(2)) * SIDE / across


@pytest.mark.parametrize("count", [6, 12, 30, 120, 500])
def test_random_systematic_and_stratified_samples_have_no_clusters(count):
    random = np.random.default_rng(count)
    for _ in range(200):
        dense, sparse = random.uniform(0, SIDE, (2, count, 2)) * [[[0.05, 1]], [[0.95, 1]]]
        areas = np.repeat([0.05, 0.95], count) * SIDE**2 / count
        for clusters in (
            found(random.uniform(0, SIDE, (count, 2))),
            found(grid(random, int(count**0.5))),
            found(np.r_[dense, np.add(sparse, [0.05 * SIDE, 0])], areas),
        ):
            assert np.bincount(clusters).max() == 1


@pytest.mark.parametrize("tracts", [16, 36, 100])
@pytest.mark.once
def test_intervals_from_unnamed_clusters_hold_the_truth(tracts):
    """The residuals are waves that average to 0 over the square, and noise."""
    random, covered = np.random.default_rng(tracts), []
    for _ in range(1000):
        centres = random.uniform(0, SIDE, (tracts, 2))
        places = (centres[:, None] + SUBPLOTS).reshape(-1, 2) + random.normal(0, 2, (4 * tracts, 2))
        waves = 2 * np.pi / SIDE * random.integers(1, 12, (2, 20)) * random.choice([-1, 1], (2, 20))
        residuals = np.sin(places @ waves + random.uniform(0, 2 * np.pi, 20)).sum(axis=1)
        residuals += random.normal(0, 1, len(places))
        groupings, ones = (found(places), np.arange(len(places))), np.ones(len(places))
        corrections = [mean_residual(residuals, 0 * ones, ones, grouping) for grouping in groupings]
        covered.append([abs(one.shift) < one.margin for one in corrections])
    as_clusters, as_random = np.mean(covered, axis=0)
    assert 0.92 < as_clusters < 0.98 and as_random < 0.85


@pytest.mark.parametrize("across", [3, 6, 10])
def test_a_grid_of_clusters_is_found_exactly(across):
    random = np.random.default_rng(across)
    places = (grid(random, across)[:, None] + SUBPLOTS).reshape(-1, 2)
    np.testing.assert_array_equal(
        found(places + random.normal(0, 2, places.shape)), np.arange(len(places)) // 4
    )


def test_visits_are_found_but_not_along_a_road():
    random = np.random.default_rng(0)
    twice = np.tile(grid(random, 8), (2, 1)) + random.normal(0, 2, (128, 2))
    plots = visits_by_place(twice)
    assert len(set(plots)) == 64 and (plots[:64] == plots[64:]).all()
    road = np.column_stack([random.uniform(0, 600, 60), np.zeros(60)])
    assert len(set(visits_by_place(road))) == 60
