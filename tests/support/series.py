"""A synthetic series of images."""

import numpy as np

from .files import make_raster, point
from .processing import make_layer


def seasons(folder, plots=250):
    """Twelve months in which only the swing of the near infrared tells the volume, with 15% cloud."""
    random = np.random.default_rng(0)
    volume, level = random.uniform(20, 400, (40, 40)), random.normal(0.3, 0.08, (40, 40))
    images = []
    for month in range(12):
        nir = level + volume / 4000 * np.sin(np.pi * month / 6) + random.normal(0, 0.005, level.shape)
        bands = np.where(random.random(level.shape) < 0.15, np.nan, [nir, level / 3])
        bands[:, 0, 0] = np.nan
        images.append(make_raster(folder / f"s2_2024-{month + 1:02}.tif", bands, ["nir", "red"]))
    rows, cols = np.divmod(random.choice(1599, plots, replace=False) + 1, 40)
    layer = make_layer(list(map(point, cols * 10 + 5, rows * 10 + 5)), volume_m3_ha=volume[rows, cols])
    return {"PLOTS": layer, "TARGET": "volume_m3_ha"}, images, volume
