"""From plots alone to a validated map, against the same scenes as products on disk."""

import re
import shutil

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtNetwork import QNetworkProxy
from support.citations import methods_of
from support.files import first_band, read_bands
from support.processing import Log, frame_of, run
from support.stac_items import CLOUD, EARTH_SEARCH, PLANETARY, SENTINEL, VEGETATION, Holdings
from support.stac_server import DROP, StacServer

from foreststock.engine.synthetic.files import write_forest
from foreststock.engine.synthetic.forest import Forest

SIDE = 120
# Each scene's recorded item, the real metadata of its product, and the offset that its files hold.
SCENES = {
    PLANETARY: [("l2a-pb0212", "N0214", 0), ("l2a-pb0511", "N0509", 1000), ("l2a-pb0511", "N0400", 1000)],
    EARTH_SEARCH: [
        ("c1-l2a", "N0509", 1000),
        ("l2a-pb0400-flag-true", "N0214", 0),
        ("l2a-pb0400-flag-false", "N0400", 1000),
    ],
}


@pytest.fixture(scope="module")
def small_forest(tmp_path_factory):
    return write_forest(tmp_path_factory.mktemp("forest"), Forest(size=SIDE, seed=2), plots=40)


def as_product(folder, metadata, date, files):
    """`files` are by band, such as B04."""
    text = re.sub("(?<=<PRODUCT_START_TIME>).{10}", date, metadata.read_text())
    folder.mkdir(parents=True)
    (folder / metadata.name).write_text(text)
    for band, file in files.items():
        stem = min(re.findall(f"<IMAGE_FILE>.*/(.*_{band}_[0-9]+m)<", text))
        shutil.copy(file, folder / f"{stem}.tif")


def publish(folder, service, forest, data):
    """The forest under clouds, in a catalogue and in the folder `products`."""
    holdings, random = Holdings(folder / "files", service), np.random.default_rng(0)
    place = gdal.Open(forest["image"])
    west, _, _, north, _, _ = place.GetGeoTransform()
    where = {"crs": f"EPSG:{place.GetSpatialRef().GetAuthorityCode(None)}", "origin": (west, north)}
    truth = {role: np.nan_to_num(band, nan=0.1) for role, band in read_bands(forest["image"]).items()}
    for day, (template, baseline, offset) in enumerate(SCENES[service], 1):
        classes = np.full((SIDE // 2, SIDE // 2), VEGETATION)
        classes[15 * day - 10 : 15 * day + 8, 10:50] = CLOUD
        is_cloud = np.kron(classes == CLOUD, np.ones((2, 2), bool))
        counts = {
            role: np.where(is_cloud, 0.7, band * random.normal(1, 0.03, band.shape)) * 1e4 + offset
            for role, band in {"coastal": truth["blue"], **truth}.items()
        }
        item = holdings.sentinel(template, f"2024-07-0{day}", counts, classes, **where)
        keys = dict(zip(["SCL", *(SENTINEL[role][0] for role in counts)], item["assets"]))
        files = {band: holdings.path(item, key) for band, key in keys.items()}
        metadata = data / "sentinel2-mtd" / baseline / "MTD_MSIL2A.xml"
        as_product(folder / "products" / str(day), metadata, f"2024-07-0{day}", files)
    holdings.add("cop-dem-glo-30", {"data": (first_band(forest["dem"]), 30)}, **where)
    classes = np.where(first_band(forest["landcover"]) == 1, 10, 30).astype(np.uint8)
    cover = holdings.add("esa-worldcover", {"map": (classes, 10)}, service=PLANETARY, **where)
    if service == EARTH_SEARCH:
        shutil.copy(
            holdings.path(cover, "map"), holdings.folder / "ESA_WorldCover_10m_2021_v200_N45E015_Map.tif"
        )
        holdings.items.remove(cover)
    return holdings


@pytest.mark.parametrize("service", [PLANETARY, EARTH_SEARCH])
def test_plots_alone_give_the_map_of_the_same_scenes_on_disk(
    recorded_catalogues, data, small_forest, tmp_path, service
):
    forest, troubles, log = (
        small_forest,
        iter([None, 429, *[None] * 30, 429, DROP, *[None] * 50, DROP]),
        Log(),
    )
    with StacServer(publish(tmp_path, service, forest, data), 100 if service == PLANETARY else 0) as server:
        server.trouble = lambda request: next(troubles, None)
        others = {"WORLDCOVER": server.files} if service == EARTH_SEARCH else {}
        fetched = run(
            "fetchimagery",
            log,
            PLOTS=forest["plots"],
            START="2024",
            CATALOGUE=server.address,
            DOWNLOADS=tmp_path / "downloads",
            SCENES="TEMPORARY_OUTPUT",
            **others,
        )
    assert (len(server.tokens) > 1) == (service == PLANETARY) and "SECRET" not in log.text
    assert list(frame_of(fetched["SCENES"]).offset) == [-offset / 1e4 for _, _, offset in SCENES[service]]
    prepared = run("prepareimagery", INPUT=tmp_path / "products")["OUTPUT"]
    settings = {"PLOTS": forest["plots"], "TARGET": "volume_m3_ha", "METHOD": "knn", "EXTENT": prepared}
    own = run("mapstock", **settings, IMAGE=fetched["IMAGE"], DEM=fetched["DEM"], MASK_RASTER=fetched["MASK"])
    on_disk = {
        "IMAGE": prepared,
        "DEM": forest["dem"],
        "MASK_RASTER": forest["landcover"],
        "MASK_CLASSES": "1",
    }
    other = run("mapstock", **settings, **on_disk, REPORT=None)
    np.testing.assert_allclose(first_band(own["OUTPUT"]), first_band(other["OUTPUT"]), rtol=1e-5)
    assert own["RMSE"] == pytest.approx(other["RMSE"]) and own["R2"] > 0.5
    methods = methods_of(own["REPORT"])
    assert (
        "Contains modified Copernicus Sentinel data 2024" in methods and "© ESA WorldCover project" in methods
    )


@pytest.mark.telling
def test_qgiss_proxy_is_used_and_what_is_lacking_is_no_output(recorded_catalogues, tmp_path, monkeypatch):
    holdings = Holdings(tmp_path / "files", PLANETARY)
    holdings.sentinel("l2a-pb0511", "2024-07-01", {"red": 1500}, np.full((12, 12), VEGETATION))
    manager = QgsNetworkAccessManager.instance()
    with StacServer(holdings) as server:
        proxy = QNetworkProxy(QNetworkProxy.ProxyType.HttpProxy, "127.0.0.1", server.server_port)
        manager.setFallbackProxyAndExcludes(proxy, [], [])
        try:
            fetched = run(
                "fetchimagery",
                EXTENT="500000,500240,4999760,5000000 [EPSG:32633]",
                START="2024",
                CATALOGUE=server.address,
                DOWNLOADS=tmp_path / "downloads",
            )
        finally:
            manager.setFallbackProxyAndExcludes(QNetworkProxy(), [], [])
    assert first_band(fetched["IMAGE"]) == pytest.approx(np.full((24, 24), 0.05))
    assert all(request.is_proxied for request in server.requests)
    assert not {"DEM", "MASK"} & set(fetched) and not list(tmp_path.glob("downloads/*"))
