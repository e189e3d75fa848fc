"""Two sites of 100 ha, 200 km apart on the diagonal, against the same sites side by side. The target is 2×."""

from functools import partial
from pathlib import Path

import laspy
import numpy as np
from measure import DATA, header, row, seconds
from support.files import NORTH, WEST, make_raster
from support.processing import run
from support.sites import Sites

from foreststock.engine.synthetic.cloud import write_scan
from foreststock.engine.synthetic.forest import Forest

SIDE, APART = 1000, 141_420  # metres; the second on each axis
ROUNDS = 5


def scans(sites):
    forest, paths = Forest(200, 1), []
    for number, (east, south) in enumerate(sites.corners):
        path = write_scan(
            sites.folder / f"{number}.laz", forest, forest.grid.window.tiles(100, 100)[number], 1
        )
        cloud = laspy.read(path)
        shift = [
            WEST + east - forest.grid.origin[0] - number * SIDE,
            NORTH - south - forest.grid.origin[1],
            0,
        ]
        cloud.header.offsets = cloud.points.offsets = cloud.header.offsets + shift
        cloud.write(path)
        paths.append(path)
    return paths


def scenes(sites):
    """A real Landsat 5 product's metadata, with small bands of our own."""
    metadata, folders = next((DATA / "landsat5-tm").glob("*MTL.txt")), []
    for number, (east, south) in enumerate(sites.corners):
        folders.append(folder := sites.folder / f"scene{number}")
        folder.mkdir()
        (folder / metadata.name).write_bytes(
            metadata.read_bytes().replace(b"1988-08-14", b"1988-08-1%d" % number)
        )
        for band in metadata.parent.glob("*_B?.TIF"):
            values = np.random.default_rng(number).integers(30, 120, (100, 100), np.uint8)
            make_raster(folder / band.name, values, origin=(WEST + east, NORTH - south))
    return {"INPUT": str(folders[0]), "SCENES": [str(folders[1])]}


def jobs(sites):
    """Each as its algorithm, its parameters and the outputs that count."""
    image, clouds = {"INPUT": sites.image}, {"POINT_CLOUDS": scans(sites)}
    sources = {"IMAGE": sites.image, "DEM": sites.dem}
    training = {**sites.plots, **sources, "TARGET": "volume_m3_ha", "REPORT": None}
    masked = {"MASK_POLYGONS": sites.outlines()}
    made = run("mapstock", **training, **masked)
    points = {
        **sites.plots,
        "INPUT": sites.plots["PLOTS"],
        "FIELD": "volume_m3_ha",
        "REPORT": None,
        "RESOLUTION": 10,
    }
    return {
        "mapstock": training,
        "mapstock, with a mask": {**training, **masked},
        "predict": {"MODEL": made["MODEL"], **sources},
        "predict, with a mask and intervals": {
            "MODEL": made["MODEL"],
            **sources,
            **masked,
            "UNCERTAINTY": True,
        },
        "krige": {**points, "AREA": sites.outlines()},
        "standtotals": {"INPUT": made["OUTPUT"], "REPORT": None, "OUTPUT": str(sites.folder / "totals.csv")},
        "biomasscarbon": {"INPUT": made["OUTPUT"]},
        "prepareimagery": scenes(sites),
        "spectralindices": image,
        "tasseledcap": image,
        "principalcomponents": image,
        "texture": image,
        "terrain": {"INPUT": sites.dem},
        "stack": {"RASTERS": [sites.image, sites.dem]},
        "lidarmetrics": clouds,
        "lidarmetrics, both in one file": {"POINT_CLOUDS": [run("lidarground", **clouds)["OUTPUT"]]},
        "lidarsurfaces": clouds,
        "lidartrees": {**clouds, "TOPS": str(sites.folder / "tops.gpkg"), "CROWNS": None},
        "lidarground": clouds,
    }


def megabytes(result):
    paths = [Path(value) for value in result.values() if isinstance(value, str) and Path(value).is_absolute()]
    files = [file for path in paths for file in (path.rglob("*") if path.is_dir() else [path])]
    files += [extra for file in files for extra in file.parent.glob(f"{file.name}.aux.xml")]
    return sum(file.stat().st_size for file in files if file.suffix != ".fsmodel") / 1e6


def main(folder):
    layouts = [jobs(Sites(folder / "near", SIDE, 0)), jobs(Sites(folder / "far", APART, APART))]
    header("Work", "Side by side (s)", "Apart (s)", "Ratio", "Side by side (MB)", "Apart (MB)", "Ratio")
    for name in layouts[0]:
        times, results = [[], []], [{}, {}]
        for _ in range(ROUNDS):  # in turn, so that both meet the same machine
            for layout, taken, result in zip(layouts, times, results):
                work = partial(run, name.partition(",")[0], **layout[name])
                taken.append(seconds(lambda work=work, result=result: result.update(work())))
        (near, far), (small, large) = np.median(times, axis=1).tolist(), map(megabytes, results)
        row(name, near, far, f"{far / near:.2f}×", small, large, f"{large / small:.2f}×")
