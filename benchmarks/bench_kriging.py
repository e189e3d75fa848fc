"""`krige`, file to file, against PyKrige with the same variogram."""

import numpy as np
from measure import race, race_header, row, seconds, warm_seconds
from pykrige import OrdinaryKriging
from support.files import NORTH, WEST, first_band, make_raster, table_of
from support.processing import run

SIDE = 1000


def main(folder):
    template = make_raster(folder / "template.tif", np.zeros((SIDE, SIDE)))
    centres = (np.arange(SIDE) + 0.5) * 10

    def points(count):
        east, south = np.random.default_rng(0).uniform(0, SIDE * 10, (2, count))
        z = np.sin(east / 900) * np.cos(south / 700) + np.random.default_rng(1).normal(0, 0.2, count)
        return WEST + east, NORTH - south, z

    def ours(x, y, z, **settings):
        path = table_of(folder / "points.csv", x=x, y=y, z=z)
        placed = {"X_FIELD": "x", "Y_FIELD": "y", "PLOTS_CRS": "EPSG:32633", "TEMPLATE": template}
        return warm_seconds(
            lambda: run(
                "krige", INPUT=path, FIELD="z", OUTPUT=folder / "z.tif", REPORT=None, **placed, **settings
            )
        )

    peer = OrdinaryKriging(*points(500), "spherical", {"psill": 0.3, "range": 2500, "nugget": 0.04})
    strips = []  # the whole grid at once would take PyKrige over 10 GB
    theirs = seconds(
        lambda: strips.extend(
            peer.execute("grid", WEST + centres, y)[0] for y in np.split(NORTH - centres, 50)
        )
    )
    variogram = {"VARIOGRAM": "spherical", "PARTIAL_SILL": 0.3, "RANGE": 2500, "NUGGET": 0.04}
    race_header("PyKrige")
    race("500 points, 1 Mpx, estimate", theirs, ours(*points(500), **variogram), 50)
    race("The same, with variance", theirs, ours(*points(500), **variogram, VARIANCE=True), 5)
    np.testing.assert_allclose(first_band(folder / "z.tif"), np.concatenate(strips), atol=2e-3)
    variogram["VARIOGRAM"] = "exponential"  # which reaches every point, where the spherical skips far ones
    row("Exponential, estimate", "", ours(*points(500), **variogram), "", "")
    row("Exponential, with variance", "", ours(*points(500), **variogram, VARIANCE=True), "", "")
    row("20,000 points, 1 Mpx, variogram fitted", "", ours(*points(20_000)), "", "")
