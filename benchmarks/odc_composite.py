"""The peer of `fetchimagery`. It runs in an environment of its own, and prints its seconds without its imports."""

import json
import sys
import time

import dask
import numpy as np
import odc.stac
import pystac_client
from odc.geo.geobox import GeoBox

catalogue, bounds, crs, bands, threads, output = json.loads(sys.argv[1])
start = time.perf_counter()
odc.stac.configure_rio(cloud_defaults=True)
grid = GeoBox.from_bbox(bounds, crs, resolution=10)
search = pystac_client.Client.open(catalogue).search(
    collections=["sentinel-2-l2a"], bbox=tuple(grid.geographic_extent.boundingbox), datetime="2024", limit=100
)
types = {"assets": {"*": {"data_type": "uint16", "nodata": 0}, "SCL": {"data_type": "uint8", "nodata": 0}}}
scenes = odc.stac.load(
    list(search.items()),
    [*bands, "SCL"],
    geobox=grid,
    groupby="solar_day",
    resampling={"SCL": "nearest", "*": "bilinear"},
    stac_cfg={"*": types},
    chunks={"x": 2048, "y": 2048},  # the fastest way that we found
)
is_clear = ~scenes.SCL.isin([0, 1, 3, 8, 9, 10, 11])
counts = scenes[bands].astype("float32")
with dask.config.set(scheduler="threads", num_workers=threads):
    median = (counts.where(is_clear & (counts > 0)).median("time") / 10_000 - 0.1).compute()
np.save(output, median.to_array().values)
print(time.perf_counter() - start)
