"""Servers that falter, and what they may learn."""

import itertools
import random
import shutil
import time
from types import SimpleNamespace

import numpy as np
import pytest
from osgeo import gdal
from support.files import CRS, NORTH, WEST, first_band, make_raster
from support.stac_items import CLOUD, PLANETARY, VEGETATION, Holdings, recorded
from support.stac_server import DROP, StacServer

from foreststock.common.errors import Cancelled, InputError
from foreststock.common.fetch_inputs import FetchArea, Proxy
from foreststock.common.inputs import Extent, TableInput
from foreststock.engine.fetching import web
from foreststock.engine.fetching.tokens import Tokens

SIDE = 256


@pytest.fixture(scope="module")
def scenes(tmp_path_factory, recorded_catalogues):
    """And their median."""
    holdings, draw, looks = (
        Holdings(tmp_path_factory.mktemp("scenes"), PLANETARY),
        np.random.default_rng(0),
        [],
    )
    for day in range(1, 6):
        red = draw.integers(1100, 5000, (SIDE, SIDE))
        classes = draw.choice(
            [VEGETATION, VEGETATION, CLOUD if day > 1 else VEGETATION], (SIDE // 2, SIDE // 2)
        )
        holdings.sentinel("l2a-pb0511", f"2024-07-0{day}", {"red": red}, classes)
        looks.append(np.where(np.kron(classes, np.ones((2, 2))) == CLOUD, np.nan, red / 1e4 - 0.1))
    return holdings, np.nanmedian(looks, axis=0)


@pytest.fixture(scope="module")
def long_index(tmp_path_factory, recorded_catalogues):
    """A clear scene whose mask has the index of its many blocks at the end, and truly lacks the first block."""
    holdings, classes = (
        Holdings(tmp_path_factory.mktemp("index"), PLANETARY),
        np.full((1200, 1200), VEGETATION),
    )
    item = holdings.sentinel("l2a-pb0511", "2024-07-01", {"red": 1500}, classes[:60, :60])
    classes[:16, :16] = 0
    options = ["TILED=YES", "BLOCKXSIZE=16", "BLOCKYSIZE=16", "SPARSE_OK=YES"]
    path = make_raster(holdings.path(item, "SCL"), classes.astype(np.uint8), pixel=20, options=options)
    gdal.Open(path, gdal.GA_Update).SetMetadataItem("LATER", "moves the index" * 3000)
    return holdings


def is_block(request):
    return "B04" in request.path and request.range and not request.range.startswith("bytes=0-")


@pytest.mark.parametrize("seed", range(3))
def test_busy_servers_dropped_connections_and_worn_tokens_change_nothing(fetch, scenes, heard, capfd, seed):
    holdings, median = scenes
    draw = random.Random(seed)
    with StacServer(holdings, token_uses=15) as server:
        server.trouble = lambda request: (
            draw.choice([429, 500, 503, DROP, DROP]) if draw.random() < 0.12 else None
        )
        made = fetch(server, SIDE)
    np.testing.assert_allclose(first_band(made["image"]), median, atol=1e-7)
    assert len(server.tokens) > 1
    assert "SECRET" not in heard.text + "".join(capfd.readouterr()) + gdal.Info(made["image"])


@pytest.mark.parametrize("trouble", [DROP, pytest.param(429, marks=pytest.mark.once), 404, 403])
def test_a_failed_read_is_no_cloud_and_the_next_run_goes_on(fetch, scenes, heard, tmp_path, trouble):
    holdings, median = scenes
    name = holdings.items[-1]["id"]

    def whole_copies():
        """Of red bands."""
        return [
            file for file in tmp_path.glob("downloads/*/*/*.txt") if f"{SIDE} {SIDE} " in file.read_text()
        ]

    def fails_last(request):
        if is_block(request) and name in request.path:
            while len(whole_copies()) < 4:
                time.sleep(0.01)
            return trouble

    with StacServer(holdings, token_uses=999) as server:
        server.trouble = fails_last
        with pytest.raises(InputError, match=f"“B04” of {name}.*LEAVE_OUT") as failure:
            fetch(server, SIDE)
        assert "SECRET" not in str(failure.value) and not (tmp_path / "image.tif").exists()
        # A crash may also spoil what was kept.
        spoilt = gdal.Open(str(whole_copies()[0].with_suffix(".tif")), gdal.GA_Update)
        spoilt.GetRasterBand(1).Fill(0)
        del spoilt
        server.trouble, server.requests = lambda request: None, []
        made = fetch(server, SIDE)
    np.testing.assert_allclose(first_band(made["image"]), median, atol=1e-7)
    assert len({request.path for request in server.requests if is_block(request)}) == 2
    assert "A stopped run left" in heard.text and not list(tmp_path.glob("downloads/*"))


@pytest.mark.parametrize("spoilt", [(first, first + 1) for first in range(2, 8)])
def test_a_mask_whose_index_comes_in_part_is_no_cloud(fetch, long_index, spoilt):
    numbers = itertools.count()
    with StacServer(long_index) as server:
        server.trouble = lambda request: DROP if "SCL" in request.path and next(numbers) in spoilt else None
        looks = first_band(fetch(server, 100)["looks"])
    assert not looks[:32, :32].any() and looks.sum() == 100**2 - 32**2


def test_cancel_ends_a_wait(fetch, scenes, heard, monkeypatch):
    def busy(request):
        heard.cancelled = True
        return 429

    monkeypatch.setattr(web, "_FIRST_WAIT", 1000)
    with StacServer(scenes[0]) as server, pytest.raises(Cancelled):
        server.trouble = busy
        fetch(server)


def test_too_much_is_refused_before_it_is_fetched(fetch, scenes, tmp_path):
    plots = tmp_path / "plots.csv"
    plots.write_text(f"id,x,y\na,{WEST},{NORTH}\nb,{WEST + 99},{NORTH}\nc,{WEST + 4e5},{NORTH + 4e5}\n")
    with StacServer(scenes[0]) as server:
        for area, words in [
            (
                FetchArea(TableInput(str(plots)), "x", "y", CRS),
                r"row 4.* lies farthest out, 56\d km.*limit is 5.0 GB",
            ),
            (FetchArea(extent=Extent((0, 40, 30, 41), "EPSG:4326")), "over 1,000 km"),
            (FetchArea(extent=Extent((179.9, -17, 180.1, -16.9), "EPSG:4326")), "across 180°"),
            (FetchArea(), "Say where"),
        ]:
            with pytest.raises(InputError, match=words):
                fetch(server, area=area)
        assert not server.requests
        with pytest.raises(InputError, match=r"would be 0.6 MB, and the limit is 0.3 MB"):
            fetch(server, SIDE, bands=["red"], connection={"max_download": 3e-4})
    assert not any(map(is_block, server.requests)) and not (tmp_path / "image.tif").exists()


def test_the_catalogue_learns_only_a_coarse_box_through_the_proxy(fetch, scenes, tmp_path, monkeypatch):
    plots = tmp_path / "plots.csv"
    plots.write_text(f"x,y,date\n{WEST + 731},{NORTH - 917},2024-08-01\n")
    area = FetchArea(TableInput(str(plots)), "x", "y", CRS)
    monkeypatch.delenv("no_proxy")
    monkeypatch.delenv("NO_PROXY", raising=False)
    with StacServer(scenes[0]) as server:
        fetch(
            server, area=area, dates=(), connection={"proxy": Proxy(server.origin, direct=[server.address])}
        )
    for request in server.requests:
        assert request.is_proxied == request.path.startswith("/files")
        if request.path.endswith("/search"):
            assert set(request.body) <= {"bbox", "collections", "datetime", "limit", "token"}
            assert request.body["bbox"] == [15.0, 45.0, 15.2, 45.2]
            assert request.body["datetime"] == "2024-06-01T00:00:00Z/2024-09-15T23:59:59Z"


@pytest.mark.parametrize(
    "href", ["{local}", "file://{local}", "/vsicurl/{files}/a.tif", "{files}/a.vrt", "{files}/b.tif"]
)
def test_only_geotiffs_over_http_are_read(fetch, holdings, href):
    item = holdings.sentinel("l2a-pb0511", "2024-07-01", {"red": 1500}, np.full((12, 12), VEGETATION))
    local = shutil.copy(holdings.path(item, "B04"), holdings.folder / "a.tif")
    gdal.Translate(str(holdings.folder / "a.vrt"), str(local))
    (holdings.folder / "b.tif").write_text((holdings.folder / "a.vrt").read_text())
    item["assets"]["B04"]["href"] = href.replace("{local}", str(local))
    with (
        StacServer(holdings) as server,
        pytest.raises(InputError, match=r"only GeoTIFFs over HTTP|not a GeoTIFF"),
    ):
        fetch(server)
    assert not any("a.tif" in request.path for request in server.requests)


def test_a_token_goes_only_to_its_own_store():
    asked = []

    def request(what, method, url):
        asked.append(url)
        return SimpleNamespace(
            ok=True, json=lambda: {"token": f"sig={len(asked)}", "msft:expiry": "2099-01-01T00:00:00Z"}
        )

    tokens = Tokens(SimpleNamespace(request=request), "https://catalogue.invalid/api/stac/v1")
    scene, dem = (
        recorded(PLANETARY, f"item-{name}")["assets"][key]["href"]
        for name, key in [("sentinel-2-l2a-pb0511", "B04"), ("cop-dem-glo-30", "data")]
    )
    assert [tokens.signed(href, "any") for href in (scene, dem, scene)] == [
        f"{scene}?sig=1",
        f"{dem}?sig=2",
        f"{scene}?sig=1",
    ]
    assert [url.removeprefix("https://catalogue.invalid/api/sas/v1/token/") for url in asked] == [
        "sentinel2l2a01/sentinel2-l2",
        "elevationeuwest/copernicus-dem",
    ]
    for other in (
        scene.replace("https", "http"),
        scene.replace(".net/", ".net.invalid/"),
        "https://other.invalid/a.tif",
    ):
        assert not tokens.renew(other, "any", other) and tokens.signed(other, "any") == other


def test_a_mirrors_next_page_is_asked_of_the_mirror(fetch, scenes):
    with StacServer(scenes[0]) as server, StacServer(scenes[0]) as original:
        address, server.address = server.address, original.address
        assert fetch(server, connection={"catalogue": address})["scene_count"] == 5
    assert not original.requests
