"""Stands that tile a square, and maps of several attributes, for tests and benchmarks of totals."""

import json

import numpy as np
import pandas as pd
from osgeo import gdal

from foreststock.common.inputs import TableInput, TableOutput
from foreststock.engine.geo import shapes
from foreststock.engine.inventory.quantity import Quantity, unit_in_name
from foreststock.engine.tables.points import locate
from foreststock.engine.tables.table import Table
from foreststock.engine.tables.writing import write_table

from .files import CRS, NORTH, WEST, make_raster

QMD_FACTOR = 40_000 / np.pi  # the square of the diameter in cm, over the basal area in m²


def polygon(east, south):
    return shapes.polygon_of([[np.c_[WEST + east, NORTH - south]]])


def tiling(across, side, steps=1):
    """`across` × `across` stands on a square of `side` metres. With more steps to a border, it winds."""
    rising, zeros, ones = np.arange(steps) / steps, np.zeros(steps), np.ones(steps)
    ring = np.c_[np.r_[rising, ones, 1 - rising, zeros, 0], np.r_[zeros, rising, ones, 1 - rising, 0]]
    stands = []
    for place in np.ndindex(across, across):
        points = ring + place
        if steps > 1:
            points = points + 0.08 * np.sin(7 * points[:, ::-1]) + 0.02 * np.sin(23 * points[:, ::-1])
        stands.append(polygon(*((points + 0.2) * side / (across + 0.4)).T))
    return stands


def surrounding(side, vertices):
    """One stand that is a band around a square of `side` metres, with a ragged outer border."""
    angles = np.linspace(0, 2 * np.pi, vertices)
    radii = side * (0.8 + 0.02 * np.sin(400 * angles))
    outer = np.c_[WEST + side / 2 + radii * np.cos(angles), NORTH - side / 2 + radii * np.sin(angles)]
    outer[-1] = outer[0]
    return shapes.polygon_of([[outer]]).Difference(shapes.rectangle((WEST, NORTH - side, WEST + side, NORTH)))


def attribute_map(path, planes, pixel=100, **placing):
    """`planes` are by name. A band called qmd_cm is marked as derived from basal area and stems."""
    make_raster(path, np.array(list(planes.values()), np.float32), list(planes), pixel, **placing)
    dataset = gdal.Open(str(path), gdal.GA_Update)
    for number, name in enumerate(planes, 1):
        attribute = name.removesuffix("_lower").removesuffix("_upper")
        if name not in ("applicable", "status"):
            metadata = Quantity.of_field(attribute, unit_in_name(attribute)[0]).as_band().metadata
            if name == "qmd_cm":
                metadata["FS_QMD"] = json.dumps(["basal_area_m2_ha", "stems_ha", QMD_FACTOR])
            dataset.GetRasterBand(number).SetMetadata(metadata)
    dataset.FlushCache()
    return str(path)


def inventory_planes(volume):
    """Seven attributes that go with a volume."""
    basal, stems = volume**0.75 / 2, 30_000 / volume**0.7
    return {
        "volume_m3_ha": volume,
        "agb_t_ha": 0.6 * volume,
        "basal_area_m2_ha": basal,
        "stems_ha": stems,
        "qmd_cm": np.sqrt(QMD_FACTOR * basal / stems),
        "dominant_height_m": 1.6 * volume**0.5,
        "lorey_height_m": 1.4 * volume**0.5,
    }


def validated_plots(path, planes, pixel=100, count=60, **others):
    """Plots that measure the planes to 10%, with fields as a model of these attributes writes them."""
    random, shape = np.random.default_rng(0), next(iter(planes.values())).shape
    rows, cols = np.unravel_index(random.choice(np.prod(shape), count, replace=False), shape)
    columns = {"plot_id": [f"P{row}" for row in range(count)], "fold": np.arange(count) % 5 + 1, **others}
    columns |= {"x": WEST + (cols + 0.5) * pixel, "y": NORTH - (rows + 0.5) * pixel}
    for name, plane in planes.items():
        predicted = plane[rows, cols]
        observed = predicted * random.normal(1.02, 0.1, count)
        own = {
            "observed": observed,
            "predicted": predicted,
            "fitted": predicted,
            "residual": observed - predicted,
        }
        own |= {"outlier": 0, "fs_score": 1.0, "fs_method": "Random forest", "fs_scheme": "5 random folds"}
        own |= Quantity.of_field(name, unit_in_name(name)[0]).as_columns(count)
        columns |= {f"{name}_{field}": values for field, values in own.items()}
    write_table(locate(Table("plots", pd.DataFrame(columns)), "x", "y", CRS), TableOutput(str(path)))
    return TableInput(str(path))
