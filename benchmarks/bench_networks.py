"""The LSTM methods beside other learners: five-fold RMSE with the row number modulo 5 as the fold."""

from functools import partial

import numpy as np
from bench_training import plots_of, scene
from measure import DATA, header, row, seconds
from support.files import table_of
from support.processing import run
from support.real import baseline_table
from support.series import seasons

METHODS = ["cnn_lstm_attention", "lstm", "auto", "random_forest", "linear"]


def main(folder):
    header("Data", *METHODS)
    for name in ("bartlett", "romeo-malette", "juupajoki"):
        table, target, predictors = baseline_table(DATA, name)
        path = table_of(folder / "plots.csv", **table[[target, *predictors]], fold=np.arange(len(table)) % 5)
        train = partial(
            run, "train", INPUT=path, TARGET=target, PREDICTORS=predictors, FOLD_FIELD="fold", REPORT=None
        )
        row(name, *(f"{train(METHOD=method)['RMSE']:.2f}" for method in METHODS))
    plots, images, _ = seasons(folder)
    for name, source in [
        ("Synthetic series, 12 dates", {"SERIES": images}),
        ("Its best date", {"IMAGE": images[3]}),
    ]:
        row(name, *(f"{run('mapstock', **plots, **source, METHOD=method)['RMSE']:.1f}" for method in METHODS))
    large = plots_of(folder, *scene(81), 7306)[0]
    print(
        f"\n7,306 × 81, with validation: {seconds(partial(run, 'train', **large, METHOD=METHODS[0])):.0f} s"
    )
