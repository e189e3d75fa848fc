"""`fillgaps` with `auto`: RMSE as a share of linear interpolation's, pooled over ten seeds."""

import numpy as np
import pandas as pd
from measure import DATA, header, row
from support.files import table_of
from support.processing import run
from support.sensor_trials import STATIONS, squared_errors, with_gaps


def main(folder):
    header("Station", "By channel", "Geometric mean")
    for station, (_, _, channels) in STATIONS.items():
        sums = 0
        for seed in range(10):
            table, gappy = with_gaps(DATA, station, seed)
            run(
                "fillgaps", INPUT=table_of(folder / "in.csv", **gappy), OUTPUT=folder / "out.csv", REPORT=None
            )
            sums += squared_errors(table, gappy, pd.read_csv(folder / "out.csv", low_memory=False), channels)
        shares = np.sqrt(sums[0] / sums[1])
        each = ", ".join(f"{name} {share:.2f}" for name, share in zip(channels, shares))
        row(station, each, f"{np.exp(np.log(shares).mean()):.3f}")
