"""The synthetic forest's single trees: four to a pixel, which together hold that pixel's volume on average."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..raster.grid import Window
from ..tables.table import Table
from .files import PLOT_RADIUS
from .forest import Forest


def trees_in(forest: Forest, window: Window) -> pd.DataFrame:
    """With a form factor of 0.5."""
    volume = forest.volume(window).repeat(2, axis=0).repeat(2, axis=1)
    cols, rows = np.broadcast_arrays(*forest.places(Window(*(2 * side for side in window))))
    across, down, vigour = (forest.uniform(stream, cols, rows) for stream in (20, 21, 22))
    x, y = forest.grid.to_world(np.stack([cols + 0.25 + across / 2, rows + 0.25 + down / 2], axis=-1) / 2).T
    dbh = (volume / 400 * (0.5 + vigour) / (0.5 * np.pi / 40_000 * 2.2)) ** (1 / 2.68)
    trees = pd.DataFrame({"x": x.T.ravel(), "y": y.T.ravel(), "dbh_cm": dbh.ravel()})
    return trees.assign(height_m=2.2 * trees.dbh_cm**0.68)[trees.dbh_cm > 1]


def tree_table(forest: Forest, plots: Table) -> Table:
    """The field sheet of the plots from `plot_table`, with every third height measured."""
    sheets = []
    for plot in plots.frame.itertuples():
        reach = np.array([-PLOT_RADIUS, -PLOT_RADIUS, PLOT_RADIUS, PLOT_RADIUS]) + [plot.x, plot.y] * 2
        trees = trees_in(forest, forest.grid.window_over(tuple(reach)))
        sheets.append(
            trees[np.hypot(trees.x - plot.x, trees.y - plot.y) <= PLOT_RADIUS].assign(plot_id=plot.plot_id)
        )
    sheet = pd.concat(sheets, ignore_index=True).assign(species="Picea abies").round(1)
    sheet["height_m"] = sheet.height_m.where(sheet.index % 3 == 0)
    return Table("synthetic_trees", sheet[["plot_id", "species", "dbh_cm", "height_m"]])
