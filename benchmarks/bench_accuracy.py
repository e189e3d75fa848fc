"""`auto` against the reference forest: mean five-fold RMSE over ten random assignments of the folds."""

import numpy as np
from measure import DATA, header, row
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from support.files import table_of
from support.processing import run
from support.real import baseline_table


def both_errors(folder, table, target, predictors, seed):
    folds = np.random.default_rng(seed).permutation(len(table)) % 5
    peer = RandomForestRegressor(500, max_features=1 / 3, min_samples_leaf=5, n_jobs=-1, random_state=seed)
    predicted = cross_val_predict(peer, table[predictors], table[target], cv=PredefinedSplit(folds))
    path = table_of(folder / "plots.csv", **table[[target, *predictors]], fold=folds)
    ours = run("train", INPUT=path, TARGET=target, PREDICTORS=predictors, FOLD_FIELD="fold", REPORT=None)
    return np.sqrt(np.mean((predicted - table[target]) ** 2)), ours["RMSE"]


def main(folder):
    header("Plots", "Reference forest", "auto", "Change")
    changes = []
    for name in ("bartlett", "romeo-malette", "juupajoki"):
        errors = [both_errors(folder, *baseline_table(DATA, name), seed) for seed in range(10)]
        theirs, ours = np.mean(errors, axis=0)
        changes.append(ours / theirs - 1)
        row(name, f"{theirs:.2f}", f"{ours:.2f}", f"{changes[-1]:+.2%}")
    row("Mean", "", "", f"{np.mean(changes):+.2%}")
