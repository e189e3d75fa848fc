"""Runs algorithms, and makes and reads layers, in the QGIS that the tests started."""

import pandas as pd
from qgis.core import (
    NULL,
    QgsFeature,
    QgsGeometry,
    QgsProcessingFeedback,
    QgsVectorLayer,
)

from .files import CRS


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


def frame_of(layer):
    layer = QgsVectorLayer(str(layer)) if not isinstance(layer, QgsVectorLayer) else layer
    rows = [
        [None if cell == NULL else cell for cell in feature.attributes()] for feature in layer.getFeatures()
    ]
    return pd.DataFrame(rows, columns=layer.fields().names())
