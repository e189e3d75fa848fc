"""`standtotals` against exactextract: the mean and the sum of each stand, from files to a GeoPackage."""

import numpy as np
from exactextract import exact_extract
from measure import header, row, seconds, warm_seconds
from osgeo import ogr
from support.files import NORTH, WEST
from support.maps import write_layer
from support.processing import run
from support.stands import attribute_map, inventory_planes, surrounding, tiling

PIXEL, TARGET = 10, 3
# The map's side in cells, its attributes, the stands along a side, the steps to a border, and one stand's vertices.
CASES = {
    "400 squares, 1 Mpx": (1000, 1, 20, 1, 0),
    "20,000 squares, 16 Mpx": (4000, 1, 142, 1, 0),
    "20,000 stands of 60 vertices, 16 Mpx": (4000, 1, 142, 15, 0),
    "100,000 squares, 16 Mpx": (4000, 1, 317, 1, 0),
    "20,000 squares inside a stand of 100,000 vertices": (4000, 1, 142, 1, 100_000),
    "20,000 stands of 60 vertices, 7 attributes": (4000, 7, 142, 15, 0),
}


def write_inputs(folder, cells, attributes, across, steps, vertices):
    volume = np.random.default_rng(0).uniform(50, 500, (cells, cells)).astype(np.float32)
    planes = dict(list(inventory_planes(volume).items())[:attributes])
    side = cells * PIXEL * (0.6 if vertices else 1)
    margin = (cells * PIXEL - side) / 2
    layout = {"origin": (WEST - margin, NORTH + margin), "options": ["TILED=YES", "INTERLEAVE=BAND"]}
    stands = tiling(across, side, steps) + ([surrounding(side, vertices)] if vertices else [])
    return attribute_map(folder / "map.tif", planes, PIXEL, **layout), write_layer(
        folder / "stands.gpkg", stands
    ).path


def peer_seconds(raster, stands, output):
    """The faster of its two strategies."""

    def extract(strategy):
        output.unlink(missing_ok=True)
        options = {"filename": str(output), "driver": "GPKG"}
        keep = {"include_cols": ["number"], "include_geom": True}
        exact_extract(
            raster, stands, ["mean", "sum"], **keep, strategy=strategy, output="gdal", output_options=options
        )

    return min(seconds(lambda one=one: extract(one)) for one in ("feature-sequential", "raster-sequential"))


def first_means(path):
    dataset = ogr.Open(str(path))
    layer = dataset.GetLayer(0)
    field = next(one.GetName() for one in layer.schema if one.GetName().endswith("mean"))
    return [mean for _, mean in sorted((feature["number"], feature[field]) for feature in layer)]


def race(folder, name, case):
    raster, stands = write_inputs(folder, *case)
    given = {"INPUT": raster, "STANDS": stands, "OUTPUT": folder / "ours.gpkg"}
    peer = peer_seconds(raster, stands, folder / "peer.gpkg")
    ours = warm_seconds(lambda: run("standtotals", **given, SUMMARY=None, REPORT=None))
    with_report = warm_seconds(lambda: run("standtotals", **given))
    gap = np.abs(np.divide(first_means(folder / "ours.gpkg"), first_means(folder / "peer.gpkg")) - 1).max()
    row(name, peer, ours, f"{peer / ours:.1f}×", f"{TARGET}×", with_report, f"{gap:.0e}")


def main(folder):
    header(
        "Work",
        "exactextract (s)",
        "Forest Stock (s)",
        "Ratio",
        "Target",
        "With the report (s)",
        "Means differ by",
    )
    for number, (name, case) in enumerate(CASES.items()):
        (folder / str(number)).mkdir()
        race(folder / str(number), name, case)
