"""LRTC-TNN against its published figures and plain SVDs; each way of filling on one year; and stem growth."""

from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from measure import DATA, header, row, seconds
from support.files import table_of
from support.processing import run
from support.sensor_trials import PUBLISHED, STATIONS, hangzhou, mape_and_rmse, squared_errors, with_gaps

from foreststock.common.choices import FILL_METHODS
from foreststock.engine.loggers import tensor


def by_full_svd(matrix, kept, threshold):
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    values[1:kept] *= values[1:kept] > threshold
    values[kept:] = (values[kept:] - threshold).clip(0)
    return left * values @ right


def main(folder):
    header("Hangzhou", "MAPE", "Published", "RMSE", "Published")
    for pattern, rate, *published in PUBLISHED:
        truth, gappy = hangzhou(DATA, pattern, rate)
        mape, rmse = mape_and_rmse(truth, gappy, tensor.complete(gappy))
        row(
            f"{pattern}, {rate:.0%}",
            f"{mape:.4f}",
            f"{published[0]:.4f}",
            f"{rmse:.2f}",
            f"{published[1]:.2f}",
        )
    ours = seconds(partial(tensor.complete, gappy))
    with patch.object(tensor, "shrink_singular_values", by_full_svd):
        print(f"\n{ours:.2f} s, against {seconds(partial(tensor.complete, gappy)):.2f} s with full SVDs.\n")
    table, gappy = with_gaps(DATA, "de-tha", 0)
    path = table_of(folder / "in.csv", **gappy, wind=gappy.Ustar.shift(3) * 7)
    header("Method, on 17,520 half-hours × 10 channels", "Time (s)", "RMSE over linear's")
    for method in list(FILL_METHODS)[::-1]:
        took = seconds(partial(run, "fillgaps", INPUT=path, METHOD=method, OUTPUT=folder / "out.csv"))
        ours, linear = squared_errors(
            table, gappy, pd.read_csv(folder / "out.csv", low_memory=False), STATIONS["de-tha"][2]
        )
        row(method, took, f"{np.exp(np.log(ours / linear).mean() / 2):.2f}")
    found = run("growth", INPUT=DATA / "loetschental/hourly.csv", TARGET="stem_diameter_mm")
    errors = ", ".join(f"{name} {value:.4f}" for name, value in found.items() if name.endswith("RMSE"))
    print(f"\nGrowth a day ahead, in mm: {errors}")
