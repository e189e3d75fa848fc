"""Nine vegetation indices against one call of gdal_calc that computes them all."""

import sys
from functools import partial

import numpy as np
from measure import command, race, race_header, row, seconds, warm_seconds
from osgeo import gdal
from support.processing import run

from foreststock.engine.raster.geotiff import Band
from foreststock.engine.raster.tiles import write_raster
from foreststock.engine.synthetic.forest import SPECTRA, Forest

NDVI = "((N-R)/(N+R))"
FORMULAS = {
    "rvi": "N/R",
    "ndvi": NDVI,
    "dvi": "N-R",
    "evi": "2.5*(N-R)/(N+6*R-7.5*B+1)",
    "pvi": "(N-R)/2**0.5",
    "tvi": f"sqrt({NDVI}+0.5)",
    "ndre": "(N-E)/(N+E)",
    "osavi": "(N-R)/(N+R+0.16)",
    "kndvi": f"tanh({NDVI}**2)",
}


def main(folder):
    forest, image = Forest(6000), str(folder / "image.tif")
    write_raster(image, forest.grid, [Band(name, "reflectance") for name in SPECTRA], forest.image)
    bands = [
        word
        for letter, number in {"B": 1, "R": 3, "E": 4, "N": 7}.items()
        for word in (f"-{letter}", image, f"--{letter}_band={number}")
    ]
    calculations = [f"--calc={formula}" for formula in FORMULAS.values()]
    peer = partial(
        command,
        sys.executable,
        "-m",
        "osgeo_utils.gdal_calc",
        *bands,
        *calculations,
        "--co=TILED=YES",
        "--co=INTERLEAVE=BAND",
        f"--outfile={folder / 'peer.tif'}",
    )
    ours = partial(run, "spectralindices", INPUT=image, OUTPUT="TEMPORARY_OUTPUT")
    race_header("gdal_calc")
    race("Nine indices, 36 Mpx", seconds(peer), warm_seconds(partial(ours, INDICES=list(FORMULAS))), 3)
    row("The default ten", "", warm_seconds(ours), "", "")
    maps = (ours(INDICES=list(FORMULAS))["OUTPUT"], folder / "peer.tif")
    mine, theirs = (gdal.Open(str(path)).ReadAsArray(0, 0, 500, 500) for path in maps)
    np.testing.assert_allclose(mine[np.isfinite(mine)], theirs[np.isfinite(mine)], atol=1e-5)
