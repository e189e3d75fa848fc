"""Real plots, as tests and benchmarks use them."""

import pandas as pd

from .files import read_bands


def bartlett_plots(data):
    return {"PLOTS": data / "bartlett/plots.csv", "X_FIELD": "x", "Y_FIELD": "y", "PLOTS_CRS": "EPSG:5070"}


def baseline_table(data, name):
    """A table, its target and its predictors, as in the accuracy baselines."""
    if name == "bartlett":
        table = pd.read_csv(data / "bartlett/BEF_full.csv").query("ALLBIO02_KGH > 0").copy()
        table = table.assign(agb_t_ha=table.ALLBIO02_KGH / 1000)
        return table, "agb_t_ha", list(read_bands(data / "bartlett/predictors_30m.tif"))
    if name == "romeo-malette":
        return (
            pd.read_csv(data / name / "plots.csv"),
            "V_ha",
            list(read_bands(data / name / "lidar_metrics_20m.tif")),
        )
    table = pd.read_csv(data / "juupajoki/Orivesi_field_RS_data.csv")
    return table, "volume", list(table.loc[:, "blue":"hv"])
