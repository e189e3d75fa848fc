import numpy as np
import pytest
from osgeo import gdal
from support.files import CRS, first_band, read_bands
from support.stac_items import EARTH_SEARCH, PLANETARY, VEGETATION, Holdings, moved, recorded
from support.stac_server import StacServer

from foreststock.common.errors import InputError
from foreststock.common.fetch_inputs import FetchArea
from foreststock.common.inputs import Extent
from foreststock.engine.fetching.items import Item

pytestmark = pytest.mark.once
SECOND, DEGREES = 1 / 3600, "EPSG:4326"
WEST, NORTH = (moved([[14.98, 60.01]], DEGREES, CRS)[0] // 60 * 60).tolist()
AREA = FetchArea(extent=Extent((WEST, NORTH - 2400, WEST + 2400, NORTH), CRS))  # around 15° E, 60° N


def with_scene(holdings, template="l2a-pb0511"):
    holdings.sentinel(
        template, "2024-07-01", {"red": 1500}, np.full((120, 120), VEGETATION), origin=(WEST, NORTH)
    )
    return holdings


def places(path):
    dataset = gdal.Open(path)
    west, across, _, north, _, down = dataset.GetGeoTransform()
    cols, rows = np.meshgrid(np.arange(dataset.RasterXSize) + 0.5, np.arange(dataset.RasterYSize) + 0.5)
    return west + cols * across, north + rows * down


def test_dem_tiles_of_two_widths_join_and_the_sea_stays_blank(fetch, holdings, heard):
    def height(x, y):
        return 300 + 2000 * (x - 15) + 5000 * (y - 60)

    for west, north, across in [(14.9, 60.1, 2 * SECOND), (14.9, 60, 1.5 * SECOND), (15, 60, 1.5 * SECOND)]:
        x, y = np.meshgrid(
            west + (np.arange(round(0.1 / across)) + 0.5) * across, north - (np.arange(360) + 0.5) * SECOND
        )
        holdings.add(
            "cop-dem-glo-30", {"data": (height(x, y), (across, SECOND))}, crs=DEGREES, origin=(west, north)
        )
    with StacServer(with_scene(holdings)) as server:
        dem = fetch(server, area=AREA, outputs=["dem"])["dem"]
    x, y = places(dem)
    np.testing.assert_allclose(first_band(dem), np.where((x > 15) & (y > 60), np.nan, height(x, y)), atol=0.3)
    assert "GLO-30 is blank on 2" in heard.text and "Airbus" in gdal.Open(dem).GetMetadataItem("CREDIT")


def cover(holdings, year, west_class, **others):
    classes = np.tile(np.repeat(np.uint8([west_class, 40]), 600), (1200, 1))
    assets = {"map": (classes, 1 / 12_000)}
    return holdings.add(
        "esa-worldcover", assets, f"{year}-01-01T00:00:00Z", DEGREES, (14.95, 60.05), **others
    )


def check_forest_is_west_of_15(path):
    x, _ = places(path)
    assert gdal.Open(path).GetGeoTransform() == (WEST, 10, 0, NORTH, 0, -10)
    assert (first_band(path) == (x < 500_000)).all()


def test_the_nearest_years_tree_cover_and_radar(fetch, holdings, heard):
    cover(holdings, 2020, 30)
    cover(holdings, 2021, 95)
    mask = np.tile(np.uint8([255, 50, 100, 150, 0]), (450, 90))
    for year, count in ((2017, 100), (2021, 9999)):
        counts = (np.full(mask.shape, count, np.uint16), 1 / 4500)
        assets = {"HH": counts, "HV": (counts[0] // 3, 1 / 4500), "mask": (mask, 1 / 4500)}
        holdings.add("alos-palsar-mosaic", assets, f"{year}-01-01T00:00:00Z", DEGREES, (14.95, 60.05))
    with StacServer(with_scene(holdings)) as server:
        made = fetch(server, area=AREA, outputs=["mask", "radar"])
    check_forest_is_west_of_15(made["mask"])
    radar = read_bands(made["radar"])
    assert np.isfinite(radar["palsar_hh"]).mean() == pytest.approx(0.4, abs=0.01)
    assert [np.nanmax(band) for band in radar.values()] == pytest.approx(
        10 * np.log10([9999**2, 3333**2]) - 83, abs=1e-4
    )
    assert "WorldCover is of 2021" in heard.text and "mosaic is of 2021" in heard.text


def test_earth_search_lacks_worldcover_which_a_folder_of_tiles_can_give(fetch, tmp_path, heard):
    holdings = with_scene(Holdings(tmp_path / "files", EARTH_SEARCH), "c1-l2a")
    tile = holdings.path(cover(holdings, 2021, 10, service=PLANETARY), "map")
    tile.rename(tile.with_name("ESA_WorldCover_10m_2021_v200_N60E012_Map.tif"))
    holdings.items.pop()
    with StacServer(holdings) as server:
        assert fetch(server, area=AREA, outputs=["mask", "dem"])["unwritten"] == ["dem", "mask"]
        assert "has no ESA WorldCover" in heard.text and not (tmp_path / "mask.tif").exists()
        made = fetch(server, area=AREA, outputs=["mask"], connection={"worldcover": server.files})
    check_forest_is_west_of_15(made["mask"])
    asked = {one.path[-15:-8] for one in server.requests if "WorldCover" in one.path}
    assert asked == {"N57E012", "N57E015", "N60E012", "N60E015"}


def test_earth_searchs_buckets_are_free_or_refused():
    dem = Item.of(recorded(EARTH_SEARCH, "item-cop-dem-glo-30"), "cop-dem-glo-30")
    assert dem.asset("data", 0).href.startswith(
        "https://copernicus-dem-30m.s3.amazonaws.com/Copernicus_DSM_COG"
    )
    landsat = Item.of(recorded(EARTH_SEARCH, "search-page-1")["features"][1], "landsat-c2-l2")
    with pytest.raises(InputError, match=r"pay for the transfer.*Planetary Computer"):
        landsat.asset("red", 0)
