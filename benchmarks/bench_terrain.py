"""Slope and aspect against gdaldem, and the wetness index against GRASS's r.watershed."""

from functools import partial

from measure import command, install, race, race_header, row, seconds, warm_seconds
from support.files import make_raster
from support.processing import run

from foreststock.engine.synthetic.forest import Forest


def make_dem(path, size):
    """Hills with a metre of noise, which leaves many small depressions."""
    forest = Forest(size * 3)
    window = forest.dem_grid.window
    return make_raster(path, forest.elevation(window) + forest.uniform(0, *forest.places(window)), pixel=30)


def main(folder):
    install("grass-core")
    race_header()
    for size in (4120, 10_000):
        dem = make_dem(folder / f"dem{size}.tif", size)
        peer = sum(
            seconds(partial(command, "gdaldem", kind, dem, folder / f"{kind}.tif"))
            for kind in ("slope", "aspect")
        )
        ours = partial(run, "terrain", INPUT=dem, OUTPUT="TEMPORARY_OUTPUT")
        race(
            f"Slope and aspect, {size**2 / 1e6:.0f} Mpx",
            peer,
            warm_seconds(partial(ours, TERRAIN="slope, aspect")),
            3,
        )
    dem = folder / "dem4120.tif"
    grass = partial(command, "grass", folder / "grass/PERMANENT", "--exec", system=True)
    command("grass", "-e", "-c", dem, folder / "grass", system=True)
    grass("r.in.gdal", f"input={dem}", "output=dem")
    peer = seconds(partial(grass, "r.watershed", "elevation=dem", "tci=wetness"))
    race("Wetness index, 17 Mpx", peer, warm_seconds(partial(ours, INPUT=dem, TERRAIN="twi")), 4)
    row("All nine bands, 17 Mpx", "", warm_seconds(partial(ours, INPUT=dem)), "", "")
