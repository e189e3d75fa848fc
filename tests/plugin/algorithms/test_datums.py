"""Plots are sampled where QGIS draws them."""

import socket
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, osr
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsPointXY,
    QgsProcessingException,
    QgsProject,
)
from support.files import make_raster, read_bands
from support.processing import Log, frame_of, make_layer, run

from foreststock.processing_provider.client import stop_idle_workers

MADRID, ED50, ETRS89 = (-3.7, 40.4), 23030, 25830
PIXEL, SIDE = 0.5, 81


def crs(code):
    return QgsCoordinateReferenceSystem(f"EPSG:{code}")


def moved(point, *codes):
    for source, target in zip(codes, codes[1:]):
        point = QgsCoordinateTransform(crs(source), crs(target), QgsProject.instance()).transform(point)
    return point


def shift(east, north):
    return f"+proj=affine +xoff={east} +yoff={north}"


def by_grid(name):
    return (
        f"+proj=pipeline +step +inv +proj=utm +zone=30 +ellps=intl +step +proj=hgridshift +grids={name} "
        "+step +proj=utm +zone=30 +ellps=GRS80"
    )


def choose(source, target, pipeline, allow_fallback=True):
    choices = QgsCoordinateTransformContext()
    assert choices.addCoordinateOperation(crs(source), crs(target), pipeline, allow_fallback)
    QgsProject.instance().setTransformContext(choices)


@pytest.fixture(autouse=True)
def plain_project():
    yield
    QgsProject.instance().setTransformContext(QgsCoordinateTransformContext())
    QgsProject.instance().setCrs(QgsCoordinateReferenceSystem())


def ruler(path, centre, code):
    """Its bands are the distances east and north of the centre."""
    steps = (np.arange(SIDE) - SIDE // 2) * PIXEL
    corner = centre.x() - SIDE * PIXEL / 2, centre.y() + SIDE * PIXEL / 2
    return make_raster(path, np.meshgrid(steps, -steps), ["east", "north"], PIXEL, f"EPSG:{code}", corner)


def miss(folder, plot, source, expected, target, log=None):
    """How far from the expected place the plot is sampled."""
    plots = make_layer([plot.asWkt()], f"EPSG:{source}", n=[1])
    raster = ruler(folder / "ruler.tif", expected, target)
    found = frame_of(run("extract", log, PLOTS=plots, RASTERS=[raster], RECIPES=None)["OUTPUT"])
    return np.hypot(found.east[0], found.north[0])


@pytest.mark.parametrize(
    ("source", "target", "place"),
    [
        (ED50, ETRS89, MADRID),
        (ETRS89, ED50, MADRID),
        (4230, 32630, MADRID),  # latitude first
        (26710, 32610, (-122, 45)),
        (32632, 31467, (9, 50)),  # northing first
        (5514, 32633, (15, 50)),
        (4214, 32650, (117, 36)),
        (4807, 2154, (2, 47)),  # grads from Paris
        (9000, 7855, (147, -37)),  # it depends on the date
    ],
)
def test_by_default_plots_go_the_way_that_qgis_picks(tmp_path, source, target, place):
    plot = moved(QgsPointXY(*place), 4326, source)
    assert miss(tmp_path, plot, source, moved(plot, source, target), target) == 0


def test_the_projects_choice_holds_in_either_direction_and_for_one_job(tmp_path):
    plot, log = QgsPointXY(440_000, 4_470_000), Log()
    usual = moved(plot, ED50, ETRS89)
    choose(ED50, ETRS89, shift(300, -40))
    assert miss(tmp_path, plot, ED50, QgsPointXY(440_300, 4_469_960), ETRS89, log) == 0
    assert "EPSG:23030 and EPSG:25830, coordinates are converted as in QGIS, by the project's" in log.text
    choose(ETRS89, ED50, shift(300, -40))
    assert moved(plot, ED50, ETRS89) == QgsPointXY(439_700, 4_470_040)
    assert miss(tmp_path, plot, ED50, QgsPointXY(439_700, 4_470_040), ETRS89) == 0
    QgsProject.instance().setTransformContext(QgsCoordinateTransformContext())
    assert miss(tmp_path, plot, ED50, usual, ETRS89) == 0


@pytest.mark.telling
def test_a_choice_made_for_the_projects_own_crs_holds_between_two_others(tmp_path):
    plot = QgsPointXY(440_000, 4_470_000)
    QgsProject.instance().setCrs(crs(ETRS89))
    choose(ED50, ETRS89, shift(200, 70))
    assert miss(tmp_path, plot, ED50, moved(plot, ED50, ETRS89, 32629), 32629) == 0


def test_rasters_are_resampled_by_the_projects_choice(tmp_path):
    choose(ED50, ETRS89, shift(303, -42))
    old = ruler(tmp_path / "old.tif", QgsPointXY(440_000, 4_470_000), ED50)
    template = ruler(tmp_path / "new.tif", QgsPointXY(440_300, 4_469_960), ETRS89)
    stacked = run("stack", RASTERS=[old], TEMPLATE=template)["OUTPUT"]
    west, _, _, north, _, _ = gdal.Open(stacked).GetGeoTransform()
    row, col = int((north - 4_469_960) / PIXEL), int((440_300 - west) / PIXEL)
    assert [band[row, col] for band in read_bands(stacked).values()] == pytest.approx([-3, 2], abs=1e-4)


@pytest.fixture
def grid():
    """In the profile: 10 seconds of arc to the north, in the degree around Madrid."""
    path = Path(QgsApplication.qgisSettingsDirPath()) / "proj" / "around_madrid.tif"
    path.parent.mkdir(exist_ok=True)
    offsets = np.stack([np.full((11, 11), 10), np.zeros((11, 11))])
    make_raster(path, offsets, ["latitude_offset", "longitude_offset"], 0.1, "EPSG:4230", (-4.2, 41))
    gdal.Open(str(path), gdal.GA_Update).SetMetadataItem("TYPE", "HORIZONTAL_OFFSET")
    return path.name


def test_a_grid_in_the_profile_is_used_as_far_as_it_reaches(tmp_path, grid):
    inside, beyond = (moved(QgsPointXY(*place), 4230, ED50) for place in (MADRID, (-2, 42)))
    usual = moved(inside, ED50, ETRS89)
    choose(ED50, ETRS89, by_grid(grid))
    assert moved(inside, ED50, ETRS89).distance(usual) > 300
    for plot in (inside, beyond):
        assert miss(tmp_path, plot, ED50, moved(plot, ED50, ETRS89), ETRS89) == 0
    choose(ED50, ETRS89, by_grid(grid), allow_fallback=False)
    with pytest.raises(QgsProcessingException, match="plots lie outside"):
        miss(tmp_path, beyond, ED50, beyond, ETRS89)


def test_a_missing_grid_is_named(tmp_path):
    plot = QgsPointXY(440_000, 4_470_000)
    choose(ED50, ETRS89, by_grid("absent.tif"))
    with pytest.raises(QgsProcessingException, match=r"needs the grid absent\.tif, which is not installed"):
        miss(tmp_path, plot, ED50, plot, ETRS89)


def test_a_grid_that_cannot_be_fetched_is_named_with_the_network(tmp_path, monkeypatch):
    plot = QgsPointXY(440_000, 4_470_000)
    choose(ED50, ETRS89, by_grid("es_ign_SPED2ETV2.tif"))
    assert not osr.GetPROJEnableNetwork()  # settled for this process before the variable changes
    with socket.socket() as closed:  # bound but not listening, so it refuses
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("PROJ_NETWORK_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("PROJ_USER_WRITABLE_DIRECTORY", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("PROJ_NETWORK", "ON")
        stop_idle_workers()
        try:
            with pytest.raises(
                QgsProcessingException, match=r"grid es_ign_SPED2ETV2\.tif.* over the network"
            ):
                miss(tmp_path, plot, ED50, plot, ETRS89)
        finally:
            stop_idle_workers()


def test_a_datum_shift_that_qgis_leaves_out_is_warned_of(tmp_path):
    plot, log = QgsPointXY(-122, 45), Log()
    assert miss(tmp_path, plot, 4267, moved(plot, 4267, 26910), 26910, log) == 0
    assert "QGIS applies no datum shift" in log.text
