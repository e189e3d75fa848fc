"""Canopy metrics, against a search of all pairs, real thinning and known answers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import cKDTree

from foreststock.common.cloud_inputs import Metrics
from foreststock.engine.lidar.canopy import canopy_metrics
from foreststock.engine.lidar.names import CANOPY, MAIN_HEIGHT, PEAKS
from foreststock.engine.lidar.points import FIRST, RECORD, Z_TICKS, Points
from foreststock.engine.modelling.vegetation import at_cover, has_no_vegetation
from foreststock.engine.predictors.kinds.lidar import lidar_predictors


def points_of(x, y, heights, is_first=True):
    records = np.zeros(len(x), RECORD)
    records["height"], records["flags"] = np.round(heights * Z_TICKS), FIRST * is_first
    return Points(x, y, records)


def scan(side, pulses, seed=0):
    """Cones of 12 to 28 m at random places, 400 to a hectare."""
    trees = np.random.default_rng(0).uniform((0, 0, 12), (side, side, 28), (side**2 // 25, 3))
    x, y = np.random.default_rng(seed + 1).uniform(0, side, (2, int(side**2 * pulses))).round(3)
    away, nearest = cKDTree(trees[:, :2]).query(np.c_[x, y], 3)
    return points_of(x, y, np.where(away < 3, trees[nearest, 2] - 2.5 * away, 0).max(axis=1).round(2))


def measured(points, is_inside, area):
    density = np.array([np.count_nonzero(is_inside & points.has(FIRST)) / area])
    found = canopy_metrics(points, is_inside.astype(np.int64) - 1, density, 2)
    return {name: found[name].item() for name in CANOPY}


def in_square(points, low, high):
    return (np.minimum(points.x, points.y) >= low) & (np.maximum(points.x, points.y) < high)


@given(seed=st.integers(0, 999), count=st.integers(700, 2500))
def test_they_equal_a_search_of_all_pairs(seed, count):
    rng = np.random.default_rng(seed)
    x, y = rng.uniform(-20, 20, (2, count)).round(3)
    heights, is_first = rng.permutation(3000)[:count] / 100, rng.random(count) < 0.8
    points = points_of(x, y, heights, is_first)
    found = measured(points, in_square(points, -8, 8), 256)
    x, y, heights, own = (values[is_first] for values in (x, y, heights, in_square(points, -8, 8)))
    is_near = np.hypot(x[own, None] - x, y[own, None] - y) <= 2
    rises, tall = heights - heights[own, None], heights[own] * (heights[own] > 2)
    kept = min(0.5 * 256 / own.sum(), 1)
    chances = kept * (1 - kept) ** (is_near & (rises > 0)).sum(axis=1) * (tall > 0)
    is_pair = is_near & (rises != 0) & (heights > 2) & (tall[:, None] > 0)
    expected = {name: chances @ tall**power / 0.0256 for power, name in enumerate(PEAKS)}
    expected |= {"c_height": tall.mean(), "c_rough": np.abs(rises[is_pair]).mean()}
    assert found == pytest.approx({**expected, "peaks_mean": np.average(tall, weights=chances)}, rel=1e-5)


def test_peaks_are_those_of_a_scan_that_is_really_thinned():
    counts = []
    for seed in range(8):
        sparse = scan(150, 0.5, seed)
        heights = sparse.metres("height")
        first, second = cKDTree(np.c_[sparse.x, sparse.y]).query_pairs(2, output_type="ndarray").T
        is_peak = (heights > 2) & in_square(sparse, 25, 125)
        is_peak[np.where(heights[first] < heights[second], first, second)] = False
        counts.append(is_peak.sum())
    dense = scan(150, 5)
    assert measured(dense, in_square(dense, 25, 125), 1e4)["peaks_ha"] == pytest.approx(np.mean(counts), 0.03)


@pytest.mark.parametrize("pulses", [0.6, 2, 30])
def test_pulse_density_has_no_say(pulses):
    usual, other = (
        measured(points, in_square(points, 5, 115), 110**2) for points in (scan(120, 6), scan(120, pulses))
    )
    assert other == pytest.approx(usual, rel=0.05)


def test_clipped_circles_agree_with_the_whole_scan():
    points, radius = scan(200, 3), 11.28
    clipped = []
    for x, y in np.random.default_rng(0).uniform(15, 185, (250, 2)):
        own = points.take(np.hypot(points.x - x, points.y - y) < radius)
        clipped.append(list(measured(own, np.ones(len(own), bool), np.pi * radius**2).values()))
    whole = measured(points, in_square(points, 15, 185), 170**2)
    np.testing.assert_allclose(np.mean(clipped, axis=0), list(whole.values()), rtol=0.03)


def test_the_order_of_the_points_and_the_ground_between_parts_have_no_say():
    points = scan(40, 20)
    alone = measured(points, np.ones(len(points), bool), 1600)
    shuffled = points.take(np.random.default_rng(0).permutation(len(points)))
    assert measured(shuffled, np.ones(len(points), bool), 1600) == pytest.approx(alone, rel=1e-12)
    x, y = (np.append(along, along + 300_000) for along in (points.x, points.y))
    twice = Points(x, y, np.tile(points.records, 2))
    assert measured(twice, np.ones(len(twice), bool), 3200) == pytest.approx(alone, rel=0.03)


def test_open_ground_is_zero_and_no_points_are_blank():
    points = scan(30, 2)
    points.records["height"] //= 20
    found = canopy_metrics(points, np.zeros(len(points), np.int64), np.array([2, np.nan]), 2)
    np.testing.assert_equal(found, dict.fromkeys(CANOPY, np.array([0, np.nan])))


def test_a_half_felled_cell_is_judged_as_the_stand_that_is_left():
    whole, half = scan(140, 2), scan(140, 2)
    half.records["height"][half.x % 70 > 35] = 0
    values = np.zeros((1 + len(CANOPY), 3))
    for column, points in enumerate([whole, half]):
        cover = 100 * np.mean(points.metres("height") > 2)
        values[:, column] = cover, *measured(points, np.ones(len(points), bool), 140**2).values()
    predictors = lidar_predictors(Metrics(canopy_metrics=True), MAIN_HEIGHT[-1:])
    closed, shares = at_cover(values, predictors, values[0, 0])
    np.testing.assert_allclose(shares, [1, 0.5, 0], atol=0.03)
    np.testing.assert_allclose(closed[:, 1], values[:, 0], rtol=0.1)
    assert has_no_vegetation(values[1:], predictors[1:]).tolist() == [False, False, True]
