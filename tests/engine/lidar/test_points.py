"""Low noise and scanned ground, on made-up points."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from foreststock.engine.lidar.outliers import find_outliers
from foreststock.engine.lidar.points import RECORD, Z_TICKS, Points
from foreststock.engine.lidar.scanned import FINE_STEP, close_gaps, scanned_shares


def points_at(x, y, z=0.0):
    records = np.zeros(len(x), RECORD)
    records["z"] = np.round(z * Z_TICKS)
    return Points(np.array(x), np.array(y), records)


def wood(random, slope=0.0):
    """2 returns a m² on 80 × 80 m, of which 60% are in crowns. Also the height of each."""
    x, y = random.uniform(0, 80, (2, 12_800))
    heights = np.where(
        random.random(len(x)) < 0.6, random.uniform(8, 20, len(x)), random.normal(0, 0.05, len(x))
    )
    return x, y, 300 + slope * x + heights, heights


@given(seed=st.integers(0, 999), count=st.integers(2, 80), depth=st.floats(4, 60), slope=st.floats(0, 0.8))
def test_a_cluster_under_the_ground_is_noise_and_nothing_else_is(seed, count, depth, slope):
    random = np.random.default_rng(seed)
    x, y, z, _ = wood(random, slope)
    x[:count], y[:count] = random.uniform(5, 75, (2, 1)) + random.uniform(-2, 2, (2, count))
    z[:count] = 300 + slope * x[:count] - depth - random.random(count)
    assert np.flatnonzero(find_outliers(points_at(x, y, z))).tolist() == list(range(count))


@pytest.mark.parametrize("shape", ["sinkhole", "ravine"])
def test_hollows_are_not_noise(shape):
    x, y, z, _ = wood(np.random.default_rng(0))
    away = np.hypot(x - 42, y - 42) if shape == "sinkhole" else np.abs(x - y)
    assert not find_outliers(points_at(x, y, z - (7 - away).clip(0))).any()


def test_ground_in_the_gaps_of_a_closed_canopy_is_not_noise():
    x, y, *_ = wood(np.random.default_rng(0))
    is_gap = np.hypot(x % 20 - 8, y % 20 - 8) < 1.5
    assert not find_outliers(points_at(x, y, np.where(is_gap, 300, 325))).any()


@given(seed=st.integers(0, 999), shape=st.tuples(*[st.integers(1, 60)] * 2), radius=st.integers(0, 12))
def test_closing_equals_scipys(seed, shape, radius):
    is_hit = np.random.default_rng(seed).random(shape) < 0.02
    expected = ndimage.grey_closing(is_hit, 2 * radius + 1, mode="nearest")
    np.testing.assert_array_equal(close_gaps(is_hit, 1, 2 * radius), expected)


@given(
    seed=st.integers(0, 999),
    density=st.sampled_from([2, 6, 20]),
    angle=st.floats(0, 7),
    offset=st.floats(-6, 6),
)
def test_the_scanned_share_is_the_area_within_the_scans_edge(seed, density, angle, offset):
    def is_scanned(x, y):
        return (x - 10) * np.cos(angle) + (y - 10) * np.sin(angle) < offset

    def group(x, y):
        return np.where((np.abs(x - 10) < 10) & (np.abs(y - 10) < 10), 0, -1)

    x, y = np.random.default_rng(seed).uniform(-10, 30, (2, 1600 * density))
    bounds, has = np.array([0, 0, 20, 20]), is_scanned(x, y)
    assert scanned_shares(points_at(x, y), bounds, FINE_STEP, group, 1) == 1
    truth = is_scanned(*np.mgrid[0.05:20:0.1, 0.05:20:0.1]).mean()
    assert scanned_shares(points_at(x[has], y[has]), bounds, FINE_STEP, group, 1) == pytest.approx(
        truth, abs=0.04
    )
