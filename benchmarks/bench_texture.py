"""Eight GLCM measures at 64 levels against Orfeo ToolBox, both writing uncompressed GeoTIFF."""

from functools import partial

import numpy as np
from measure import command, install, race, race_header, seconds, warm_seconds
from support.files import make_raster
from support.processing import run

from foreststock.engine.synthetic.forest import Forest


def main(folder):
    install("otb-bin")
    race_header("Orfeo ToolBox")
    forest = Forest(2600)
    band = np.nan_to_num(forest.image(forest.grid.window)[6], nan=0.25) * 10_000
    band -= band.min()  # OTB refuses a lower bound above its default upper one
    image = make_raster(folder / "nir.tif", band.astype(np.uint16))
    for window, target in ((3, 30), (7, 50)):
        settings = {
            "xrad": window // 2,
            "yrad": window // 2,
            "max": int(band.max()),
            "nbbin": 64,
        }
        options = [word for name, value in settings.items() for word in (f"-parameters.{name}", value)]
        peer = partial(
            command,
            "otbcli_HaralickTextureExtraction",
            "-in",
            image,
            "-out",
            folder / "otb.tif",
            *options,
            system=True,
        )
        ours = partial(run, "texture", INPUT=image, WINDOW=window, OUTPUT="TEMPORARY_OUTPUT")
        race(f"{window} × {window}, {band.size / 1e6:.1f} Mpx", seconds(peer), warm_seconds(ours), target)
