"""A quarter of the sample forest, and what a user's ground may hold besides: lakes, felled stands, uneven plots."""

from dataclasses import dataclass

import numpy as np

from foreststock.engine.synthetic.files import write_forest
from foreststock.engine.synthetic.forest import NORTH, PIXEL, SPECTRA, WEST, Forest

from .files import CRS, make_raster, table_of

VOLUME = "volume_m3_ha"
PLACED = {"X_FIELD": "x", "Y_FIELD": "y", "PLOTS_CRS": CRS}
GROUND = 1 / 0.9996**2  # UTM's grid is smaller than the ground on its central meridian
# A clear lake's reflectance in the forest's bands; our own choice.
WATER = np.array([0.04, 0.034, 0.022, 0.018, 0.015, 0.013, 0.012, 0.01, 0.005, 0.003])


@dataclass(frozen=True)
class MatureForest(Forest):
    """Every stand is 60 to 130 years old, but for a share that is felled."""

    felled: float = 0.0

    def stand_age(self, cols, rows):
        return np.where(self.uniform(1, cols, rows) < self.felled, 0, 60 + 70 * self.uniform(0, cols, rows))


class Quarter:
    """A forest as arrays and as files."""

    def __init__(self, folder, forest=None):
        self.folder, self.forest = folder, forest or Forest(300)
        self.files = write_forest(folder, self.forest)
        window = self.forest.grid.window
        self.reflectance, self.truth = self.forest.image(window), self.forest.volume(window)
        self.age, self.is_observed = self.forest.age(window), np.isfinite(self.reflectance[0])
        self.mask = {"MASK_RASTER": self.files["landcover"], "MASK_CLASSES": "1"}
        east, south = WEST + self.forest.size * PIXEL, NORTH - self.forest.size * PIXEL
        self.outline = (
            f"Polygon (({WEST} {NORTH}, {east} {NORTH}, {east} {south}, {WEST} {south}, {WEST} {NORTH}))"
        )

    def raster(self, name, values, names=tuple(SPECTRA), **options):
        return make_raster(self.folder / f"{name}.tif", values, names, origin=(WEST, NORTH), **options)

    def draw(self, count=120, where=None, noise=0.0):
        """Plots at the centres of random clear pixels, by default in the forest. `noise` is a relative error."""
        random = np.random.default_rng([self.forest.seed, count])
        usable = self.is_observed & (self.age > 0 if where is None else where)
        rows, cols = np.unravel_index(
            random.choice(np.flatnonzero(usable), count, replace=False), usable.shape
        )
        volumes = self.truth[rows, cols] * random.lognormal(-(noise**2) / 2, noise, count)
        return {"x": WEST + (cols + 0.5) * PIXEL, "y": NORTH - (rows + 0.5) * PIXEL, VOLUME: volumes}

    def plots(self, name, columns):
        """The parameters that give these plots to Map stock."""
        return {"PLOTS": table_of(self.folder / f"{name}.csv", **columns), "TARGET": VOLUME, **PLACED}

    def lake(self, share=0.15):
        """Each pixel's share of water in a round lake with a shore 20 m wide, and the image with that lake."""
        size = self.forest.size
        rows, cols = np.indices(self.truth.shape)
        inside = size * np.sqrt(share / np.pi) - np.hypot(rows - 0.5 * size, cols - 0.3 * size)
        water = (inside / 2 + 0.5).clip(0, 1)
        ripples = np.random.default_rng(self.forest.seed).normal(1, 0.05, self.reflectance.shape)
        return water, self.raster(
            "lake", water * WATER[:, None, None] * ripples + (1 - water) * self.reflectance
        )


def total_of(volumes):
    """In m³, of pixels in m³/ha."""
    return volumes.sum() * PIXEL**2 / 10_000 * GROUND


def wavy_plots(count, seed=0, clusters=0, east=0):
    """Plots in a 5 km square, whose volume follows a and b, and a wave in space that no predictor shows."""
    random = np.random.default_rng(seed)
    cluster = np.arange(count) % (clusters or count)
    x, y = random.uniform(0, 5000, (2, count))[:, cluster] + random.normal(
        0, 40 if clusters else 0, (2, count)
    )
    a, b = random.uniform(0, 10, (2, count))
    wave = 60 * np.sin((x + east) / 600) * np.cos(y / 700)
    volumes = 200 + 20 * a + 5 * b + wave + random.normal(0, 10, count)
    return {"x": WEST + east + x, "y": NORTH + y, "a": a, "b": b, VOLUME: volumes, "cluster": cluster}
