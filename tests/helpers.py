"""Small inputs with known answers, and readers for outputs, that do not use the engine."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
from osgeo import gdal, osr
from qgis.core import (
    NULL,
    QgsFeature,
    QgsGeometry,
    QgsProcessingFeedback,
    QgsVectorLayer,
)

WEST, NORTH, CRS = 500_000, 5_000_000, "EPSG:32633"


class Log(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.lines = []

    def pushInfo(self, text):
        self.lines.append(text)

    pushWarning = pushInfo

    @property
    def text(self):
        return "\n".join(self.lines)


def run(name, log=None, **parameters):
    import processing

    return processing.run(f"foreststock:{name}", parameters, feedback=log or Log())


def make_raster(
    path, values, names=(), pixel=10, crs=CRS, origin=(WEST, NORTH), nodata=None, transform=None, options=()
):
    values = np.asarray(values)
    values = values[None] if values.ndim == 2 else values
    kind = {"uint8": gdal.GDT_Byte, "uint16": gdal.GDT_UInt16, "int16": gdal.GDT_Int16}.get(
        values.dtype.name, gdal.GDT_Float32
    )
    dataset = gdal.GetDriverByName("GTiff").Create(
        str(path), *values.shape[:0:-1], len(values), kind, list(options)
    )
    dataset.SetGeoTransform(transform or (origin[0], pixel, 0, origin[1], 0, -pixel))
    if crs:
        reference = osr.SpatialReference()
        reference.SetFromUserInput(crs)
        dataset.SetSpatialRef(reference)
    for index, plane in enumerate(values):
        band = dataset.GetRasterBand(index + 1)
        band.WriteArray(plane)
        if names:
            band.SetDescription(names[index])
        if nodata is not None:
            band.SetNoDataValue(nodata)
    dataset.FlushCache()
    return str(path)


def read_bands(path):
    dataset = gdal.Open(str(path))
    bands = [dataset.GetRasterBand(index + 1) for index in range(dataset.RasterCount)]
    return {band.GetDescription(): band.ReadAsArray() for band in bands}


def first_band(path):
    return next(iter(read_bands(path).values()))


def make_layer(shapes, crs=CRS, **columns):
    """A memory layer from WKT, or a plain table if `shapes` is None."""
    kind = shapes[0].split("(")[0].strip() if shapes else "None"
    types = {
        name: "string" if any(isinstance(cell, str) for cell in cells) else "double"
        for name, cells in columns.items()
    }
    layer = QgsVectorLayer(
        f"{kind}?crs={crs}" + "".join(f"&field={n}:{t}" for n, t in types.items()), "plots", "memory"
    )
    features = []
    for index in range(len(shapes or next(iter(columns.values())))):
        feature = QgsFeature(layer.fields())
        if shapes:
            feature.setGeometry(QgsGeometry.fromWkt(shapes[index]))
        feature.setAttributes(
            [getattr(cells[index], "item", lambda cell=cells[index]: cell)() for cells in columns.values()]
        )
        features.append(feature)
    layer.dataProvider().addFeatures(features)
    return layer


def point(east, south):
    """Metres from the default rasters' north-west corner."""
    return f"Point ({WEST + east} {NORTH - south})"


def box(east, south, width, height):
    x, y = WEST + east, NORTH - south
    return f"Polygon (({x} {y}, {x + width} {y}, {x + width} {y - height}, {x} {y - height}, {x} {y}))"


def frame_of(layer):
    layer = QgsVectorLayer(str(layer)) if not isinstance(layer, QgsVectorLayer) else layer
    rows = [
        [None if cell == NULL else cell for cell in feature.attributes()] for feature in layer.getFeatures()
    ]
    return pd.DataFrame(rows, columns=layer.fields().names())


def table_of(path, **columns):
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def report_text(result):
    """A report's words and table cells, without its markup and pictures."""
    page = Path(result["REPORT"]).read_text(encoding="utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())
