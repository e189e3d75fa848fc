"""Fits a model in the test's own process, without QGIS."""

import numpy as np

from foreststock.common.inputs import Columns, FoldSettings, TableInput, TargetInput, Training, Tuning
from foreststock.engine.modelling.fitting import fit
from foreststock.engine.modelling.table_sample import read_samples

from .files import table_of


def small_table(folder):
    random = np.random.default_rng(0)
    height, noise = random.uniform(1, 30, (2, 40))
    volume = 10 * height + random.uniform(0, 9, 40)
    path = table_of(folder / "plots.csv", height=height, noise=noise, volume_m3_ha=volume)
    return Columns(TableInput(str(path)), ["height", "noise"])


def settings_for(method, seed=0, **tuning):
    return Training(
        TargetInput("volume_m3_ha"),
        method,
        seed=seed,
        tuning=Tuning(**tuning),
        fold_settings=FoldSettings(folds=2),
    )


def fitted(columns, settings):
    samples, plots = read_samples(columns, settings)
    return fit(samples, plots.table, settings)
