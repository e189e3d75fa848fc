"""Work and disk follow the points, however far apart they lie."""

import numpy as np
import pytest
from osgeo import gdal
from support.clouds import TOP, make_cloud, orchard
from support.files import NORTH, WEST, read_bands

from foreststock.common.cloud_inputs import Clouds, Metrics, TreeSearch
from foreststock.common.inputs import TableOutput
from foreststock.engine.jobs.lidarmetrics import lidarmetrics
from foreststock.engine.jobs.lidarsurfaces import lidarsurfaces
from foreststock.engine.jobs.lidartrees import lidartrees
from foreststock.engine.lidar.cloud import Cloud
from foreststock.engine.lidar.store import Store
from foreststock.engine.runtime.job import job


def two_sites(path, away, level=300):
    east, south, heights, classes = orchard()
    places = np.append(east, east + away), np.append(south, south + away)
    return Clouds(
        [make_cloud(path, *places, level + np.tile(heights, 2), classification=np.tile(classes, 2))]
    )


def value_at(path, east, south):
    dataset = gdal.Open(str(path))
    col, row = gdal.ApplyGeoTransform(
        gdal.InvGeoTransform(dataset.GetGeoTransform()), WEST + east, NORTH - south
    )
    return dataset.GetRasterBand(1).ReadAsArray(int(col), int(row), 1, 1).item()


@pytest.mark.parametrize("level", [0, 300])
def test_a_stray_point_is_blank_and_takes_little_disk(tmp_path, level):
    sizes = []
    for away in (0, 15_000):
        east, south, heights, classes = orchard()
        east[0], south[0], classes[0] = east[0] + away, south[0] + away, 1
        path = make_cloud(tmp_path / f"{away}.las", east, south, level + heights, classification=classes)
        lidarmetrics(Clouds([path]), Metrics(), str(tmp_path / "m.tif"))
        assert np.isfinite(read_bands(tmp_path / "m.tif")["cover"]).sum() == 4
        sizes.append((tmp_path / "m.tif").stat().st_size)
    assert sizes[1] < 1.1 * sizes[0] + 1e5


def test_the_ground_between_two_sites_of_one_file_is_never_visited(tmp_path, monkeypatch):
    looks, runs_in = [], Store.runs_in
    monkeypatch.setattr(Store, "runs_in", lambda store, bounds: looks.append(1) or runs_in(store, bounds))
    clouds = two_sites(tmp_path / "c.las", 40_000)
    lidarmetrics(clouds, Metrics(tree_metrics=True), str(tmp_path / "m.tif"))
    lidarsurfaces(clouds, 1, *(str(tmp_path / f"{name}.tif") for name in ("terrain", "surface", "canopy")))
    lidartrees(clouds, TreeSearch(), TableOutput(str(tmp_path / "tops.csv"), "CSV"))
    assert len(looks) < 150
    assert len((tmp_path / "tops.csv").read_text().splitlines()) == 201
    for away in (0, 40_000):
        assert value_at(tmp_path / "surface.tif", away + 22.1, away + 22.1) == pytest.approx(300 + TOP, abs=2)
        assert value_at(tmp_path / "m.tif", away + 10, away + 10) > 10


def test_a_clusters_client_finds_the_sites_without_preparing(tmp_path):
    with job():
        cloud = Cloud(two_sites(tmp_path / "c.las", 140_000))
        windows = cloud.occupied(grid := cloud.grid(20))
    assert sum(window.size for window in windows) < 150
    corners = np.array([[0, 0], [grid.width - 1, grid.height - 1]])
    assert np.any([window.holds(corners) for window in windows], axis=0).all()


def test_a_cloud_without_intensity_gives_the_same_on_a_cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    clouds = two_sites(tmp_path / "c.las", 6000)
    with distributed.LocalCluster(
        n_workers=1, processes=False, host="127.0.0.1", protocol="tcp://", dashboard_address="127.0.0.1:0"
    ) as cluster:
        for name, scheduler in ("here", ""), ("there", cluster.scheduler_address):
            lidarmetrics(clouds, Metrics(intensity=True), str(tmp_path / f"{name}.tif"), scheduler=scheduler)
    here, there = (read_bands(tmp_path / f"{name}.tif") for name in ("here", "there"))
    np.testing.assert_equal(here, there)
    assert "i_mean" not in there and np.isfinite(there["cover"]).sum() == 8
