"""A median of 20 partly cloudy Sentinel-2 scenes in 11 bands, through rustac and nginx with 0.2 s of latency."""

import contextlib
import datetime
import json
import socket
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from measure import command, header, install, peak_megabytes, row, seconds
from osgeo import gdal
from scipy.ndimage import gaussian_filter
from support.files import first_band, read_bands
from support.processing import run
from support.stac_items import CLOUD, FILES, PLANETARY, SENTINEL, VEGETATION, Holdings

from foreststock.engine.synthetic.files import write_forest
from foreststock.engine.synthetic.forest import Forest

PEERS = Path(sys.prefix).parent / "odc"
SIDE, SCENES = 1536, 20  # pixels of a tile
# /slow/ also holds each connection to 1 MB/s. /busy/ answers 429 to all but 2 requests a second.
NGINX = """daemon off; master_process off; pid nginx.pid; error_log error.log;
load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;
events {}
http {
  log_format sizes '$status $body_bytes_sent'; access_log access.log sizes;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  limit_req_zone $server_port zone=all:1m rate=2r/s;
  server {
    listen 127.0.0.1:PORT;
    location = /wait { echo_sleep 0.2; echo ok; }
    location /slow/ { alias cogs/; auth_request /wait; limit_rate 1m; }
    location /busy/ { alias cogs/; limit_req zone=all; limit_req_status 429; }
  }
}"""


def cloudy_scenes(folder, forest, count):
    """The forest's files as Planetary Computer would hold them, each scene 20 to 80% under cloud."""
    holdings, random, image = (
        Holdings(folder, PLANETARY, block=512),
        np.random.default_rng(0),
        gdal.Open(forest["image"]),
    )
    west, _, _, north, _, _ = image.GetGeoTransform()
    where = {"crs": f"EPSG:{image.GetSpatialRef().GetAuthorityCode(None)}", "origin": (west, north)}
    half = image.RasterXSize // 2
    truth = {
        role: np.nan_to_num(band[: 2 * half, : 2 * half], nan=0.1)
        for role, band in read_bands(forest["image"]).items()
    }
    for number in range(count):
        field = (
            gaussian_filter(random.normal(size=(half // 8 + 1,) * 2), 8)
            .repeat(8, 0)
            .repeat(8, 1)[:half, :half]
        )
        classes = np.where(field < np.quantile(field, random.uniform(0.2, 0.8)), CLOUD, VEGETATION)
        light = random.normal(10_000, 300, (2 * half,) * 2).astype(np.float32)
        haze = np.kron(classes == CLOUD, np.ones((2, 2), np.float32)) * 4000 + 1000
        counts = {role: band * light + haze for role, band in {"coastal": truth["blue"], **truth}.items()}
        date = datetime.date(2024, 6, 1) + datetime.timedelta(5 * number)
        holdings.sentinel("l2a-pb0511", str(date), counts, classes, **where)
    holdings.add("cop-dem-glo-30", {"data": (first_band(forest["dem"]), 30)}, **where)
    holdings.add(
        "esa-worldcover", {"map": (first_band(forest["landcover"]).astype(np.uint8) * 10, 10)}, **where
    )
    return holdings


@contextlib.contextmanager
def serving(start):
    """`start` gives the command for a port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen(
        list(map(str, start(port))), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def nginx(folder, port):
    (folder / "nginx.conf").write_text(NGINX.replace("PORT", str(port)))
    return ["/usr/sbin/nginx", "-e", "error.log", "-p", folder, "-c", "nginx.conf"]


def rustac(holdings, files, port):
    paths = []
    for number, content in enumerate([*holdings.collections().values(), *holdings.items]):
        paths.append(holdings.folder / f"{port}_{number}.json")
        paths[-1].write_text(json.dumps(content).replace(FILES, files))
    return [PEERS / "bin/rustac", "serve", "--addr", f"127.0.0.1:{port}", "--use-duckdb", "false", *paths]


def odc(*arguments):
    words = [PEERS / "bin/python", Path(__file__).with_name("odc_composite.py"), json.dumps(arguments)]
    done = subprocess.run(words, env={"PATH": "/usr/bin:/bin"}, check=True, capture_output=True)
    return float(done.stdout.split()[-1])


def traffic(log):
    """Requests and megabytes since the last call."""
    lines = [line.split() for line in log.read_text().splitlines()]
    log.write_text("")
    return f"{len(lines):,}, {sum(int(size) for _, size in lines) / 1e6:.0f} MB"


def main(folder):
    install("nginx", "libnginx-mod-http-echo")
    if not PEERS.exists():
        command(sys.executable, "-m", "venv", PEERS)
        command(
            PEERS / "bin/python",
            "-E",
            "-m",
            "pip",
            "install",
            "odc-stac",
            "pystac-client",
            "rustac",
            "bottleneck",
        )
    forest = Forest(SIDE)
    holdings = cloudy_scenes(folder / "cogs", write_forest(folder, forest), SCENES)
    (west, north), crs = forest.grid.origin, f"EPSG:{holdings.items[0]['properties']['proj:epsg']}"
    bands, log, saved = (
        [band for band, _, _ in SENTINEL.values()],
        folder / "access.log",
        str(folder / "odc.npy"),
    )

    def ours(catalogue, side, **others):
        extent = f"{west + 180},{west + 180 + side},{north - 180 - side},{north - 180} [{crs}]"
        settings = {
            "EXTENT": extent,
            "START": "2024",
            "DEM": None,
            "MASK": None,
            "DOWNLOADS": str(folder / "downloads"),
        }
        run("fetchimagery", **settings, CATALOGUE=catalogue, IMAGE=str(folder / "ours.tif"), **others)
        return np.array(list(read_bands(folder / "ours.tif").values()))

    with serving(partial(nginx, folder)) as files:
        with serving(partial(rustac, holdings, f"{files}/slow")) as catalogue:
            small = ours(catalogue, 600)
            header(
                "Area",
                "odc-stac, 8 threads (s)",
                "32",
                "128",
                "Forest Stock (s)",
                "Ratio to its best",
                "Target",
                "Its requests",
                "Ours",
                "Largest difference",
                "Our memory (MB)",
            )
            for side in (3000, 6000, 15_000):
                bounds = [west + 180, north - 180 - side, west + 180 + side, north - 180]
                peer = []
                for threads in (8, 32, 128):
                    traffic(log)
                    peer.append(odc(catalogue, bounds, crs, bands, threads, saved))
                its, runs = traffic(log), []
                for _ in range(3):
                    runs.append((seconds(partial(ours, catalogue, side)), traffic(log)))
                own, our = sorted(runs)[1]
                made = np.array(list(read_bands(folder / "ours.tif").values()))
                difference = np.abs(np.nan_to_num(made) - np.nan_to_num(np.load(saved))).max()
                memory = peak_megabytes(partial(ours, catalogue, side))
                row(
                    f"{side / 1000:g} km square",
                    *peer,
                    own,
                    f"{min(peer) / own:.1f}×",
                    "2×",
                    its,
                    our,
                    f"{difference:.1e}",
                    f"{memory:.0f}",
                )
        with serving(partial(rustac, holdings, f"{files}/busy")) as catalogue:
            traffic(log)
            start, again = time.perf_counter(), ours(catalogue, 600, BANDS="red")
            refused, is_same = (
                log.read_text().count("429 "),
                np.array_equal(again, small[[3]], equal_nan=True),
            )
            print(
                f"\nAt 2 requests a second, one band took {time.perf_counter() - start:.0f} s, "
                f"through {refused} answers of 429. The same image: {is_same}."
            )
