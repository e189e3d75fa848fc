"""Each catalogue's traps, against known reflectance."""

import numpy as np
import pytest
from osgeo import gdal
from support.files import CRS, NORTH, WEST, first_band, read_bands
from support.stac_items import CLOUD, EARTH_SEARCH, NO_DATA, PLANETARY, VEGETATION, Holdings, moved
from support.stac_server import StacServer

from foreststock.common.errors import InputError
from foreststock.common.fetch_inputs import FetchArea
from foreststock.common.inputs import Extent, TableInput

pytestmark = pytest.mark.once
CLEAR = np.full((12, 12), VEGETATION)


def halves(west, east):
    return np.tile(np.repeat([west, east], 6), (12, 1))


@pytest.mark.parametrize(
    ("service", "template", "stored_offset"),
    [
        (PLANETARY, "l2a-pb0212", 0),
        (PLANETARY, "l2a-pb0511", 1000),
        (EARTH_SEARCH, "c1-l2a", 1000),
        (EARTH_SEARCH, "l2a-pb0301", 0),
        (EARTH_SEARCH, "l2a-pb0400-flag-true", 0),
        (EARTH_SEARCH, "l2a-pb0400-flag-false", 1000),
        (EARTH_SEARCH, "l2a-pb0400-flag-false", 0),
        (EARTH_SEARCH, "l2a-pb0511", 0),
    ],
)
def test_the_offset_is_applied_once_whatever_the_date(fetch, tmp_path, service, template, stored_offset):
    holdings = Holdings(tmp_path / "files", service)
    red = np.full((24, 24), 250)
    red[:3] = -60  # a dark lake, over-corrected
    counts = {"red": np.maximum(red + stored_offset, 1), "nir": 1700 + stored_offset}
    holdings.sentinel(template, "2024-07-01", counts, CLEAR)
    with StacServer(holdings) as server:
        bands = read_bands(fetch(server, bands=["NIR"])["image"])
    assert list(bands) == ["nir"]
    np.testing.assert_allclose(bands["nir"], 0.17, rtol=1e-6)


def test_duplicates_and_split_tiles_count_once(fetch, tmp_path):
    holdings = Holdings(tmp_path / "files", EARTH_SEARCH)
    # One pass in three versions, of which the newest finds a cloud.
    holdings.sentinel("l2a-pb0301", "2024-07-01", {"red": 7000}, CLEAR, platform="sentinel-2b")
    older = holdings.sentinel("l2a-pb0511", "2024-07-01", {"red": 8000}, CLEAR)
    holdings.sentinel("c1-l2a", "2024-07-01T10:00:03Z", {"red": 1100}, halves(VEGETATION, CLOUD))
    # One pass in two overlapping strips.
    holdings.sentinel("c1-l2a", "2024-07-06", {"red": 1200}, np.where(np.arange(12) < 8, CLEAR, NO_DATA))
    holdings.sentinel(
        "c1-l2a", "2024-07-06T10:00:20Z", {"red": 1200}, np.where(np.arange(12) > 3, CLEAR, NO_DATA)
    )
    # The next orbit, and a date that only the older collection has.
    holdings.sentinel("c1-l2a", "2024-07-06T11:41:00Z", {"red": 1400}, CLEAR)
    holdings.sentinel("l2a-pb0511", "2024-07-11", {"red": 900}, CLEAR)
    with StacServer(holdings) as server:
        made = fetch(server)
    assert (first_band(made["looks"]) == np.repeat([4, 3], 12)).all()
    np.testing.assert_allclose(
        first_band(made["image"]), np.tile(np.repeat([0.03, 0.04], 12), (24, 1)), rtol=1e-5
    )
    assert not [one for one in server.requests if f"{older['id']}_red" in one.path]
    tags = gdal.Open(made["image"]).GetMetadata()
    assert tags["DATES"] == "2024-07-01 2024-07-06 2024-07-06 2024-07-06 2024-07-11"
    assert len(tags["SCENES"].split()) == made["scene_count"] == 5
    assert tags["CREDIT"] == "Contains modified Copernicus Sentinel data 2024"


def test_two_utm_zones_meet_without_a_seam(fetch, holdings):
    def slope(points):
        """Counts, by place in the western zone."""
        return 3000 + (points[:, 0] - west) / 2 + (north - points[:, 1]) / 4

    west, north = moved([[17.98, 45]], "EPSG:4326", CRS)[0] // 60 * 60
    cols, rows = np.meshgrid(np.arange(240) + 0.5, np.arange(240) + 0.5)
    centres = np.c_[cols.ravel(), -rows.ravel()] * 10
    for crs, corner in ((CRS, (west - 1200, north + 600)), ("EPSG:32634", (west + 900, north + 600))):
        origin = moved([corner], CRS, crs)[0].round() // 60 * 60 if crs != CRS else np.array(corner)
        counts = slope(moved(centres + origin, crs, CRS)).reshape(240, 240).round()
        holdings.sentinel(
            "l2a-pb0511",
            "2024-07-01",
            {"red": counts},
            np.full((120, 120), VEGETATION),
            crs=crs,
            origin=origin.tolist(),
        )
    with StacServer(holdings) as server:
        made = fetch(server, area=FetchArea(extent=Extent((west, north - 1200, west + 2400, north), CRS)))
    assert gdal.Open(made["image"]).GetGeoTransform() == (west, 10, 0, north, 0, -10)
    truth = (slope(centres + np.array([west, north])).reshape(240, 240)[:120] - 1000) / 10_000
    np.testing.assert_allclose(first_band(made["image"]), truth, atol=1e-4)
    assert (first_band(made["looks"]) == 1).all()


def test_only_clear_blocks_are_fetched_and_the_size_is_told(fetch, holdings, heard):
    holdings.block, random = 256, np.random.default_rng(0)
    noise = random.integers(1100, 5000, (1024, 1024))
    classes = np.full((512, 512), CLOUD)
    cloudy = holdings.sentinel("l2a-pb0511", "2024-07-01", {"red": noise}, classes)
    classes[300:310, 300:310] = classes[-5:, -5:] = VEGETATION  # the second lies beyond the area
    holdings.sentinel("l2a-pb0511", "2024-07-06", {"red": noise}, classes)
    with StacServer(holdings) as server:
        made = fetch(server, 760)
    block = holdings.path(cloudy, "B04").stat().st_size / 16
    assert made["megabytes"] * 1e6 == pytest.approx(block, rel=0.05)
    assert block < server.sent < block + 5 * 32_768  # and the headers
    assert not [one for one in server.requests if f"{cloudy['id']}_B04" in one.path]
    image = first_band(made["image"])
    np.testing.assert_allclose(image[600:620, 600:620], noise[600:620, 600:620] / 1e4 - 0.1, atol=1e-7)
    assert np.isfinite(image).sum() == 400 and "never seen clearly" in heard.text


def test_cloudier_passes_are_fetched_only_where_looks_are_lacking(fetch, holdings):
    gap = np.where(np.arange(12) < 2, CLOUD, CLEAR)
    scenes = [gap, gap, gap, halves(CLOUD, VEGETATION), np.where(np.arange(12) < 2, CLEAR, CLOUD)]
    for day, classes in enumerate(scenes, 1):
        holdings.sentinel("l2a-pb0511", f"2024-07-0{day}", {"red": 1500}, classes)
    with StacServer(holdings) as server:
        made = fetch(server, enough_looks=2)
    assert gdal.Open(made["image"]).GetMetadataItem("DATES") == "2024-07-01 2024-07-02 2024-07-05"
    assert made["clear_percent"] == 100


def test_a_real_landsat_scene_is_masked_and_scaled(fetch, holdings, data):
    names = {"coastal": "SR_B1", "red": "SR_B4", "nir08": "SR_B5", "qa_pixel": "QA_PIXEL"}
    stored = {key: first_band(next(data.glob(f"landsat8-c2l2/*_{name}.TIF"))) for key, name in names.items()}
    stored = {key: values[100:300, 100:300] for key, values in stored.items()}
    stored["qa_radsat"] = np.zeros_like(stored["red"])
    stored["qa_radsat"][::2] = 1 << 3
    assets = {key: (values, 30) for key, values in stored.items()}
    holdings.add("landsat-c2-l2", assets, "2024-03-01")
    holdings.add("landsat-c2-l2", assets, "2024-03-09", platform="landsat-7")
    holdings.add("landsat-c2-l2-sr-only", assets, "2024-03-17", landsat__collection_category="T2")
    with StacServer(holdings) as server:
        made = fetch(server, 3 * min(stored["red"].shape), collection="landsat")
    side = slice(min(stored["red"].shape))
    is_clear = (stored["qa_pixel"] & 63 == 0) & (stored["qa_radsat"] == 0) & (stored["coastal"] > 0)
    expected = np.where(is_clear, stored["nir08"] * 2.75e-5 - 0.2, np.nan)[side, side]
    assert made["scene_count"] == 1 and np.isfinite(expected).sum() > 100
    np.testing.assert_allclose(read_bands(made["image"])["nir"], expected, atol=1e-7)


def test_each_season_has_its_image_and_the_summer_is_the_main_one(fetch, holdings, tmp_path):
    for date, count in {
        "2024-01-10": 1900,
        "2024-04-10": 1600,
        "2024-07-10": 1300,
        "2024-12-10": 1700,
    }.items():
        holdings.sentinel("l2a-pb0511", date, {"red": count}, CLEAR)
    holdings.sentinel("l2a-pb0511", "2024-10-10", {"red": 1}, CLEAR * 0 + CLOUD)
    with StacServer(holdings) as server:
        made = fetch(server, dates=["2024"], outputs=["series_folder"])
    assert [path[-11:-4] for path in made["series"]] == ["dec-feb", "mar-may", "jun-aug"]
    means = [first_band(path).mean() for path in (made["image"], *made["series"])]
    assert means == pytest.approx([0.03, 0.08, 0.06, 0.03], rel=1e-4)


def test_far_plots_beside_an_area_get_only_their_own_ground(fetch, holdings, tmp_path):
    for east in (0, 60_000):
        holdings.sentinel(
            "l2a-pb0511", "2024-07-01", {"red": 1500}, CLEAR, origin=(WEST + east, NORTH - east)
        )
    plots = tmp_path / "plots.csv"
    plots.write_text(f"x;y\n{WEST + 60_120};{NORTH - 60_120}\n")
    extent = Extent((WEST, NORTH - 240, WEST + 240, NORTH), CRS)
    with StacServer(holdings) as server:
        made = fetch(server, area=FetchArea(TableInput(str(plots)), "x", "y", CRS, extent=extent, margin=50))
    image = gdal.Open(made["image"])
    assert made["clear_percent"] == 100 and (tmp_path / "image.tif").stat().st_size < 1e6
    assert image.ReadAsArray(6007, 6007, 10, 10) == pytest.approx(np.full((10, 10), 0.05))


def test_what_is_lacking_is_named(fetch, holdings, heard, tmp_path):
    holdings.sentinel("l2a-pb0511", "2024-07-01", {"red": 1500}, CLEAR)
    holdings.sentinel("l2a-pb0511", "2021-07-01", {"red": 1500}, CLEAR * 0 + CLOUD)
    with StacServer(holdings) as server:
        fetch(server, dates=["2023", "2024"])
        assert "no usable scene from 2023-06-01 to 2023-09-15" in heard.text
        before = (tmp_path / "image.tif").read_bytes()
        for settings, words in [
            ({"dates": ["2010"]}, "no Sentinel-2 scene of this ground from 2010-06-01.*Landsat"),
            ({"dates": ["2021"]}, "only cloud"),
            ({"collection": "landsat"}, "has no Landsat. Choose another SERVICE"),
            ({"max_cloud": 5}, "Raise MAX_CLOUD"),
            ({"bands": ["thermal"]}, "BANDS names thermal"),
            ({"connection": {"catalogue": f"{server.origin}/wrong"}}, "status 404. Check its address"),
            ({"connection": {"catalogue": str(tmp_path)}}, "must be a STAC API's address"),
        ]:
            with pytest.raises(InputError, match=words):
                fetch(server, **settings)
    assert (tmp_path / "image.tif").read_bytes() == before
