import numpy as np
import pytest
from scipy import optimize, stats
from scipy.spatial.distance import pdist
from support.files import NORTH, WEST, box
from support.maps import shape
from support.stands import tiling

from foreststock.engine.estimation import correlation
from foreststock.engine.estimation.locating import stands_at
from foreststock.engine.estimation.map_errors import margins
from foreststock.engine.estimation.patches import (
    Patches,
    elongations_of,
    exponential,
    moments,
    own_correlations,
    variance_of_sums,
)
from foreststock.engine.geo.polygon_array import PolygonArray


@pytest.mark.parametrize(("length", "width"), [(70, 70), (700, 700), (900, 40)])
@pytest.mark.parametrize("reach", [30, 300])
def test_a_turned_rectangle_has_the_mean_correlation_of_its_points(length, width, reach):
    turn = np.array([[0.8, 0.6], [-0.6, 0.8]])
    ring = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) * [length, width] @ turn + [WEST, NORTH]
    areas, centres, covariances = moments(np.vstack([ring, ring]), np.array([0, 5]))
    np.testing.assert_allclose(centres, [ring[:4].mean(axis=0)] * 2, atol=1e-6)
    points = np.random.default_rng(0).random((1500, 2)) * [length, width]
    found = own_correlations(areas, elongations_of(areas, covariances)) @ exponential(reach)
    np.testing.assert_allclose(found, np.exp(-pdist(points) / reach).mean(), rtol=0.12)


def test_many_small_squares_vary_as_the_one_that_they_form():
    centres = 20.0 * np.argwhere(np.ones((30, 30)))
    summed = variance_of_sums(
        Patches.squares(centres, np.full(900, 400.0)), np.full(900, 1 / 900), np.zeros(900, int), 1
    )
    np.testing.assert_allclose(summed, own_correlations(np.array([600.0**2])), rtol=0.1)


def test_plots_lie_in_the_stands_that_ogr_finds():
    holed = shape(box(100, 100, 600, 600)).Difference(shape(box(200, 200, 300, 300)))
    polygons = [*tiling(3, 900, 8), holed, shape(box(0, 950, 50, 50)), shape("Polygon EMPTY")]
    points = np.vstack([np.random.default_rng(0).uniform(0, 1000, (300, 2)), [[50, 970], [0, 1000]]])
    points = points * [1, -1] + [WEST, NORTH]
    expected = []
    for x, y in points:
        holding = [row for row, one in enumerate(polygons) if one.Intersects(shape(f"Point ({x} {y})"))]
        expected.append(min(holding, key=lambda row: polygons[row].GetArea(), default=-1))
    found = stands_at(np.vstack([[np.nan, np.nan], points]), PolygonArray.of(polygons))
    assert found.tolist() == [-1, *expected]


def test_the_restricted_likelihood_equals_that_of_contrasts():
    random = np.random.default_rng(0)
    plots, stands = Patches.squares(random.uniform(0, 500, (30, 2)), np.full(30, 400.0)), np.arange(30) % 7
    variances = correlation.candidates(correlation.DELINEATED)[0][::9] * correlation.per_plot(400)
    residuals, contrasts = random.uniform(-1, 1, 30), np.diff(np.eye(30), axis=0)
    expected = []
    for candidate in variances:
        covariance = (
            contrasts @ (correlation.among_plots(plots, stands, np.arange(30)) @ candidate) @ contrasts.T
        )
        values = contrasts @ residuals
        scale = values @ np.linalg.solve(covariance, values) / 29
        expected.append(stats.multivariate_normal.logpdf(values, cov=scale * covariance))
    found = correlation.log_likelihoods(variances, plots, stands, residuals, np.zeros(30))
    np.testing.assert_allclose(found - found[0], np.subtract(expected, expected[0]), atol=1e-8)


def test_a_margin_holds_95_percent_of_a_mix():
    deviations = np.random.default_rng(0).lognormal(0, np.linspace(0, 1, 20)[:, None], (20, 24))
    expected = [
        optimize.brentq(lambda margin, row=row: stats.norm.cdf(margin / row).mean() - 0.975, 0, 100)
        for row in deviations
    ]
    np.testing.assert_allclose(margins(deviations), expected, rtol=0.01)
