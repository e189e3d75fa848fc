"""Polygons in arrays, against GEOS."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import ogr

from foreststock.engine.geo import shapes
from foreststock.engine.geo.overlay import overlapping_boxes, shared_areas
from foreststock.engine.geo.polygon_array import PolygonArray

ORIGIN = np.array([500_000, 5_000_000])
seeds, roundings = st.integers(0, 10**6), st.sampled_from([0, 6])


def closed(ring):
    return shapes.polygon_of([[ORIGIN + np.vstack([ring, ring[:1]])]])


def scribble(rng, decimals, most=25):
    """Repaired, it has many parts and holes. On whole metres, many edges coincide or are upright."""
    return closed(rng.uniform(0, 8, (rng.integers(3, most), 2)).round(decimals))


def assert_shared_areas_equal_those_of_geos(polygons):
    array = PolygonArray.of(polygons)
    pairs = overlapping_boxes(array.boxes)
    found = np.zeros((len(polygons),) * 2)
    found[tuple(pairs.T)] = shared_areas(array, pairs)
    expected = [shapes.shared_area(polygons[0], other) for other in polygons[1:]]
    np.testing.assert_allclose(found[0, 1:], expected, atol=1e-6)


@given(seeds, roundings)
def test_shared_areas_equal_those_of_geos(seed, decimals):
    rng = np.random.default_rng(seed)
    first, second = (shapes.repaired(scribble(rng, decimals)) for _ in range(2))
    assert_shared_areas_equal_those_of_geos([first, second, first, second.Difference(first)])


def test_a_crooked_polygon_among_many_small_ones():
    rng, angles = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 1500, endpoint=False)
    ring = 50 + np.c_[np.cos(angles), np.sin(angles)] * rng.uniform(35, 45, (1500, 1))
    crooked = closed(ring).Difference(closed(50 + (ring - 50) / 3))
    small = [closed(at + rng.uniform(0, 9, (3, 2))) for at in rng.uniform(0, 95, (200, 2))]
    assert_shared_areas_equal_those_of_geos([crooked, *small])


@given(seeds, roundings)
def test_rings_that_cross_or_touch_themselves_are_repaired_as_by_geos(seed, decimals):
    rng = np.random.default_rng(seed)
    drawn = [scribble(rng, decimals, most=8) for _ in range(20)]
    array = PolygonArray.repaired([bytes(one.ExportToWkb(ogr.wkbNDR)) for one in drawn])
    np.testing.assert_allclose(array.areas, [shapes.repaired(one).GetArea() for one in drawn], atol=1e-7)
    for row in np.flatnonzero(array.areas > 0.01):
        assert array.geometry(row).IsValid()
        np.testing.assert_allclose(
            array.centroids[row], array.geometry(row).Centroid().GetPoint_2D(), rtol=1e-12
        )


@pytest.mark.parametrize("order", [ogr.wkbNDR, ogr.wkbXDR])
@pytest.mark.parametrize("export", ["ExportToWkb", "ExportToIsoWkb"])
def test_every_kind_of_wkb_is_read(order, export):
    areas = {
        "Polygon Z ((0 0 5, 0 2 5, 2 0 5, 0 0 5))": 2,
        "Polygon M ((0 0 5, 3 0 5, 0 2 5, 0 0 5))": 3,
        "MultiPolygon ZM (((0 0 1 2, 4 0 1 2, 0 2 1 2, 0 0 1 2)))": 4,
        "MultiPolygon (((0 0, 4 0, 4 4, 0 4, 0 0), (1 1, 2 1, 2 2, 1 1)), ((5 5, 6 5, 6 6, 5 5)))": 16,
        "MultiPolygon (((0 0, 2 0, 2 2, 0 2, 0 0)), ((9 9, 10 9, 10 10, 9 10, 9 9)))": 5,
        "CurvePolygon (CircularString (0 0, 2 0, 0 0))": np.pi,
        "GeometryCollection (Point (9 9), Polygon ((0 0, 2 0, 0 1, 0 0)))": 1,
        "Polygon ((0 0, 6 0, 0 2))": 6,
        "Polygon ((0 0, 1 1, 0 0))": 0,
        "Polygon Empty": 0,
        "LineString (0 0, 1 1)": 0,
    }
    blobs = [bytes(getattr(ogr.CreateGeometryFromWkt(text), export)(order)) for text in areas]
    array = PolygonArray.repaired([*blobs, None])
    np.testing.assert_allclose(array.areas, [*areas.values(), 0], rtol=0.002)
    assert np.isnan(array.boxes[-4:]).all() and array.boxes[3].tolist() == [0, 0, 6, 6]


def test_wkb_that_is_cut_short_is_not_read_beyond_its_end():
    whole = bytes(closed(np.array([[0, 0], [1, 0], [0, 1]])).ExportToWkb(ogr.wkbNDR))
    for size in range(1, len(whole)):
        with pytest.raises(RuntimeError):
            PolygonArray.repaired([whole[:size], whole])
