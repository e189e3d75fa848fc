"""Point clouds as suppliers deliver them: in any CRS and unit, with ragged edges, buffers and lists of tiles."""

import json
from pathlib import Path

import laspy
import numpy as np
import pytest
from osgeo import gdal, osr
from qgis.core import QgsCoordinateReferenceSystem, QgsPointCloudLayer, QgsProcessingException
from support.clouds import (
    PULSES,
    TOP,
    TREES_HA,
    US_FOOT,
    geo_keys,
    make_cloud,
    orchard,
    reference,
    write_las,
)
from support.files import CRS, NORTH, WEST, box, read_bands
from support.processing import frame_of, make_layer, run

DENSITIES = {"TREE_METRICS": True, "PULSE_DENSITY": True}


def metrics(*clouds, **parameters):
    return read_bands(run("lidarmetrics", POINT_CLOUDS=list(clouds), **parameters)["OUTPUT"])


def plain(path, level=300, width=40, **settings):
    east, south, heights, classes = orchard(width)
    return make_cloud(path, east, south, level + heights, classification=classes, **settings)


def converted(points, source, target):
    return np.array(
        osr.CoordinateTransformation(reference(source), reference(target)).TransformPoints(points)
    )[:, :2]


# Distances


@pytest.mark.parametrize("crs", ["EPSG:3857", "EPSG:3034", "EPSG:6933", "EPSG:4087", "ESRI:54008"])
def test_distances_and_areas_are_those_on_the_ground(tmp_path, crs):
    east, south, heights, classes = orchard(80)
    x, y = converted(np.c_[WEST + east, NORTH - south], CRS, crs).T
    path = write_las(tmp_path / "c.las", x, y, 300 + heights, crs, classification=classes)
    true, found = (
        frame_of(run("lidartrees", POINT_CLOUDS=[cloud])["TOPS"])
        for cloud in (plain(tmp_path / "t.las", 300, 80), path)
    )
    assert len(found) == len(true) == 400
    assert found.crown_m2.mean() == pytest.approx(true.crown_m2.mean(), rel=0.03)
    plot = make_layer([box(20, 20, 40, 40)], n=[1])
    table = frame_of(run("extract", PLOTS=plot, POINT_CLOUDS=[path], TREE_METRICS=True)["OUTPUT"])
    assert table.trees_ha.item() == pytest.approx(TREES_HA, rel=0.01)
    output = run("lidarmetrics", POINT_CLOUDS=[path], **DENSITIES)["OUTPUT"]
    assert np.nanmedian(read_bands(output)["pulse_density"]) == pytest.approx(PULSES, rel=0.02)
    dataset = gdal.Open(output)
    left, across, _, top, _, down = dataset.GetGeoTransform()
    corners = converted([(left, top), (left + across, top), (left, top + down)], dataset.GetProjection(), CRS)
    assert np.hypot(*(corners[1:] - corners[0]).T) == pytest.approx([20, 20], rel=0.015)


def test_sites_at_two_latitudes_of_web_mercator_are_each_true_to_scale(tmp_path):
    east, south, heights, classes = orchard(60)
    for name, away in ("north", 0), ("south", 200_000):
        x, y = converted(np.c_[WEST + east, NORTH - south - away], CRS, "EPSG:3857").T
        write_las(tmp_path / f"{name}.las", x, y, 300 + heights, "EPSG:3857", classification=classes)
    densities = metrics(tmp_path, PULSE_DENSITY=True)["pulse_density"]
    assert [np.nanmedian(site) for site in (densities[:9], densities[-9:])] == pytest.approx(
        [PULSES] * 2, rel=0.015
    )


def test_degrees_are_refused(tmp_path):
    path = write_las(tmp_path / "c.las", [15, 15.001], [45, 45.001], [300, 310], "EPSG:4326")
    with pytest.raises(QgsProcessingException, match=r"c\.las” is not in a projected CRS\. Reproject it"):
        metrics(path)


UNBALANCED = 'COMPD_CS["x",PROJCS["x"]],VERT_CS["NAVD88",VERT_DATUM["x",2005],UNIT["Foot_US",1.0]]]'
IN_FEET = {
    "compound": ({"crs": f"{CRS}+6360"}, {}),
    "compound, CLOUD_CRS": ({"crs": f"{CRS}+6360"}, {"CLOUD_CRS": CRS}),
    "WKT and a unit's key": ({"records": [geo_keys({4099: 9003})]}, {}),
    "WKT and a vertical CRS's key": ({"records": [geo_keys({4096: 6360})]}, {}),
    "keys, CLOUD_CRS": ({"crs": "", "records": [geo_keys({4096: 5703, 4099: 9002})]}, {"CLOUD_CRS": CRS}),
    "broken WKT": (
        {"crs": "", "records": [laspy.vlrs.known.WktCoordinateSystemVlr(UNBALANCED)]},
        {"CLOUD_CRS": CRS},
    ),
    "Z_UNIT": ({}, {"Z_UNIT": "feet"}),
}


def in_feet(path, **settings):
    east, south, heights, classes = orchard()
    return make_cloud(path, east, south, (300 + heights) / US_FOOT, classification=classes, **settings)


@pytest.mark.parametrize("case", IN_FEET)
def test_feet_are_kept_when_read_and_when_written_again(tmp_path, case):
    settings, parameters = IN_FEET[case]
    path = in_feet(tmp_path / "c.las", **settings)
    again = run("lidarground", POINT_CLOUDS=[path], **parameters)["OUTPUT"]
    for bands in (metrics(path, **parameters), metrics(again)):
        assert bands["h_max"].max() == pytest.approx(TOP, abs=0.2)


def test_two_units_for_z_need_a_choice(tmp_path):
    path = in_feet(tmp_path / "c.las", crs=f"{CRS}+5703", records=[geo_keys({4099: 9003})])
    with pytest.raises(QgsProcessingException, match=r"both in metres and in feet\. Choose one in Z_UNIT"):
        metrics(path)
    assert metrics(path, Z_UNIT="feet")["h_max"].max() == pytest.approx(TOP, abs=0.2)


# Cover and the scan's edge


@pytest.mark.parametrize("ground_class", [1, 2])
def test_ground_that_scatters_around_zero_counts_towards_cover(tmp_path, ground_class):
    east, south, heights, classes = orchard()
    z = heights + np.random.default_rng(0).normal(0, 0.08, len(east))
    for level in (0, 300):
        path = make_cloud(
            tmp_path / "c.las", east, south, level + z, classification=np.where(classes == 2, ground_class, 1)
        )
        assert metrics(path)["cover"].mean() == pytest.approx(100 * np.mean(heights > 0), abs=0.1)


def test_a_cell_counts_by_its_scanned_share_and_a_sliver_is_blank(tmp_path):
    east, south, heights, classes = orchard(52, 42)
    bands = metrics(
        make_cloud(tmp_path / "c.las", east, south, 300 + heights, classification=classes), **DENSITIES
    )
    assert all(np.isnan(band[2]).all() and np.isfinite(band[:2]).all() for band in bands.values())
    assert bands["trees_ha"][:2] == pytest.approx(np.full((2, 3), TREES_HA), rel=0.01)
    assert bands["pulse_density"][:2] == pytest.approx(np.full((2, 3), PULSES), rel=0.06)


def test_a_plot_counts_by_its_scanned_share(tmp_path):
    plot = make_layer([box(28, 8, 20, 20)], n=[1])
    table = frame_of(
        run("extract", PLOTS=plot, POINT_CLOUDS=[plain(tmp_path / "c.las")], TREE_METRICS=True)["OUTPUT"]
    )
    assert table.trees_ha.item() == pytest.approx(TREES_HA, rel=0.05)


def test_a_lake_with_few_returns_is_bare_and_not_blank(tmp_path):
    east, south, heights, classes = orchard()
    is_land = east < 20
    lake = [
        np.append(values[is_land], value)
        for values, value in [(east, 33), (south, 9), (heights, 0), (classes, 9)]
    ]
    cover = metrics(make_cloud(tmp_path / "c.las", *lake[:3], classification=lake[3]))["cover"]
    np.testing.assert_array_equal(cover[:, 1], [0, np.nan])


# Overlaps


@pytest.mark.parametrize("buffer", [6, 99], ids=["buffered tiles", "two copies"])
def test_points_that_two_files_share_count_once(tmp_path, buffer):
    east, south, heights, classes = orchard(60)
    (tmp_path / "tiles").mkdir()
    for name, has in ("west.las", east < 30 + buffer), ("east.laz", east > 30 - buffer):
        make_cloud(
            tmp_path / "tiles" / name, east[has], south[has], 300 + heights[has], classification=classes[has]
        )
    np.testing.assert_equal(
        metrics(tmp_path / "tiles", **DENSITIES), metrics(plain(tmp_path / "c.las", 300, 60), **DENSITIES)
    )
    assert len(laspy.read(run("lidarground", POINT_CLOUDS=[tmp_path / "tiles"])["OUTPUT"])) == len(east)


def test_a_rounded_copy_counts_once_and_another_flight_line_adds_its_points(tmp_path):
    first, rounded = plain(tmp_path / "a.las"), plain(tmp_path / "b.las", scale=0.01)
    east, south, heights, classes = orchard(seed=1)
    other = make_cloud(tmp_path / "c.las", east, south, 300 + heights, classification=classes)
    for files, pulses in ((first, first, rounded), PULSES), ((first, other), 2 * PULSES):
        assert metrics(*files, PULSE_DENSITY=True)["pulse_density"].mean() == pytest.approx(pulses, rel=0.002)


# Virtual point clouds


def write_list(path, hrefs, crs=CRS):
    west, south = converted([(WEST, NORTH - 40)], CRS, "EPSG:4326")[0]
    outline = [[west, south], [west + 0.001, south], [west, south + 0.001], [west, south]]
    properties = {
        "datetime": "2024-06-01T00:00:00Z",
        "pc:count": 12_800,
        "pc:type": "lidar",
        "pc:schemas": [],
    }
    properties |= {
        "proj:wkt2": reference(crs).ExportToWkt(),
        "proj:bbox": [WEST, NORTH - 40, 0, WEST + 40, NORTH, 999],
    }
    items = [
        {
            "type": "Feature",
            "id": str(number),
            "stac_version": "1.0.0",
            "stac_extensions": [
                "https://stac-extensions.github.io/pointcloud/v1.0.0/schema.json",
                "https://stac-extensions.github.io/projection/v1.1.0/schema.json",
            ],
            "assets": {"data": {"href": href, "roles": ["data"]}},
            "geometry": {"type": "Polygon", "coordinates": [outline]},
            "bbox": [west, south, 0, west + 0.001, south + 0.001, 999],
            "properties": properties,
            "links": [],
        }
        for number, href in enumerate(hrefs)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": items}))
    return str(path)


def test_a_virtual_cloud_gives_its_files_and_the_crs_that_they_lack(tmp_path):
    east, south, heights, classes = orchard()
    files = [
        make_cloud(
            tmp_path / name, east[has], south[has], 300 + heights[has], "", classification=classes[has]
        )
        for name, has in [("west tile.las", east < 17), ("east.laz", east >= 17)]
    ]
    listed = write_list(tmp_path / "all.vpc", ["./west tile.las", Path(files[1]).as_posix()])
    np.testing.assert_equal(metrics(listed), metrics(plain(tmp_path / "whole.las")))


def test_a_virtual_layer_with_a_horizontal_crs_keeps_its_files_feet(tmp_path):
    in_feet(tmp_path / "c.las", crs=f"{CRS}+6360")
    layer = QgsPointCloudLayer(write_list(tmp_path / "all.vpc", ["./c.las"]), "all", "vpc")
    if not layer.isValid():
        pytest.skip("this QGIS cannot open virtual point clouds")
    layer.setCrs(QgsCoordinateReferenceSystem(CRS))
    bands = read_bands(run("lidarmetrics", POINT_CLOUD_LAYERS=[layer])["OUTPUT"])
    assert bands["h_max"].max() == pytest.approx(TOP, abs=0.2)


@pytest.mark.parametrize(
    ("href", "message"),
    [
        ("gone.laz", r"gone\.laz”, which is missing"),
        ("https://127.0.0.1:9/a.laz", "Download"),
        (7, "not a virtual"),
    ],
)
def test_a_virtual_cloud_that_cannot_be_followed_says_why(tmp_path, href, message):
    with pytest.raises(QgsProcessingException, match=message):
        metrics(write_list(tmp_path / "all.vpc", [href]))
