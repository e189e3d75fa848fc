"""Two small square sites, side by side or far apart, in the forms that users bring."""

import numpy as np
import pandas as pd
from osgeo import gdal

from foreststock.engine.synthetic.forest import PIXEL, SPECTRA, Forest

from .files import CRS, NORTH, WEST, box, make_raster
from .processing import make_layer

FORMS = {
    "mosaic": None,
    "sparse": ["TILED=YES", "SPARSE_OK=TRUE"],
    "compressed": ["TILED=YES", "COMPRESS=DEFLATE"],
    "striped": ["COMPRESS=LZW", "INTERLEAVE=BAND"],
}


class Sites:
    """The second's corner lies so many metres east and south of the first's. Both show the synthetic forest."""

    def __init__(self, folder, east, south, side=100, form="mosaic", bands=tuple(SPECTRA)):
        folder.mkdir()
        self.folder, self.side, self.form, self.corners = folder, side, form, [(0, 0), (east, south)]
        forest = Forest(2 * side, 1)
        whole = forest.grid.window._replace(height=side)
        image = forest.image(whole)[[list(SPECTRA).index(name) for name in bands]]
        self.truth = forest.volume(whole)
        self.image = self.raster("image", image, bands)
        self.dem = self.raster("dem", forest.elevation(whole, PIXEL)[None], ["dem"])
        self.volume = self.raster("volume", self.truth[None], ["volume_m3_ha"])
        rng = np.random.default_rng(0)
        rows, cols = rng.permutation(np.argwhere(np.isfinite(image[0]) & (self.truth > 0)))[:80].T
        easts, souths = (np.array(self.corners)[cols // side] + (np.c_[cols % side, rows] + 0.5) * PIXEL).T
        table = pd.DataFrame({"x": WEST + easts, "y": NORTH - souths, "volume_m3_ha": self.truth[rows, cols]})
        table.to_csv(folder / "plots.csv", index=False)
        self.plots = {"PLOTS": str(folder / "plots.csv"), "X_FIELD": "x", "Y_FIELD": "y", "PLOTS_CRS": CRS}

    def raster(self, name, values, names=()):
        """From values that cover both sites, side by side."""
        nodata = np.nan if values.dtype.kind == "f" else 0
        parts = [
            make_raster(
                self.folder / f"{name}{number}.tif", part, origin=(WEST + east, NORTH - south), nodata=nodata
            )
            for number, (part, (east, south)) in enumerate(zip(np.split(values, 2, axis=-1), self.corners))
        ]
        path = str(self.folder / f"{name}.vrt")
        mosaic = gdal.BuildVRT(path, parts)
        for number, title in enumerate(names, 1):
            mosaic.GetRasterBand(number).SetDescription(title)
        if FORMS[self.form]:
            path = str(self.folder / f"{name}.tif")
            gdal.Translate(path, mosaic, creationOptions=FORMS[self.form])
        return path

    def outlines(self, margin=0):
        """A square on each site, which reaches so many metres beyond it."""
        side = self.side * PIXEL + 2 * margin
        return make_layer([box(x - margin, y - margin, side, side) for x, y in self.corners], site=[1, 2])
